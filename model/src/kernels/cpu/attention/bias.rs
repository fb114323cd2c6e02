//! One head's bias by offset, laid out so that a key's entries for a block of queries are adjacent.

use std::ops::Range;

use super::super::math::add_scaled;
use super::super::simd::vectorised;
use super::head::Head;
use super::strand::Lanes;
use crate::kernels::bias_column;

/// Entry `query - key + keys - 1` belongs to that query and that key.
pub struct Diagonals {
    entries: Vec<f32>,
    keys: usize,
}

impl Diagonals {
    /// None if the head has no bias.
    pub fn of(head: &Head<'_>) -> Option<Self> {
        let (bias, keys) = (head.bias?, head.span.keys);
        let entries = (0..head.span.queries + keys).map(|at| bias[column(at, keys, bias.len())]);
        Some(Self {
            entries: entries.collect(),
            keys,
        })
    }

    pub fn zeros_like(&self) -> Self {
        Self {
            entries: vec![0.0; self.entries.len()],
            keys: self.keys,
        }
    }

    pub fn add_to(&self, scores: &mut [Lanes], keys: &Range<usize>, queries: &Range<usize>) {
        vectorised!(for (scores, key) in scores.iter_mut().zip(keys.clone()) {
            add_scaled(scores, 1.0, &self.entries[self.run(key, queries)]);
        });
    }

    pub fn gather(&mut self, slopes: &[Lanes], keys: &Range<usize>, queries: &Range<usize>) {
        vectorised!(for (slopes, key) in slopes.iter().zip(keys.clone()) {
            let run = self.run(key, queries);
            add_scaled(&mut self.entries[run], 1.0, slopes);
        });
    }

    /// The entries, summed into the columns that they came from.
    pub fn folded(&self, columns: usize) -> Vec<f32> {
        let mut sums = vec![0.0; columns];
        for (at, entry) in self.entries.iter().enumerate() {
            sums[column(at, self.keys, columns)] += entry;
        }
        sums
    }

    #[inline(always)]
    fn run(&self, key: usize, queries: &Range<usize>) -> Range<usize> {
        let shift = self.keys - 1 - key;
        queries.start + shift..queries.end + shift
    }
}

fn column(entry: usize, keys: usize, columns: usize) -> usize {
    bias_column(keys as isize - 1 - entry as isize, columns)
}
