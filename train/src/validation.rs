//! Scores that come from generated text, and which of two validations is the better.

use paperdeck_eval::{Rouge, Variant, statistics};
use paperdeck_model::kernels::Kernels;
use paperdeck_model::{Engine, Source};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::run::Sample;
use crate::student::Student;
use crate::subjects::Writing;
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
pub(crate) fn generate<B: Kernels>(
    student: &Student<B>,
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
    let texts = match student {
        Student::Writer(it) => {
            written(&it.network, &it.subject, count, stop, || job.diverged(step))?
        }
        Student::Picker(it) => it
            .summaries()
            .take(count)
            .take_while(|_| !stop.is_requested())
            .collect(),
        Student::Finder(_) => Vec::new(),
    };
    if count > 0 && stop.is_requested() {
        return Ok(None);
    }
    let pairs: Vec<_> = texts
        .iter()
        .map(|(text, target)| (&**text, &**target))
        .collect();
    let rouge = is_scored.then(|| MeanF1::of(&pairs));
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

/// The first `count` texts with their references, or fewer if `stop` is requested.
fn written(
    engine: &dyn Engine,
    subject: &Writing,
    count: usize,
    stop: &Stop,
    diverged: impl Fn() -> TrainError,
) -> Result<Vec<(String, String)>, TrainError> {
    let examples = subject.examples.validation.iter().take(count);
    let sources: Vec<Source> = examples.map(|it| it.source.clone()).collect();
    let mut texts = Vec::new();
    for batch in subject
        .search
        .batches(&sources)
        .take_while(|_| !stop.is_requested())
    {
        for ids in engine
            .generate(batch, &subject.search)
            .map_err(|_| diverged())?
        {
            texts.push(subject.description.tokenizer.text(&ids)?);
        }
    }
    Ok(texts.into_iter().zip(subject.references.clone()).collect())
}
