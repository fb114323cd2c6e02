//! What the trainer knows of examples of any kind.

use std::sync::Arc;

use paperdeck_model::{Example, Lookup, Window};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Splits<T> {
    pub train: Vec<T>,
    pub validation: Vec<T>,
}

/// What the trainer knows of a split, whatever its examples are.
#[derive(Clone, Default)]
pub struct Sizes {
    pub sources: Arc<[usize]>,
    /// The terms of the loss, over all examples.
    pub targets: usize,
    pub checksum: u32,
}

/// An example of any kind.
pub trait TrainingExample {
    fn source_tokens(&self) -> usize;

    /// The terms of its loss: tokens, sentences or answers.
    fn targets(&self) -> usize;

    /// All that training sees of it.
    fn numbers(&self) -> Vec<u32>;
}

impl TrainingExample for Example {
    fn source_tokens(&self) -> usize {
        self.source.ids.len()
    }

    fn targets(&self) -> usize {
        self.labels.len()
    }

    fn numbers(&self) -> Vec<u32> {
        [&self.source.ids[..], &self.labels].concat()
    }
}

impl TrainingExample for Window {
    fn source_tokens(&self) -> usize {
        self.tokens()
    }

    fn targets(&self) -> usize {
        self.labels.len()
    }

    fn numbers(&self) -> Vec<u32> {
        let texts = self
            .sentences
            .iter()
            .flat_map(|it| it.ids.iter().chain([&it.section]));
        texts
            .copied()
            .chain(self.labels.iter().map(|it| it.to_bits()))
            .collect()
    }
}

impl TrainingExample for Lookup {
    fn source_tokens(&self) -> usize {
        self.texts.iter().map(|it| it.ids.len()).sum()
    }

    fn targets(&self) -> usize {
        self.answers.len()
    }

    fn numbers(&self) -> Vec<u32> {
        let answers = self
            .answers
            .iter()
            .flat_map(|&(query, passage)| [query, passage]);
        self.texts
            .iter()
            .flat_map(|it| &it.ids)
            .copied()
            .chain(answers)
            .collect()
    }
}

impl<T: TrainingExample> Splits<T> {
    pub(super) fn sizes(&self) -> [Sizes; 2] {
        [&self.train, &self.validation].map(|items| Sizes {
            sources: items.iter().map(T::source_tokens).collect(),
            targets: items.iter().map(T::targets).sum(),
            checksum: (items.iter()).fold(0, |sum, it| {
                crc32c::crc32c_append(sum, bytemuck::cast_slice(&it.numbers()))
            }),
        })
    }
}
