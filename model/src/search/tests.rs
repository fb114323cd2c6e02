use super::*;

const END: u32 = 2;
const VOCABULARY: usize = 12;

/// A model whose next-token probabilities are a function of the whole history. Whatever it does
/// not assign is spread over the tokens that it does not name.
struct Mock<F> {
    probabilities: F,
    histories: Vec<Vec<u32>>,
}

impl<F: Fn(usize, &[u32]) -> Vec<(u32, f32)>> Continuations for Mock<F> {
    fn rank(
        &mut self,
        extensions: &[Extension],
        banned: &[Vec<u32>],
        count: usize,
    ) -> Vec<Ranking> {
        self.histories = (extensions.iter())
            .map(|extension| {
                let past = extension.parent.map_or(&[][..], |it| &self.histories[it]);
                [past, &[extension.token]].concat()
            })
            .collect();
        let rows = extensions.iter().zip(&self.histories);
        let logits = rows.flat_map(|(extension, history)| {
            let named = (self.probabilities)(extension.source, history);
            let left = (1.0 - named.iter().map(|it| it.1).sum::<f32>()).max(1e-9);
            let mut row = [(left / (VOCABULARY - named.len()) as f32).ln(); VOCABULARY];
            for (token, probability) in named {
                row[token as usize] = probability.ln();
            }
            row
        });
        crate::kernels::cpu::ranking::rank(&mut logits.collect::<Vec<_>>(), banned, count)
    }
}

fn settings() -> Settings {
    Settings {
        beams: 3,
        min_length: 0,
        max_length: 20,
        length_penalty: 1.0,
        no_repeat_ngram: 0,
        early_stopping: EarlyStopping::Impossible,
        start: END,
        end: END,
        forced_first: None,
        forced_last: None,
    }
}

fn search(
    sources: usize,
    settings: &Settings,
    probabilities: impl Fn(usize, &[u32]) -> Vec<(u32, f32)>,
) -> Result<Vec<Vec<u32>>, Unrankable> {
    let mut mock = Mock {
        probabilities,
        histories: Vec::new(),
    };
    run(&mut mock, sources, settings)
}

#[test]
fn the_length_penalty_decides_between_short_and_long() {
    // Four tokens at -2.0 or eight at -3.2; every other start ends at once, and badly.
    let model = |_: usize, history: &[u32]| match history {
        [_] => vec![(3, (-2.0f32).exp()), (4, (-3.2f32).exp()), (END, 1e-9)],
        [_, 3, _, _] | [_, 4, _, _, _, _, _, _] => vec![(END, 1.0)],
        [_, 3 | 4, ..] => vec![(5, 1.0)],
        _ => vec![],
    };
    let best = |length_penalty| {
        let settings = Settings {
            beams: 12,
            length_penalty,
            ..settings()
        };
        search(1, &settings, model).unwrap().remove(0)
    };
    assert_eq!(best(0.0), [2, 3, 5, 5, 2]);
    assert_eq!(best(1.0), [2, 4, 5, 5, 5, 5, 5, 5, 2]);
}

#[test]
fn a_looping_model_repeats_no_trigram() {
    let model = |_: usize, history: &[u32]| match history[history.len() - 1] {
        5 => vec![(6, 0.6), (7, 0.3), (END, 1e-6)],
        6 => vec![(7, 0.6), (5, 0.3), (END, 1e-6)],
        _ => vec![(5, 0.6), (6, 0.3), (END, 1e-6)],
    };
    let has_repeat = |no_repeat_ngram| {
        let settings = Settings {
            no_repeat_ngram,
            ..settings()
        };
        let ids = search(1, &settings, model).unwrap().remove(0);
        assert_eq!(ids.len(), 20);
        let grams: std::collections::HashSet<_> = ids.windows(3).collect();
        grams.len() < ids.len() - 2
    };
    assert!(has_repeat(0));
    assert!(!has_repeat(3));
}

#[test]
fn limits_and_forced_tokens_count_the_start_token() {
    let eager = |_: usize, _: &[u32]| vec![(END, 0.9), (5, 0.09)];
    let bounded = Settings {
        min_length: 4,
        forced_first: Some(0),
        ..settings()
    };
    assert_eq!(search(1, &bounded, eager).unwrap(), [[2, 0, 5, 5, 2]]);

    let endless = |_: usize, _: &[u32]| vec![(END, 1e-9), (5, 0.9)];
    let mut cut = Settings {
        max_length: 4,
        ..settings()
    };
    assert_eq!(search(1, &cut, endless).unwrap(), [[2, 5, 5, 5]]);
    cut.forced_last = Some(END);
    assert_eq!(search(1, &cut, endless).unwrap(), [[2, 5, 5, 2]]);
}

#[test]
fn sources_of_one_batch_end_on_their_own() {
    let model = |source: usize, history: &[u32]| match history.len() > 4 - 2 * source {
        true => vec![(END, 0.99)],
        false => vec![(5 + source as u32, 0.99), (END, 1e-9)],
    };
    let early = Settings {
        early_stopping: EarlyStopping::WhenFull,
        ..settings()
    };
    let expected = [vec![2, 5, 5, 5, 5, 2], vec![2, 6, 6, 2]];
    assert_eq!(search(2, &early, model).unwrap(), expected);
}

#[test]
fn a_search_that_runs_out_of_tokens_keeps_its_best_beam() {
    let distinct = Settings {
        no_repeat_ngram: 1,
        ..settings()
    };
    let ids = search(1, &distinct, |_, _| vec![]).unwrap().remove(0);
    assert_eq!(ids.len(), VOCABULARY);
}

#[test]
fn a_broken_model_is_an_error() {
    assert!(search(1, &settings(), |_, _| vec![(5, f32::NAN)]).is_err());
}
