//! The kinds of task.

use std::sync::Arc;

use super::examples::Sizes;
use super::retrieval::Retrieval;
use super::scoring::SentenceScoring;
use super::summarisation::Summarisation;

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
