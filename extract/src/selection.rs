//! From a score for each sentence to the sentences of a summary.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::coverage::ByCoverage;
use crate::pool::Pool;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pick {
    /// The highest scores.
    #[default]
    Top,
    /// What adds most to the words that the high-scoring sentences share.
    Coverage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub pick: Pick,
    /// Of the paper's sentences.
    pub share: f64,
    /// A length that takes the place of `share`.
    pub words: Option<usize>,
    /// A sentence that repeats this many words in a row of a chosen one is passed over. 0 allows any.
    pub blocked_ngram: usize,
}

impl Default for Selection {
    /// As SciBERTSUM and its baselines.
    fn default() -> Self {
        Self {
            pick: Pick::Top,
            share: 0.2,
            words: None,
            blocked_ngram: 0,
        }
    }
}

impl Selection {
    /// Best first, and at least one.
    pub fn choose(&self, pool: &Pool, scores: &[f64]) -> Vec<usize> {
        let order: Box<dyn Iterator<Item = usize>> = match self.pick {
            Pick::Top => Box::new(best_first(scores).into_iter()),
            Pick::Coverage => Box::new(ByCoverage::new(pool, scores)),
        };
        // Or 0.2 × 15 would round up to 4.
        let count = (self.share * scores.len() as f64 - 1e-9).ceil() as usize;
        let (mut chosen, mut said, mut words) = (Vec::new(), HashSet::new(), 0);
        for index in order {
            let own = &pool.sentences[index].words;
            let grams = (self.blocked_ngram > 0).then(|| own.windows(self.blocked_ngram));
            let grams = grams.into_iter().flatten();
            if grams.clone().any(|it| said.contains(it)) {
                continue;
            }
            said.extend(grams);
            chosen.push(index);
            words += own.len();
            if self
                .words
                .map_or(chosen.len() >= count, |most| words >= most)
            {
                break;
            }
        }
        chosen
    }

    /// Every sentence, best first. A deck takes as many as it has room for, and drops repeats itself.
    pub fn ranking(&self, pool: &Pool, scores: &[f64]) -> Vec<usize> {
        match self.pick {
            Pick::Top => best_first(scores),
            Pick::Coverage => ByCoverage::new(pool, scores).collect(),
        }
    }
}

/// Of equals, the earlier.
pub fn best_first(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::pool;

    #[test]
    fn each_rule_changes_the_choice() {
        let pool = pool(
            "Warm heaps need air. Warm heaps need air too. Cheap probes sense heat. Snow came. Rain fell.",
        );
        let choose = |selection: Selection| selection.choose(&pool, &[5.0, 4.9, 4.8, 0.0, 1.0]);
        let two = Selection {
            share: 0.4,
            ..Selection::default()
        };
        assert_eq!(choose(Selection::default()), [0]);
        assert_eq!(choose(two), [0, 1]);
        assert_eq!(
            choose(Selection {
                blocked_ngram: 3,
                ..two
            }),
            [0, 2]
        );
        assert_eq!(
            choose(Selection {
                words: Some(14),
                ..two
            }),
            [0, 1, 2, 4]
        );
    }
}
