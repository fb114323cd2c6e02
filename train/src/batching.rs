//! Which examples each step sees. That is a function of the seed and the step's number alone.

use std::ops::Range;
use std::sync::Arc;

use burn::data::dataloader::{DataLoader, DataLoaderIterator, Progress};
use burn::prelude::Backend;
use paperdeck_model::Example;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// The examples of one optimiser step, or of one validation batch.
pub struct Step {
    /// From 1, counted through all epochs.
    pub number: usize,
    pub examples: Vec<Example>,
}

#[derive(Clone)]
pub struct Steps {
    examples: Arc<[Example]>,
    /// Examples a step; an epoch's last step takes what is left.
    size: usize,
    shuffle_seed: Option<u64>,
    range: Range<usize>,
}

impl Steps {
    /// One epoch.
    pub fn new(examples: Vec<Example>, size: usize, shuffle_seed: Option<u64>) -> Self {
        Self {
            range: 0..examples.len().div_ceil(size),
            examples: examples.into(),
            size,
            shuffle_seed,
        }
    }

    pub fn per_epoch(&self) -> usize {
        self.examples.len().div_ceil(self.size)
    }

    /// The steps in `range`, through as many epochs as that takes.
    pub fn over(self, range: Range<usize>) -> Self {
        Self { range, ..self }
    }

    fn step(&self, index: usize) -> Step {
        let mut order: Vec<_> = (0..self.examples.len()).collect();
        if let Some(seed) = self.shuffle_seed {
            let mut generator = ChaCha8Rng::seed_from_u64(seed);
            generator.set_stream((index / self.per_epoch()) as u64);
            order.shuffle(&mut generator);
        }
        let chosen = order[index % self.per_epoch() * self.size..]
            .iter()
            .take(self.size);
        Step {
            number: index + 1,
            examples: chosen.map(|&it| self.examples[it].clone()).collect(),
        }
    }
}

impl<B: Backend> DataLoader<B, Step> for Steps {
    fn iter<'a>(&'a self) -> Box<dyn DataLoaderIterator<Step> + 'a> {
        Box::new(Cursor {
            steps: self,
            left: self.range.clone(),
        })
    }

    fn num_items(&self) -> usize {
        self.range.len()
    }

    /// Examples stay on the host until a network reads them.
    fn to_device(&self, _: &B::Device) -> Arc<dyn DataLoader<B, Step>> {
        Arc::new(self.clone())
    }

    fn slice(&self, start: usize, end: usize) -> Arc<dyn DataLoader<B, Step>> {
        Arc::new((self.clone()).over(self.range.start + start..self.range.start + end))
    }
}

struct Cursor<'a> {
    steps: &'a Steps,
    left: Range<usize>,
}

impl Iterator for Cursor<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        self.left.next().map(|index| self.steps.step(index))
    }
}

impl DataLoaderIterator<Step> for Cursor<'_> {
    fn progress(&self) -> Progress {
        Progress::new(self.left.start, self.left.end)
    }
}

#[cfg(test)]
mod tests {
    use paperdeck_model::Source;

    use super::*;

    #[test]
    fn every_epoch_sees_every_example_once_in_a_new_order() {
        let example = |id| Example {
            source: Source::new(vec![id]),
            labels: vec![id],
        };
        let steps = Steps::new((0..11).map(example).collect(), 4, Some(1));
        let epoch = |range: Range<usize>| -> Vec<u32> {
            let examples = range.flat_map(|index| steps.step(index).examples);
            examples.map(|example| example.labels[0]).collect()
        };
        let (mut first, mut second) = (epoch(0..3), epoch(3..6));
        assert_ne!(first, second);
        first.sort();
        second.sort();
        assert_eq!((first, second), ((0..11).collect(), (0..11).collect()));
    }
}
