//! Precision, recall and F1 of each ROUGE measure.

use serde::Serialize;

/// One ROUGE measure. Each value is from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The share of the prediction that the reference has.
    pub precision: f64,
    /// The share of the reference that the prediction has.
    pub recall: f64,
    /// Their harmonic mean.
    pub f1: f64,
}

impl Score {
    /// `smoothing` is added to F1's denominator.
    pub(crate) fn new(matches: usize, predicted: usize, expected: usize, smoothing: f64) -> Self {
        if matches == 0 {
            return Self::default();
        }
        let precision = matches as f64 / predicted as f64;
        let recall = matches as f64 / expected as f64;
        Self {
            precision,
            recall,
            f1: 2.0 * precision * recall / (precision + recall + smoothing),
        }
    }

    fn mean(scores: &[Self]) -> Self {
        let mean = |value: fn(&Self) -> f64| {
            scores.iter().map(value).sum::<f64>() / scores.len().max(1) as f64
        };
        Self {
            precision: mean(|score| score.precision),
            recall: mean(|score| score.recall),
            f1: mean(|score| score.f1),
        }
    }
}

/// The ROUGE measures of one prediction, or their means over many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// Shared words.
    pub rouge1: Score,
    /// Shared pairs of neighbouring words.
    pub rouge2: Score,
    /// The longest common subsequence.
    #[serde(rename = "rougeL")]
    pub rouge_l: Score,
    /// The same, line by line. Only the `standard` variant has it.
    #[serde(rename = "rougeLsum", skip_serializing_if = "Option::is_none")]
    pub rouge_lsum: Option<Score>,
}

impl Scores {
    pub(crate) fn mean(all: &[Self]) -> Self {
        let of = |measure: fn(&Self) -> Option<Score>| {
            let scores: Option<Vec<_>> = all.iter().map(measure).collect();
            scores.map(|scores| Score::mean(&scores))
        };
        Self {
            rouge1: of(|it| Some(it.rouge1)).unwrap_or_default(),
            rouge2: of(|it| Some(it.rouge2)).unwrap_or_default(),
            rouge_l: of(|it| Some(it.rouge_l)).unwrap_or_default(),
            rouge_lsum: of(|it| it.rouge_lsum),
        }
    }
}
