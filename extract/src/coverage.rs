//! Orders sentences by what each adds to the ones before it.
//!
//! The scores say how likely each sentence is to reach the slides, and so how often the slides are
//! expected to use each word and pair of words. A sentence gains by the uses that are still open.

use std::collections::{BTreeMap, HashMap};

use crate::greedy::Waiting;
use crate::pool::{Pool, Word};

// All five were chosen on SciDuet's validation split.
/// Words that a talk takes from its paper.
const TALK_WORDS: f64 = 350.0;
/// Slides seldom keep two words together.
const PAIRS_KEPT: f64 = 0.15;
const PAIR_WORTH: f64 = 4.0;
/// Added to each sentence's length, so that the shortest are not favoured.
const EXTRA_WORDS: f64 = 2.0;
/// The logarithm of how much likelier a score is that lies one standard deviation higher.
const SHARPNESS: f64 = 0.45;

pub struct ByCoverage<'a> {
    /// Each sentence's words and pairs, with their counts.
    grams: Vec<BTreeMap<&'a [Word], i32>>,
    lengths: Vec<f64>,
    /// The chance that the slides have a gram once more, and how often it has been said.
    chances: HashMap<&'a [Word], (f64, i32)>,
    waiting: Waiting,
}

impl<'a> ByCoverage<'a> {
    pub fn new(pool: &'a Pool, scores: &[f64]) -> Self {
        let weights = likelihoods(scores);
        let lengths: Vec<_> = pool
            .sentences
            .iter()
            .map(|it| it.words.len() as f64)
            .collect();
        let total: f64 = weights.iter().zip(&lengths).map(|(a, b)| a * b).sum();
        let (mut expected, mut grams) = (HashMap::<_, f64>::new(), Vec::new());
        for (sentence, weight) in pool.sentences.iter().zip(weights) {
            let mut own = BTreeMap::new();
            for gram in sentence.words.windows(1).chain(sentence.words.windows(2)) {
                let kept = if gram.len() == 2 { PAIRS_KEPT } else { 1.0 };
                *expected.entry(gram).or_default() += kept * weight * TALK_WORDS / total;
                *own.entry(gram).or_default() += 1;
            }
            grams.push(own);
        }
        // A geometric distribution with that mean.
        let chances = (expected.into_iter()).map(|(gram, mean)| (gram, (mean / (1.0 + mean), 0)));
        Self {
            waiting: Waiting::new(0..grams.len()),
            chances: chances.collect(),
            grams,
            lengths,
        }
    }
}

impl Iterator for ByCoverage<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let best = self.waiting.take_best(|sentence| {
            let gains = self.grams[sentence].iter().map(|(gram, &count)| {
                let (chance, said) = self.chances[gram];
                let worth = if gram.len() == 2 { PAIR_WORTH } else { 1.0 };
                worth * (1..=count).map(|it| chance.powi(said + it)).sum::<f64>()
            });
            gains.fold(0.0, |sum, it| sum + it) / (self.lengths[sentence] + EXTRA_WORDS)
        })?;
        for (gram, count) in &self.grams[best] {
            self.chances.entry(gram).and_modify(|it| it.1 += count);
        }
        Some(best)
    }
}

/// From scores on any scale.
pub fn likelihoods(scores: &[f64]) -> Vec<f64> {
    let count = scores.len() as f64;
    let mean = scores.iter().sum::<f64>() / count;
    let spread = (scores.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count).sqrt();
    scores
        .iter()
        .map(|it| (SHARPNESS * (it - mean) / spread.max(1e-9)).exp())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::pool;

    #[test]
    fn a_repeat_waits_for_what_is_new() {
        let filler: String = (0..300)
            .map(|at| format!(" Item{at} is{at} here{at} now{at}."))
            .collect();
        let pool = pool(&format!(
            "Warm heaps need air. Warm heaps need air. Cheap probes sense heat.{filler}"
        ));
        let mut scores: Vec<_> = (0..303).map(|at| f64::from(at % 2)).collect();
        scores[..3].copy_from_slice(&[1.1, 1.1, 2.2]);
        let order: Vec<_> = ByCoverage::new(&pool, &scores).collect();
        assert_eq!((&order[..2], order.len()), (&[2, 0][..], 303));
        assert!(order[2] != 1, "{order:?}");
    }
}
