//! One pass over the validation split: its loss, and any text and ROUGE that the config needs.

use burn::train::InferenceStep;
use paperdeck_files::progress::ProgressBar;
use paperdeck_model::kernels::Kernels;
use paperdeck_model::{Engine, Scored, Source};

use crate::batching::{Order, Sampler};
use crate::job::Job;
use crate::metrics::{Criterion, MeanF1, Metrics};
use crate::models::TrainableModel;
use crate::run::Sample;
use crate::tasks::Summarisation;
use crate::{Stop, TrainError};

pub struct Validation {
    pub metrics: Metrics,
    pub samples: Vec<Sample>,
}

/// None if `stop` cut it short.
pub fn validate<B: Kernels>(
    model: &TrainableModel<B>,
    job: &Job,
    step: usize,
    stop: &Stop,
    bar: &ProgressBar,
) -> Result<Option<Validation>, TrainError> {
    let lengths = job.validation.sources.clone();
    let sampler = Sampler::new(lengths, job.config.batch_size, Order::default());
    let mut parts = Vec::new();
    for batch in sampler.batches() {
        if stop.is_requested() {
            return Ok(None);
        }
        bar.set_message(format!(
            "validating {}/{}",
            batch.number,
            sampler.per_epoch()
        ));
        parts.push(model.step(batch).0);
    }
    let scored: Scored = parts.into_iter().sum();
    if !scored.total.is_finite() {
        return Err(job.diverged(step));
    }
    let generated = generate(model, job, step, stop)?;
    Ok(generated.map(|Generated { rouge, samples }| Validation {
        metrics: Metrics {
            loss: scored.mean(),
            tokens: scored.tokens,
            rouge,
        },
        samples,
    }))
}

struct Generated {
    rouge: Option<MeanF1>,
    samples: Vec<Sample>,
}

/// Generates for as many validation examples as the config needs. None if `stop` cut it short.
fn generate<B: Kernels>(
    model: &TrainableModel<B>,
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
    let texts = match model {
        TrainableModel::Seq2Seq(it) => {
            written(&it.network, &it.task, count, stop, || job.diverged(step))?
        }
        TrainableModel::Scorer(it) => it
            .summaries()
            .take(count)
            .take_while(|_| !stop.is_requested())
            .collect(),
        TrainableModel::Retriever(_) => Vec::new(),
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
    task: &Summarisation,
    count: usize,
    stop: &Stop,
    diverged: impl Fn() -> TrainError,
) -> Result<Vec<(String, String)>, TrainError> {
    let examples = task.examples.validation.iter().take(count);
    let sources: Vec<Source> = examples.map(|it| it.source.clone()).collect();
    let mut texts = Vec::new();
    for batch in task
        .search
        .batches(&sources)
        .take_while(|_| !stop.is_requested())
    {
        for ids in engine
            .generate(batch, &task.search)
            .map_err(|_| diverged())?
        {
            texts.push(task.description.tokenizer.text(&ids)?);
        }
    }
    Ok(texts.into_iter().zip(task.references.clone()).collect())
}
