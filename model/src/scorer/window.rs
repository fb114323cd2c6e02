//! The sentences that a scorer reads at once.

use serde::{Deserialize, Serialize};

use crate::{HostTensor, Text};

/// The title and abstract, and then the four topics.
pub const SECTIONS: usize = 5;

/// Later sentences share the last position.
pub const POSITIONS: usize = 500;

/// Where a sentence stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SentencePosition {
    pub in_paper: usize,
    pub in_section: usize,
    /// The share of the paper that comes before it.
    pub share: f32,
}

/// The sentences that are read at once: at least one beyond the context.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Those of the context, and then those to be scored.
    pub sentences: Vec<Text>,
    pub context: usize,
    /// For each sentence to be scored.
    pub positions: Vec<SentencePosition>,
    pub labels: Vec<f32>,
    /// Sorted places in `sentences` of those that attend, and are attended to, everywhere.
    pub globals: Vec<usize>,
    /// `ScoringEngine::vectors`, where that is known already.
    #[serde(skip)]
    pub vectors: Option<HostTensor>,
}

impl Window {
    pub fn tokens(&self) -> usize {
        self.sentences.iter().map(|text| text.ids.len()).sum()
    }

    pub(super) fn scored(&self) -> &[Text] {
        &self.sentences[self.context..]
    }

    pub(super) fn position_rows(&self) -> Vec<u32> {
        rows(&self.positions, POSITIONS, |place| place.in_paper)
    }
}

/// A row of a table with `count` rows for each item.
pub fn rows<T>(items: &[T], count: usize, row: impl Fn(&T) -> usize) -> Vec<u32> {
    (items.iter().map(|it| row(it).min(count - 1) as u32)).collect()
}
