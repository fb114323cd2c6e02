//! What a validation measures, and which of two is the better.

use paperdeck_eval::{Rouge, Variant, statistics};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Criterion {
    Loss,
    #[serde(alias = "rouge")]
    Rouge1,
    Rouge2,
    RougeL,
}

/// One validation's result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// The mean cross-entropy of a token, a sentence or an answer, never smoothed.
    pub loss: f64,
    pub tokens: usize,
    #[serde(flatten)]
    pub rouge: Option<MeanF1>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MeanF1 {
    pub rouge1: f64,
    pub rouge2: f64,
    pub rouge_l: f64,
}

impl MeanF1 {
    /// In the standard variant, of predictions against their references.
    pub(crate) fn of(pairs: &[(&str, &str)]) -> Self {
        let means = statistics::mean(&Rouge::new(Variant::Standard, true).score_all(pairs));
        Self {
            rouge1: means.rouge1.f1,
            rouge2: means.rouge2.f1,
            rouge_l: means.rouge_l.f1,
        }
    }
}

impl Metrics {
    pub(crate) fn beats(self, other: Self, criterion: Criterion) -> bool {
        let merit = |metrics: Self| match (criterion, metrics.rouge) {
            (Criterion::Rouge1, Some(means)) => means.rouge1,
            (Criterion::Rouge2, Some(means)) => means.rouge2,
            (Criterion::RougeL, Some(means)) => means.rouge_l,
            _ => -metrics.loss,
        };
        // A version-1 run may go on with other targets, whose losses do not compare with the old.
        if self.tokens != other.tokens {
            return true;
        }
        // The loss decides while ROUGE is level, as it is at 0 early on.
        (merit(self), -self.loss) > (merit(other), -other.loss)
    }
}

impl std::fmt::Display for Metrics {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.4}", self.loss)?;
        self.rouge.map_or(Ok(()), |means| {
            let [one, two, longest] =
                [means.rouge1, means.rouge2, means.rouge_l].map(|it| 100.0 * it);
            write!(formatter, " (ROUGE-1/2/L {one:.2}/{two:.2}/{longest:.2})")
        })
    }
}
