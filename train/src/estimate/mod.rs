//! What a run would cost, for `--dry-run`. Time is the run's arithmetic over the rate at which this
//! machine trains a one-layer copy of the network; memory is a count of what a step holds.

mod memory;
mod speed;
mod work;

use paperdeck_model::{BackendKind, Example, Task, Trainer};
use serde::Serialize;

use crate::job::Job;
use crate::student::trained_count;
use speed::{training_rate, update_seconds};
use work::Work;

/// The program itself, the tokeniser, and what the allocator keeps.
const FIXED_BYTES: f64 = 3e8;

#[derive(Debug, Serialize)]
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

impl Task for Estimator<'_> {
    type Output = Vec<Estimate>;

    fn run<B: Trainer>(self, devices: Vec<B::Device>) -> Vec<Estimate> {
        let (job, device) = (&self.jobs[0], &devices[0]);
        let (rate, update) =
            B::hosting(|| (training_rate::<B>(job, device), update_seconds::<B>(device)));
        self.jobs
            .iter()
            .map(|job| self.estimate(job, rate, update))
            .collect()
    }
}

impl Estimator<'_> {
    fn estimate(&self, job: &Job, rate: f64, seconds_a_parameter: f64) -> Estimate {
        let (network, config, steps) = (&job.description.config, &job.config, job.total_steps());
        let trained = trained_count(network, config);
        let total = |examples: &[Example], work: &dyn Fn(Work) -> f64| -> f64 {
            examples.iter().map(|it| work(Work::of(it, network))).sum()
        };
        let epochs = steps as f64 / job.steps().per_epoch() as f64;
        let validations = (steps.div_ceil(job.validation_interval()) + 1) as f64;
        let (encodings, training_encodings) = match config.freeze_encoder {
            true => (1.0, epochs.min(1.0)),
            false => (validations, 0.0),
        };
        let sharing = if self.backend.is_gpu() {
            config.devices as f64
        } else {
            1.0
        };
        let work = total(&job.train, &|it| {
            epochs * it.training(config) + training_encodings * it.encoder.forward()
        }) / sharing
            + total(&job.validation, &|it| {
                encodings * it.encoder.forward() + validations * it.decoder.forward()
            });
        Estimate {
            model: job.label,
            examples: job.train.len(),
            validation_examples: job.validation.len(),
            steps,
            source_tokens: job.train.iter().map(|it| it.source.ids.len()).sum(),
            target_tokens: job.train.iter().map(|it| it.labels.len()).sum(),
            cut_sources: job.cuts.sources,
            cut_targets: job.cuts.targets,
            trained_parameters: trained,
            seconds: work / rate + (steps * trained) as f64 * seconds_a_parameter,
            memory_bytes: FIXED_BYTES
                + 4.0 * memory::peak_values(job, trained, self.backend) as f64,
            checkpoint_bytes: 12.0 * trained as f64,
        }
    }
}
