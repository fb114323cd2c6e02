use paperdeck_systems::Cuts;

use crate::job::Job;

/// What one kind of network works out for itself.
pub struct Cost {
    pub trained: usize,
    /// Without the updates.
    pub seconds: f64,
    /// Held at the peak.
    pub values: usize,
    pub cuts: Cuts,
}

/// How often a job goes through each split.
pub fn epochs_and_validations(job: &Job) -> (f64, f64) {
    let steps = job.total_steps();
    (
        steps as f64 / job.sampler().per_epoch() as f64,
        (steps.div_ceil(job.validation_interval()) + 1) as f64,
    )
}
