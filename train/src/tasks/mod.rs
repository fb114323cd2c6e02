//! What a job trains for: the network's description and its examples, for each kind of network.

mod examples;
mod retrieval;
mod scoring;
mod summarisation;

use std::sync::Arc;

pub use examples::{Sizes, Splits, TrainingExample};
pub use retrieval::Retrieval;
pub use scoring::SentenceScoring;
pub use summarisation::Summarisation;

#[derive(Clone)]
pub enum Task {
    Summarisation(Arc<Summarisation>),
    SentenceScoring(Arc<SentenceScoring>),
    Retrieval(Arc<Retrieval>),
}

impl Task {
    /// Of the training split and of the validation split.
    pub fn sizes(&self) -> [Sizes; 2] {
        match self {
            Self::Summarisation(it) => it.examples.sizes(),
            Self::SentenceScoring(it) => it.windows.sizes(),
            Self::Retrieval(it) => it.lookups.sizes(),
        }
    }
}
