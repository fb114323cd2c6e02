//! Internal to paperdeck, with no stable API: fine-tuning, from a config and a corpus to a run
//! folder.

mod batching;
mod config;
mod corpus;
mod display;
mod estimate;
mod job;
mod learner;
mod optimizer;
mod request;
mod run;
mod scaler;
mod schedule;
mod state;
mod stepper;
mod stop;
mod stored;
mod strategy;
mod student;
mod subjects;
mod validation;

use std::path::PathBuf;

use paperdeck_checkpoints::{ConversionError, DecodingError, HubError, TextError};
use paperdeck_files::FileError;
use paperdeck_model::Unavailable;

pub use config::{ConfigError, SystemKind, TrainConfig};
pub use corpus::{Corpus, Cuts, Limits, encode_examples, encode_sources};
pub use estimate::Estimate;
pub use optimizer::{AdamW, AdamWSettings};
pub use request::{Outcome, Request};
pub use run::{Effort, Models, find_models};
pub use schedule::{Schedule, Shape};
pub use stop::Stop;
pub use stored::{
    Content, Found, Recipe, Retriever, SentenceScorer, StoredRetriever, StoredScorer, Unit,
};
pub use validation::Measures;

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
        "the device failed at step {step}; any checkpoint is intact. If its memory ran out, set `recompute` or lower `batch_size`"
    )]
    DeviceFailed { step: usize },
    #[error("{0}. Earlier checkpoints are intact; once there is room, add --resume to go on")]
    Unsaved(FileError),
    #[error("{}: stopped after step {step}, and nothing is lost; add --resume to go on", folder.display())]
    Interrupted { folder: PathBuf, step: usize },
    #[error("{}: stopped before it began; add --resume to go on", .0.display())]
    InterruptedBefore(PathBuf),
}
