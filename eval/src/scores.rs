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

/// Reads one value of a `Scores`.
pub(crate) type Column<'a> = &'a dyn Fn(&Scores) -> f64;

impl Scores {
    /// In each place, what `value` makes of that place's column. `like` says which places there are.
    pub(crate) fn by_column(like: &[Self], value: impl Fn(Column<'_>) -> f64) -> Self {
        let of = |measure: fn(&Self) -> Score| Score {
            precision: value(&|it| measure(it).precision),
            recall: value(&|it| measure(it).recall),
            f1: value(&|it| measure(it).f1),
        };
        Self {
            rouge1: of(|it| it.rouge1),
            rouge2: of(|it| it.rouge2),
            rouge_l: of(|it| it.rouge_l),
            rouge_lsum: (like.iter().all(|it| it.rouge_lsum.is_some()))
                .then(|| of(|it| it.rouge_lsum.unwrap_or_default())),
        }
    }

    pub(crate) fn measures(self) -> impl Iterator<Item = (&'static str, Score)> {
        let always = [
            ("ROUGE-1", self.rouge1),
            ("ROUGE-2", self.rouge2),
            ("ROUGE-L", self.rouge_l),
        ];
        (always.into_iter()).chain(self.rouge_lsum.map(|score| ("ROUGE-Lsum", score)))
    }

    /// Precision, recall and F1 of each measure in turn.
    pub(crate) fn values(self) -> impl Iterator<Item = f64> {
        self.measures()
            .flat_map(|(_, it)| [it.precision, it.recall, it.f1])
    }
}
