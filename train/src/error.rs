//! Why a run cannot start or go on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use paperdeck_checkpoints::{ConversionError, DecodingError, HubError, TextError};
use paperdeck_files::FileError;
use paperdeck_files::guarded::panic_message;
use paperdeck_model::{BackendKind, Unavailable};
use paperdeck_systems::SystemError;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error(transparent)]
    Text(#[from] TextError),
    #[error(transparent)]
    Decoding(#[from] DecodingError),
    #[error(transparent)]
    Backend(#[from] Unavailable),
    #[error(transparent)]
    System(#[from] SystemError),
    #[error("cannot make an LED of {model}: {cause}; set `convert = false` to train it as it is")]
    Conversion {
        model: String,
        cause: ConversionError,
    },
    #[error(
        "there is nothing to train on: no training paper has {0} text in both the paper and its talk"
    )]
    NoExamples(String),
    #[error("no forecast can be fitted: {0}; give a dataset with more papers and talks")]
    Trees(String),
    #[error("{0}")]
    Unfit(&'static str),
    #[error(
        "`{key}` needs validation data, and there is none for {label}; give a dataset a validation split, or with PAIRS set `validation_data`"
    )]
    NoValidation {
        key: &'static str,
        label: &'static str,
    },
    #[error(
        "the loss or its gradient is not a number at step {step}, so the run stopped; any checkpoint is intact. {advice}"
    )]
    Diverged { step: usize, advice: &'static str },
    #[error(
        "the device failed at step {step}: {cause}. Any checkpoint is intact. If its memory ran out, set `recompute` or lower `batch_size`"
    )]
    DeviceFailed { step: usize, cause: String },
    #[error(
        "step {step} met a fault in paperdeck: {cause}. Any checkpoint is intact; please report this"
    )]
    Fault { step: usize, cause: String },
    #[error("{0}. Earlier checkpoints are intact; once there is room, add --resume to go on")]
    Unsaved(FileError),
    #[error("{}: stopped after step {step}, and nothing is lost; add --resume to go on", folder.display())]
    Interrupted { folder: PathBuf, step: usize },
    #[error("{}: stopped before it began; add --resume to go on", .0.display())]
    InterruptedBefore(PathBuf),
}

/// The message of a panic in a step. burn has no other way to report a failure.
pub struct Panic(String);

impl Panic {
    pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|cause| Self(panic_message(&*cause).into()))
    }

    /// A CPU has no device to fail, and ends the process when its memory runs out.
    pub fn at(self, step: usize, backend: BackendKind) -> TrainError {
        let cause = self.0;
        match backend.is_gpu() {
            true => TrainError::DeviceFailed { step, cause },
            false => TrainError::Fault { step, cause },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_told_by_its_cause_and_blamed_on_memory_only_on_a_gpu() {
        let [cpu, gpu] = [BackendKind::Flex, BackendKind::Cuda].map(|backend| {
            let panic = Panic::catch(|| panic!("no row {}", backend.name().len()));
            panic.unwrap_err().at(7, backend).to_string()
        });
        assert!(cpu.contains("step 7") && cpu.contains("no row 4") && !cpu.contains("memory"));
        assert!(gpu.contains("no row 4") && gpu.contains("memory"));
    }
}
