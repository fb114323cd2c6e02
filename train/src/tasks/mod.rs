//! What a job trains for: the network's description and its examples, for each kind of network.

mod examples;
mod kept;
mod retrieval;
mod scoring;
mod summarisation;
mod task;

pub use self::task::Task;
pub use examples::{Sizes, Splits, TrainingExample};
pub use retrieval::Retrieval;
pub use scoring::SentenceScoring;
pub use summarisation::Summarisation;
