//! Chooses sentences, and one wording of each, by the words that the talk is forecast to use.

use std::collections::{BTreeMap, HashMap};

use crate::greedy::Waiting;
use crate::pool::{Pool, Word};

// Chosen on SciDuet's validation split.
/// A match of two words in a row, as a multiple of one word's.
const PAIR_WORTH: f64 = 2.0;
/// The matches that a word has to bring, to stay in its bullet.
const WORD_PRICE: f64 = 0.4;
/// What a bullet costs beside its words, so that the shortest are not favoured.
const BULLET_COST: f64 = 2.0;
/// Each word past so many costs that much more.
const LONG_BULLET: (usize, f64) = (18, 0.4);

/// For each gram, the chance of its first use, its second and so on. They never rise.
pub type Chances<'a> = HashMap<&'a [Word], Vec<f64>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Worded {
    /// Its index in the pool.
    pub sentence: usize,
    pub text: String,
}

impl Worded {
    /// The sentence as it stands.
    pub fn whole(pool: &Pool, sentence: usize) -> Self {
        let text = pool.sentences[sentence].text.clone();
        Self { sentence, text }
    }
}

struct Wording {
    text: String,
    /// In words, and more for what makes a bullet hard to read.
    cost: f64,
    grams: BTreeMap<Vec<Word>, usize>,
}

impl Wording {
    fn new(pool: &Pool, text: String) -> Self {
        let (words, mut grams) = (pool.words_of(&text), BTreeMap::new());
        for gram in words.windows(1).chain(words.windows(2)) {
            *grams.entry(gram.to_vec()).or_default() += 1;
        }
        let excess = text.split(' ').count().saturating_sub(LONG_BULLET.0);
        let cost = words.len() as f64 + BULLET_COST + LONG_BULLET.1 * excess as f64;
        Self { text, cost, grams }
    }

    /// The matches with the talk that it is expected to add to what has been `said`.
    fn gain(&self, chances: &Chances<'_>, said: &HashMap<&[Word], usize>) -> f64 {
        let gains = self.grams.iter().map(|(gram, &count)| {
            let uses = chances.get(&gram[..]).into_iter().flatten();
            let open = uses.skip(said.get(&gram[..]).copied().unwrap_or(0));
            open.take(count).sum::<f64>() * if gram.len() == 2 { PAIR_WORTH } else { 1.0 }
        });
        gains.fold(0.0, |sum, it| sum + it)
    }
}

/// Each statement that is `offered`, as its sentence's index and its wordings, best first.
pub fn best_first(
    pool: &Pool,
    chances: &Chances<'_>,
    offered: Vec<(usize, Vec<String>)>,
) -> Vec<Worded> {
    let (sentences, offered): (Vec<_>, Vec<_>) = offered.into_iter().unzip();
    let weighed = |texts: Vec<_>| texts.into_iter().map(|it| Wording::new(pool, it)).collect();
    let offered: Vec<Vec<_>> = offered.into_iter().map(weighed).collect();
    let (mut said, mut chosen) = (HashMap::new(), Vec::new());
    let mut waiting = Waiting::new((0..offered.len()).filter(|&at| !offered[at].is_empty()));
    let best_of = |statement: usize, said: &HashMap<&[Word], usize>| {
        let gains = offered[statement]
            .iter()
            .map(|it| (it.gain(chances, said), it));
        let profit = |(gain, wording): &(f64, &Wording)| gain - WORD_PRICE * wording.cost;
        let best = gains.max_by(|a, b| profit(a).total_cmp(&profit(b)));
        let (gain, wording) = best.expect("only statements with a wording wait");
        (gain / wording.cost, wording)
    };
    while let Some(statement) = waiting.take_best(|it| best_of(it, &said).0) {
        let (_, best) = best_of(statement, &said);
        for (gram, count) in &best.grams {
            *said.entry(&gram[..]).or_default() += count;
        }
        let (sentence, text) = (sentences[statement], best.text.clone());
        chosen.push(Worded { sentence, text });
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::pool;

    #[test]
    fn a_dull_clause_is_left_out_and_a_repeat_waits() {
        let pool =
            pool("Heaps need air, as crews know. Heaps need air. Probes sense heat. Snow came.");
        let (likely, fair) = (
            pool.words_of("heaps need air"),
            pool.words_of("probes sense heat"),
        );
        let chances = (likely.windows(1).map(|it| (it, vec![0.9, 0.1])))
            .chain(fair.windows(1).map(|it| (it, vec![0.5])));
        let offered = [
            &["Heaps need air.", "Heaps need air, as crews know."][..],
            &["Heaps need air."],
            &["Probes sense heat."],
            &[],
        ];
        let offered = offered.map(|texts| texts.iter().map(|&it| it.into()).collect());
        let chosen = best_first(&pool, &chances.collect(), (0..).zip(offered).collect());
        assert_eq!(
            Vec::from_iter(chosen.iter().map(|it| it.sentence)),
            [0, 2, 1]
        );
        assert_eq!(chosen[0].text, "Heaps need air.");
    }
}
