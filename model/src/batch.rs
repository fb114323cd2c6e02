//! What a network reads. A batch is a slice of these; nothing is padded.

use serde::{Deserialize, Serialize};

/// An encoder input: not empty, and no longer than the encoder's positions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub ids: Vec<u32>,
    /// Sorted, distinct positions of the tokens that attend, and are attended to, everywhere.
    pub globals: Vec<usize>,
}

impl Source {
    /// Global attention on the first token only, as is usual for summarisation.
    pub fn new(ids: Vec<u32>) -> Self {
        Self {
            ids,
            globals: vec![0],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub source: Source,
    /// The target with its special tokens: not empty, and no longer than the decoder's positions.
    pub labels: Vec<u32>,
}

impl Example {
    /// The labels shifted right, for teacher forcing.
    pub fn decoder_input(&self, start: u32) -> impl Iterator<Item = u32> {
        std::iter::once(start).chain(self.labels[..self.labels.len() - 1].iter().copied())
    }
}

/// `items` in order, in batches of at most `most` and of at most `most_tokens` by `length`. An item
/// that is longer than that is a batch by itself.
pub fn batches<T>(
    mut items: &[T],
    most: usize,
    most_tokens: usize,
    length: fn(&T) -> usize,
) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut tokens = 0;
        let fitting = items.iter().take(most).take_while(|item| {
            tokens += length(item);
            tokens <= most_tokens
        });
        let count = fitting.count().max(1);
        items.split_off(..count)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_bounded_by_count_and_by_tokens() {
        let cut: Vec<_> = batches(&[1, 1, 1, 9, 20, 4, 6], 2, 10, |&it| it).collect();
        assert_eq!(cut, [&[1, 1][..], &[1, 9], &[20], &[4, 6]]);
    }

    #[test]
    fn the_decoder_reads_the_labels_one_step_late() {
        let example = Example {
            source: Source::new(vec![0, 2]),
            labels: vec![0, 7, 8, 2],
        };
        assert_eq!(example.decoder_input(2).collect::<Vec<_>>(), [2, 0, 7, 8]);
    }
}
