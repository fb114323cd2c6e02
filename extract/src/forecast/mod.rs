//! The forecast: how likely a paper's talk is to use each of the paper's words, and pairs of words,
//! once, twice and so on.

mod choice;
mod evidence;
mod ngram_stats;
mod trees;

use std::path::Path;

use paperdeck_data::{Entry, Rules};
use paperdeck_files::{FileError, read_versioned, write_json_lines};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::choice::Chances;
pub use self::choice::Worded;
use self::ngram_stats::{NgramStats, TrainingPaper};
use self::trees::{Row, Trees};
use crate::pool::{Pool, counts};
use crate::{Ranker, Selection, best_first};

const FORMAT_VERSION: u32 = 1;
const RANKER_PENALTY: f64 = 0.03;
/// A paper's features use only the statistics of the other folds, as a new paper's would.
const FOLDS: usize = 8;
/// F1 divides by the deck's words plus the talk's, so a short talk's words count more.
const WEIGHTING_WORDS: f64 = 600.0;
/// A deck's length grows with this power of its paper's.
const GROWTH: f64 = 0.35;
const USUAL_PAPER_WORDS: f64 = 4200.0;
/// What `each_use` puts before a gram's own.
const USE_FEATURES: usize = 4;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    format_version: u32,
    /// Of a deck for a paper of the usual length.
    words: usize,
    ranker: Ranker,
    /// For words, and for pairs.
    trees: [Trees; 2],
    habits: NgramStats,
}

impl Forecast {
    pub const FILE: &str = "forecast.json";
    /// Of fitting: a tree each.
    pub const STEPS: usize = 2 * trees::TREES;

    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let path = folder.join(Self::FILE);
        let forecast: Self = read_versioned(&path, FORMAT_VERSION, "a forecast")?;
        let mut kinds = forecast.trees.iter().zip(evidence::WIDTHS);
        if kinds.any(|(trees, width)| !trees.reads_only(USE_FEATURES + width)) {
            let problem = "is damaged: a tree asks for a feature that there is not";
            return Err(FileError::new(&path, problem));
        }
        Ok(forecast)
    }

    pub fn save(&self, folder: &Path) -> Result<(), FileError> {
        // On one line: indented, the trees would be ten times as large.
        write_json_lines(&folder.join(Self::FILE), [self])
    }

    pub fn fit(entries: &[Entry], rules: Rules, words: usize, seed: u64) -> Result<Self, String> {
        let [ranker] = Ranker::fit(entries, rules, [RANKER_PENALTY], Selection::default());
        let papers = entries.par_iter().map(|entry| {
            let pool = Pool::whole(&entry.paper, rules);
            let talk = pool.words_of(&entry.talk.reference());
            TrainingPaper { pool, talk }
        });
        let papers: Vec<_> = papers.collect();
        let (mut singles, mut pairs) = (Vec::new(), Vec::new());
        for fold in 0..FOLDS {
            let others = papers.iter().enumerate().filter(|it| it.0 % FOLDS != fold);
            let stats = NgramStats::of(others.map(|it| it.1));
            let own = papers.par_iter().skip(fold).step_by(FOLDS);
            for [a, b] in Vec::from_par_iter(own.map(|it| it.rows(&ranker, &stats))) {
                singles.extend(a);
                pairs.extend(b);
            }
        }
        Ok(Self {
            format_version: FORMAT_VERSION,
            words,
            trees: [Trees::fit(&singles, seed)?, Trees::fit(&pairs, seed)?],
            habits: NgramStats::of(papers.iter()),
            ranker,
        })
    }

    /// Every statement of a `Pool::whole`, best first, in the best of its `wordings`. Sentences that
    /// offer none come last, as they are.
    pub fn ranking(&self, pool: &Pool, wordings: fn(&str) -> Vec<Vec<String>>) -> Vec<Worded> {
        let offered = Vec::from_par_iter(pool.sentences.par_iter().map(|it| wordings(&it.text)));
        let scores = self.ranker.scores(pool);
        let mut rough = best_first(&scores);
        rough.retain(|&at| offered[at].is_empty());
        let statements = (offered.into_iter().enumerate())
            .flat_map(|(at, statements)| statements.into_iter().map(move |it| (at, it)));
        let chances = self.chances(pool, &scores);
        let mut ranking = choice::best_first(pool, &chances, statements.collect());
        ranking.extend(rough.into_iter().map(|at| Worded::whole(pool, at)));
        ranking
    }

    /// The length that suits this paper's deck.
    pub fn words(&self, pool: &Pool) -> usize {
        let paper: usize = pool.sentences.iter().map(|it| it.words.len()).sum();
        (self.words as f64 * (paper as f64 / USUAL_PAPER_WORDS).powf(GROWTH)) as usize
    }

    /// The leaves of its trees.
    pub fn size(&self) -> usize {
        self.trees.iter().map(Trees::leaves).sum()
    }

    fn chances<'a>(&self, pool: &'a Pool, scores: &[f64]) -> Chances<'a> {
        let grams = evidence::of(pool, scores, &self.habits);
        let chances = grams.into_par_iter().map(|(gram, features)| {
            let chances = each_use(&features).scan(1.0, |last: &mut f64, features| {
                *last = last.min(self.trees[gram.len() - 1].chance(&features));
                Some(*last)
            });
            (gram, chances.collect())
        });
        chances.collect()
    }
}

/// A checksum in place of a megabyte: `predict` tells its models apart by this.
impl std::fmt::Debug for Forecast {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let stored = serde_json::to_vec(self).map_err(|_| std::fmt::Error)?;
        write!(formatter, "Forecast({:08x})", crc32c::crc32c(&stored))
    }
}

impl TrainingPaper {
    fn rows(&self, ranker: &Ranker, stats: &NgramStats) -> [Vec<Row>; 2] {
        let shown = [1, 2].map(|size| counts([&self.talk[..]], size));
        let weight = 2.0 * WEIGHTING_WORDS / (WEIGHTING_WORDS + self.talk.len() as f64);
        let mut rows = [Vec::new(), Vec::new()];
        for (gram, features) in evidence::of(&self.pool, &ranker.scores(&self.pool), stats) {
            let taken = shown[gram.len() - 1].get(gram).copied().unwrap_or(0);
            rows[gram.len() - 1].extend(each_use(&features).enumerate().map(|(at, features)| {
                Row {
                    features,
                    holds: at < taken,
                    weight,
                }
            }));
        }
        rows
    }
}

/// The features of each use that a deck might make of a gram. Its count is the first of `features`.
fn each_use(features: &[f32]) -> impl Iterator<Item = Vec<f32>> {
    /// No deck says "the" more often.
    const MOST_USES: f32 = 60.0;
    let count = features[0];
    let uses = count.min(2.0 + count / 3.0).min(MOST_USES) as u8;
    (1..=uses).map(f32::from).map(move |nth| {
        // The same by its count, by its sentences' likelihood, and by the share that talks take.
        let left = [count, 1e3 * features[1], count * features[8]].map(|it| it / nth);
        [&[nth], &left[..], features].concat()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::pool;

    #[test]
    fn rows_are_as_wide_as_stored_trees_are_checked_for() {
        let (pool, talk) = (pool("Heaps need air."), Vec::new());
        let rows =
            TrainingPaper { pool, talk }.rows(&Ranker::built_in(), &NgramStats::of([].into_iter()));
        assert_eq!(
            rows.map(|it| it[0].features.len()),
            evidence::WIDTHS.map(|it| USE_FEATURES + it)
        );
    }
}
