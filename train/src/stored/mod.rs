//! What a trained model's folder holds beyond Hugging Face's files, and how each kind is run.

mod recipe;
mod retriever;
mod scorer;
mod vectors;
mod windows;

use std::path::Path;

use paperdeck_extract::{Forecast, Ranker};

pub use recipe::{Recipe, Unit};
pub use retriever::{Found, Retriever, StoredRetriever};
pub use scorer::{SentenceScorer, StoredScorer};
pub(crate) use vectors::VectorCache;
pub(crate) use windows::Reading;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// An encoder-decoder, or an adapter for one.
    Writer,
    Scorer,
    Ranker,
    Forecast,
    Retriever,
}

impl Content {
    pub fn of(folder: &Path) -> Self {
        let marks = [
            (StoredScorer::FILE, Self::Scorer),
            (Ranker::FILE, Self::Ranker),
            (Forecast::FILE, Self::Forecast),
            (StoredRetriever::FILE, Self::Retriever),
        ];
        let found = marks.into_iter().find(|it| folder.join(it.0).is_file());
        found.map_or(Self::Writer, |it| it.1)
    }
}
