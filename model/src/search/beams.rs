//! The running and finished hypotheses of one source.

use super::ranking::Choice;
use super::settings::{EarlyStopping, Settings};

pub struct Hypothesis {
    pub tokens: Vec<u32>,
    /// The extension that it grew from, in the step that made it.
    pub parent: Option<usize>,
    /// The log-probability; once finished, divided by the length's penalty.
    score: f32,
}

pub struct Beams<'a> {
    settings: &'a Settings,
    /// Both lists are best first.
    running: Vec<Hypothesis>,
    finished: Vec<Hypothesis>,
}

impl<'a> Beams<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let start = Hypothesis {
            tokens: vec![settings.start],
            parent: None,
            score: 0.0,
        };
        Self {
            settings,
            running: vec![start],
            finished: Vec::new(),
        }
    }

    /// Empty once the search is over.
    pub fn running(&self) -> &[Hypothesis] {
        &self.running
    }

    /// `choices[i]` continues `running()[i]`, which was extension `first + i` of this step.
    pub fn advance(&mut self, choices: &[Vec<Choice>], first: usize) {
        let beams = self.settings.beams;
        let mut parents = std::mem::take(&mut self.running);
        let mut candidates: Vec<_> = (parents.iter().zip(choices).enumerate())
            .flat_map(|(index, (parent, choices))| {
                (choices.iter()).map(move |it| (parent.score + it.log_probability, index, it.token))
            })
            .collect();
        if candidates.is_empty() && self.finished.is_empty() {
            // Every token is banned, so the best beam ends where it stands.
            self.finished.push(parents.swap_remove(0));
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (rank, &(score, parent, token)) in candidates.iter().take(2 * beams).enumerate() {
            let mut hypothesis = Hypothesis {
                tokens: [parents[parent].tokens.as_slice(), &[token]].concat(),
                parent: Some(first + parent),
                score,
            };
            let length = hypothesis.tokens.len();
            if token != self.settings.end && length < self.settings.max_length {
                self.running.push(hypothesis);
            } else if rank < beams {
                hypothesis.score = self.penalised(score, length);
                self.finished.push(hypothesis);
            }
        }
        self.running.truncate(beams);
        self.finished.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.finished.truncate(beams);
        if self.is_settled() {
            self.running.clear();
        }
    }

    pub fn best(mut self) -> Vec<u32> {
        self.finished.swap_remove(0).tokens
    }

    fn penalised(&self, score: f32, length: usize) -> f32 {
        score / ((length - 1) as f64).powf(self.settings.length_penalty) as f32
    }

    fn is_settled(&self) -> bool {
        let settings = self.settings;
        let (Some(worst), Some(best)) =
            (self.finished.get(settings.beams - 1), self.running.first())
        else {
            return false;
        };
        let length = match settings.early_stopping {
            // One beam is greedy decoding, which ends with its first end token.
            _ if settings.beams == 1 => return true,
            EarlyStopping::WhenFull => return true,
            EarlyStopping::Impossible if settings.length_penalty > 0.0 => settings.max_length,
            _ => best.tokens.len(),
        };
        self.penalised(best.score, length) <= worst.score
    }
}
