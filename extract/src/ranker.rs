//! The light ranker: a linear model of how much of a sentence its author's slides repeat.

use std::collections::BTreeMap;
use std::path::Path;

use paperdeck_data::{Entry, Rules};
use paperdeck_files::{FileError, read_versioned, write_json};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::pool::{Pool, counts};
use crate::{Selection, features, ridge};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranker {
    format_version: u32,
    pub selection: Selection,
    /// What the weights were fitted with.
    pub penalty: f64,
    /// A feature that is absent counts for nothing.
    pub weights: BTreeMap<String, f64>,
}

impl Ranker {
    pub const FILE: &str = "ranker.json";

    pub fn built_in() -> Self {
        serde_json::from_str(include_str!("../ranker.json")).expect("the built-in ranker is valid")
    }

    pub fn load(folder: &Path) -> Result<Self, FileError> {
        read_versioned(&folder.join(Self::FILE), FORMAT_VERSION, "a ranker")
    }

    pub fn save(&self, folder: &Path) -> Result<(), FileError> {
        write_json(&folder.join(Self::FILE), self)
    }

    /// One for each of `penalties`. Only the order within a paper matters, so each paper's features
    /// and targets are taken about their own means.
    pub fn fit<const N: usize>(
        entries: &[Entry],
        rules: Rules,
        penalties: [f64; N],
        selection: Selection,
    ) -> [Self; N] {
        let papers = entries.par_iter().map(|entry| {
            let pool = Pool::of(&entry.paper, rules);
            let (features, targets) =
                (features::of(&pool), targets(&pool, &entry.talk.reference()));
            let names: Vec<_> = features.iter().take(1).flatten().map(|it| it.0).collect();
            let mean = |value: &dyn Fn(usize) -> f64| {
                (0..targets.len()).map(value).sum::<f64>() / targets.len() as f64
            };
            let means: Vec<_> = (0..names.len())
                .map(|column| mean(&|row| features[row][column].1))
                .collect();
            let usual = mean(&|row| targets[row]);
            let rows = features.iter().zip(&targets).map(|(row, target)| {
                (
                    row.iter()
                        .zip(&means)
                        .map(|(it, mean)| it.1 - mean)
                        .collect(),
                    target - usual,
                )
            });
            (names, rows.collect::<Vec<_>>())
        });
        let (names, rows): (Vec<_>, Vec<_>) = papers.unzip();
        let names = names.into_iter().max_by_key(Vec::len).unwrap_or_default();
        let rows = rows.concat();
        penalties.map(|penalty| {
            let weights = ridge::fit(&rows, penalty).into_iter();
            let weights = weights.map(|it| (it * 1e6).round() / 1e6);
            Self {
                format_version: FORMAT_VERSION,
                selection,
                penalty,
                weights: names.iter().map(|&it| it.into()).zip(weights).collect(),
            }
        })
    }

    pub fn scores(&self, pool: &Pool) -> Vec<f64> {
        let score = |features: Vec<(&str, f64)>| {
            features
                .iter()
                .map(|&(name, value)| self.weights.get(name).unwrap_or(&0.0) * value)
                .sum()
        };
        features::of(pool).into_iter().map(score).collect()
    }
}

/// The share of each sentence's words, and of its pairs of words, that the slides have.
fn targets(pool: &Pool, reference: &str) -> Vec<f64> {
    let expected = pool.words_of(reference);
    let shown = [1, 2].map(|size| counts([&expected[..]], size));
    let precision = |words: &[usize], size: usize| {
        let grams = words
            .windows(size)
            .filter(|it| it.iter().any(|&it| pool.is_telling(it)));
        grams.filter(|it| shown[size - 1].contains_key(it)).count() as f64
            / (words.len() + 3) as f64
    };
    pool.sentences
        .iter()
        .map(|it| precision(&it.words, 1) + 2.0 * precision(&it.words, 2))
        .collect()
}
