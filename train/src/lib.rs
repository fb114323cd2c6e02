//! Internal to paperdeck, with no stable API: fine-tuning, from a config and a corpus to a run
//! folder.

mod batching;
mod config;
mod corpus;
mod display;
mod job;
mod learner;
mod optimizer;
mod recipe;
mod run;
mod schedule;
mod strategy;

use paperdeck_checkpoints::{ConversionError, DecodingError, HubError, TextError};
use paperdeck_files::FileError;

pub use config::{ConfigError, TrainConfig};
pub use corpus::{Corpus, Limits, encode_examples, encode_sources};
pub use job::{Outcome, Request, train};
pub use optimizer::{AdamW, AdamWSettings};
pub use recipe::Recipe;
pub use run::{Models, find_models};
pub use schedule::{Schedule, Shape};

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
    #[error("cannot make an LED of {model}: {cause}")]
    Conversion {
        model: String,
        cause: ConversionError,
    },
    #[error(
        "there is nothing to train on: no training paper has {0} text in both the paper and its talk"
    )]
    NoExamples(String),
    #[error(
        "the loss or its gradient is not a number at step {step}, so the run stopped; any checkpoint is intact. Lower `learning_rate`, or check the model's weights"
    )]
    Diverged { step: usize },
}
