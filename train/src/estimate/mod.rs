//! What a run would cost, for `--dry-run`. Time is the run's arithmetic over the rate at which this
//! machine trains a one-layer copy of the network; memory is a count of what a step holds.

mod cost;
mod encoders;
mod memory;
mod speed;
mod work;

use paperdeck_model::{BackendKind, BackendTask, Example, TrainingBackend};
use serde::Serialize;

use crate::TrainError;
use crate::job::Job;
use crate::models::trained_count;
use crate::tasks::{Summarisation, Task};
use cost::{Cost, epochs_and_validations};
use speed::{training_rate, update_seconds};
use work::Work;

/// The program itself, the tokeniser, and what the allocator keeps.
pub const FIXED_BYTES: f64 = 3e8;

#[derive(Debug, Default, Serialize)]
pub struct Estimate {
    pub model: &'static str,
    pub examples: usize,
    pub validation_examples: usize,
    pub steps: usize,
    /// Of one epoch.
    pub source_tokens: usize,
    pub target_tokens: usize,
    /// Training examples that are truncated.
    pub cut_sources: usize,
    pub cut_targets: usize,
    pub trained_parameters: usize,
    /// Steps and validation losses, but no generation and no writing to disk.
    pub seconds: f64,
    pub memory_bytes: f64,
    pub checkpoint_bytes: f64,
}

pub struct Estimator<'a> {
    pub jobs: &'a [Job],
    pub backend: BackendKind,
}

impl BackendTask for Estimator<'_> {
    type Output = Result<Vec<Estimate>, TrainError>;

    fn run<B: TrainingBackend>(self, devices: Vec<B::Device>) -> Self::Output {
        let device = &devices[0];
        B::hosting(|| {
            let (update, mut rate) = (update_seconds::<B>(device), None);
            let estimates = self.jobs.iter().map(|job| {
                let cost = match &job.task {
                    Task::Summarisation(it) => {
                        let rate = match rate {
                            Some(known) => known,
                            None => *rate.insert(training_rate::<B>(it, &job.config, device)?),
                        };
                        self.summarisation_cost(job, it, rate)
                    }
                    Task::SentenceScoring(it) => encoders::scoring_cost::<B>(job, it, device),
                    Task::Retrieval(it) => encoders::retrieval_cost::<B>(job, it, device),
                };
                Ok(Estimate::new(job, &cost, update))
            });
            estimates.collect()
        })
    }
}

impl Estimate {
    fn new(job: &Job, cost: &Cost, seconds_a_parameter: f64) -> Self {
        Self {
            model: job.label,
            examples: job.train.sources.len(),
            validation_examples: job.validation.sources.len(),
            steps: job.total_steps(),
            source_tokens: job.train.sources.iter().sum(),
            target_tokens: job.train.targets,
            cut_sources: cost.cuts.sources,
            cut_targets: cost.cuts.targets,
            trained_parameters: cost.trained,
            seconds: cost.seconds + (job.total_steps() * cost.trained) as f64 * seconds_a_parameter,
            memory_bytes: FIXED_BYTES + 4.0 * cost.values as f64,
            checkpoint_bytes: 12.0 * cost.trained as f64,
        }
    }
}

impl Estimator<'_> {
    fn summarisation_cost(&self, job: &Job, task: &Summarisation, rate: f64) -> Cost {
        let (network, config) = (&task.description.config, &job.config);
        let trained = trained_count(network, config);
        let total = |examples: &[Example], work: &dyn Fn(Work) -> f64| -> f64 {
            examples.iter().map(|it| work(Work::of(it, network))).sum()
        };
        let (epochs, validations) = epochs_and_validations(job);
        let (encodings, training_encodings) = match config.freeze_encoder {
            true => (1.0, epochs.min(1.0)),
            false => (validations, 0.0),
        };
        let sharing = if self.backend.is_gpu() {
            config.devices as f64
        } else {
            1.0
        };
        let work = total(&task.examples.train, &|it| {
            epochs * it.training(config) + training_encodings * it.encoder.forward()
        }) / sharing
            + total(&task.examples.validation, &|it| {
                encodings * it.encoder.forward() + validations * it.decoder.forward()
            });
        Cost {
            trained,
            seconds: work / rate,
            values: memory::peak_values(job, task, trained, self.backend),
            cuts: task.cuts,
        }
    }
}
