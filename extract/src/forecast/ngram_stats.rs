//! How often the authors of the training talks took each word, and pair of words, from their papers.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::pool::{Pool, Word, counts};

/// What fewer papers have tells nothing of the next one.
const LEAST_PAPERS: u32 = 4;

pub struct TrainingPaper {
    pub pool: Pool,
    pub talk: Vec<Word>,
}

/// By stems: the papers that have it, those whose talk has it too, and its uses in each kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NgramStats {
    papers: usize,
    grams: BTreeMap<String, [u32; 4]>,
}

impl NgramStats {
    pub fn of<'a>(training: impl Iterator<Item = &'a TrainingPaper>) -> Self {
        let (mut papers, mut grams) = (0, HashMap::<String, [u32; 4]>::new());
        for TrainingPaper { pool, talk } in training {
            papers += 1;
            for size in [1, 2] {
                let shown = counts([&talk[..]], size);
                for (gram, uses) in counts(pool.sentences.iter().map(|it| &it.words[..]), size) {
                    let taken = shown.get(gram).copied().unwrap_or(0).min(uses) as u32;
                    let own = [1, taken.min(1), uses as u32, taken];
                    let sums = grams.entry(pool.stems(gram)).or_default();
                    sums.iter_mut().zip(own).for_each(|(sum, it)| *sum += it);
                }
            }
        }
        let common = grams.into_iter().filter(|it| it.1[0] >= LEAST_PAPERS);
        Self {
            papers,
            grams: common.collect(),
        }
    }

    /// The share of papers that have it, of their talks that have it, and of its uses that were
    /// taken; and its uses in one such paper. A rare one has zeros.
    pub fn of_gram(&self, stems: &str) -> [f32; 4] {
        let Some(sums) = self.grams.get(stems) else {
            return [0.0; 4];
        };
        let [papers, talks, uses, taken] = sums.map(|it| it as f32);
        // Drawn towards what is usual, where the papers are few.
        let (talk_share, use_share) = match stems.contains(' ') {
            true => (0.05, 0.04),
            false => (0.25, 0.12),
        };
        [
            papers / self.papers as f32,
            (talks + 5.0 * talk_share) / (papers + 5.0),
            (taken + 15.0 * use_share) / (uses + 15.0),
            uses / papers,
        ]
    }
}
