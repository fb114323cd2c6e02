//! Internal to paperdeck, with no stable API: fine-tuning, from a config and a corpus to a run
//! folder. `request` plans a job for each model, and `trainer` holds the loop.

mod batching;
mod config;
mod corpus;
mod error;
mod estimate;
mod job;
mod metrics;
mod models;
mod optimizer;
mod request;
mod run;
mod scaler;
mod schedule;
mod state;
mod stop;
mod tasks;
mod trainer;
mod validation;
mod workers;

pub use config::{ConfigError, SystemKind, TrainConfig};
pub use corpus::Corpus;
pub use error::TrainError;
pub use estimate::Estimate;
pub use metrics::Metrics;
pub use optimizer::{AdamW, AdamWSettings};
pub use request::Request;
pub use run::Effort;
pub use schedule::{Schedule, Shape};
pub use stop::Stop;
pub use trainer::Outcome;
