//! Scores that come from generated text, and which of two validations is the better.

use paperdeck_eval::{Rouge, Variant};
use paperdeck_model::{Engine, Source};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::run::Sample;
use crate::{Stop, TrainError};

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
pub struct Measures {
    /// The mean cross-entropy of a token, never smoothed.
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

impl Measures {
    pub(crate) fn beats(self, other: Self, criterion: Criterion) -> bool {
        let merit = |measures: Self| match (criterion, measures.rouge) {
            (Criterion::Rouge1, Some(means)) => means.rouge1,
            (Criterion::Rouge2, Some(means)) => means.rouge2,
            (Criterion::RougeL, Some(means)) => means.rouge_l,
            _ => -measures.loss,
        };
        // The loss decides while ROUGE is level, as it is at 0 early on.
        (merit(self), -self.loss) > (merit(other), -other.loss)
    }
}

impl std::fmt::Display for Measures {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.4}", self.loss)?;
        self.rouge.map_or(Ok(()), |means| {
            let [one, two, longest] =
                [means.rouge1, means.rouge2, means.rouge_l].map(|it| 100.0 * it);
            write!(formatter, " (ROUGE-1/2/L {one:.2}/{two:.2}/{longest:.2})")
        })
    }
}

pub(crate) struct Generated {
    pub rouge: Option<MeanF1>,
    pub samples: Vec<Sample>,
}

/// Generates for as many validation examples as the config needs. None if `stop` cut it short.
pub(crate) fn generate(
    engine: &dyn Engine,
    job: &Job,
    step: usize,
    stop: &Stop,
) -> Result<Option<Generated>, TrainError> {
    let is_scored = job.config.select_by != Criterion::Loss;
    let count = if is_scored {
        usize::MAX
    } else {
        job.config.samples
    };
    let sources: Vec<Source> = (job.validation.iter().take(count))
        .map(|it| it.source.clone())
        .collect();
    let mut texts = Vec::new();
    for batch in job.search.batches(&sources) {
        if stop.is_requested() {
            return Ok(None);
        }
        for ids in (engine.generate(batch, &job.search)).map_err(|_| job.diverged(step))? {
            texts.push(job.description.tokenizer.text(&ids)?);
        }
    }
    let pairs: Vec<_> = (texts.iter().zip(&job.references))
        .map(|(text, target)| (&**text, &**target))
        .collect();
    let rouge = is_scored.then(|| {
        let scores = Rouge::new(Variant::Standard, true).score_all(&pairs);
        let mean = |f1: fn(&_) -> f64| scores.iter().map(f1).sum::<f64>() / scores.len() as f64;
        MeanF1 {
            rouge1: mean(|it| it.rouge1.f1),
            rouge2: mean(|it| it.rouge2.f1),
            rouge_l: mean(|it| it.rouge_l.f1),
        }
    });
    let samples = (1..)
        .zip(pairs)
        .take(job.config.samples)
        .map(|(example, (text, target))| Sample {
            example,
            text: text.into(),
            target: target.into(),
        });
    Ok(Some(Generated {
        rouge,
        samples: samples.collect(),
    }))
}
