//! What a trained model's folder holds beyond Hugging Face's files, and how each kind is run.

mod preprocessing;
mod retriever;
mod scorer;
mod vectors;
mod windows;

use std::path::Path;

use paperdeck_extract::{Forecast, Ranker};

pub use preprocessing::{InputUnit, Preprocessing};
pub use retriever::{Found, Retriever, StoredRetriever};
pub use scorer::{SentenceScorer, StoredScorer};
pub use vectors::VectorCache;
pub use windows::Reading;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelKind {
    /// An encoder-decoder, or an adapter for one.
    Seq2Seq,
    Scorer,
    Ranker,
    Forecast,
    Retriever,
}

impl ModelKind {
    pub fn of(folder: &Path) -> Self {
        let marks = [
            (StoredScorer::FILE, Self::Scorer),
            (Ranker::FILE, Self::Ranker),
            (Forecast::FILE, Self::Forecast),
            (StoredRetriever::FILE, Self::Retriever),
        ];
        let found = marks.into_iter().find(|it| folder.join(it.0).is_file());
        found.map_or(Self::Seq2Seq, |it| it.1)
    }
}
