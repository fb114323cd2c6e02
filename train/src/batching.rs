//! Which examples each step sees. That is a function of the seed and the step's number alone.

use std::ops::Range;
use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// With `Order::by_length`, the most steps whose examples are sorted together.
const BUCKET_STEPS: usize = 50;

/// The examples of one optimiser step, or of one validation batch.
#[derive(Clone)]
pub struct Batch {
    /// The step's number, from 1, counted through all epochs.
    pub number: usize,
    /// Their indices in the split.
    pub examples: Vec<usize>,
    pub loss_scale: f32,
    /// The device whose share of the examples is wanted.
    pub device: usize,
}

impl Batch {
    pub fn new(number: usize, examples: Vec<usize>) -> Self {
        Self {
            number,
            examples,
            loss_scale: 1.0,
            device: 0,
        }
    }
}

pub fn examples_at<T: Clone>(split: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| split[index].clone()).collect()
}

#[derive(Clone, Copy, Default)]
pub struct Order {
    pub shuffle_seed: Option<u64>,
    /// Put sources of like length into the same step.
    pub by_length: bool,
}

#[derive(Clone)]
pub struct Sampler {
    /// Of each example's source.
    lengths: Arc<[usize]>,
    /// Examples a step; an epoch's last step takes what is left.
    size: usize,
    order: Order,
    range: Range<usize>,
}

impl Sampler {
    /// One epoch.
    pub fn new(lengths: Arc<[usize]>, size: usize, order: Order) -> Self {
        Self {
            range: 0..lengths.len().div_ceil(size),
            lengths,
            size,
            order,
        }
    }

    pub fn per_epoch(&self) -> usize {
        self.lengths.len().div_ceil(self.size)
    }

    /// The steps in `range`, through as many epochs as that takes.
    pub fn over(self, range: Range<usize>) -> Self {
        Self { range, ..self }
    }

    pub fn batches(&self) -> impl Iterator<Item = Batch> {
        let (per_epoch, mut epoch) = (self.per_epoch(), Vec::new());
        self.range.clone().map(move |index| {
            if epoch.is_empty() || index % per_epoch == 0 {
                epoch = self.epoch(index / per_epoch);
            }
            Batch::new(index + 1, epoch[index % per_epoch].clone())
        })
    }

    /// For each step of that epoch, the indices of its examples.
    fn epoch(&self, epoch: usize) -> Vec<Vec<usize>> {
        let mut generator = self.order.shuffle_seed.map(ChaCha8Rng::seed_from_u64);
        let mut order: Vec<_> = (0..self.lengths.len()).collect();
        if let Some(generator) = &mut generator {
            generator.set_stream(epoch as u64);
            order.shuffle(generator);
        }
        if self.order.by_length {
            // At least four buckets, so that an example meets new company in each epoch.
            let bucket = self
                .size
                .saturating_mul((self.per_epoch() / 4).clamp(1, BUCKET_STEPS));
            for bucket in order.chunks_mut(bucket) {
                bucket.sort_by_key(|&index| self.lengths[index]);
            }
        }
        let mut steps: Vec<_> = order.chunks(self.size).map(<[_]>::to_vec).collect();
        if let Some(generator) = generator.as_mut().filter(|_| self.order.by_length) {
            steps[..order.len() / self.size].shuffle(generator);
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The source lengths of each step, where the examples have the lengths `1..=count`.
    fn lengths(count: usize, by_length: bool, range: Range<usize>) -> Vec<Vec<usize>> {
        let order = Order {
            shuffle_seed: Some(1),
            by_length,
        };
        let steps = Sampler::new((1..=count).collect(), 4, order).over(range);
        let lengths = |step: Batch| step.examples.iter().map(|it| it + 1).collect();
        steps.batches().map(lengths).collect()
    }

    #[test]
    fn every_epoch_sees_every_example_once_in_a_new_order() {
        for by_length in [false, true] {
            let [mut first, mut second] =
                [0..11, 11..22].map(|it| lengths(43, by_length, it).concat());
            assert_ne!(first, second);
            assert_eq!(
                lengths(43, by_length, 0..22)[7..],
                lengths(43, by_length, 7..22)
            );
            first.sort();
            second.sort();
            assert_eq!((first, second), ((1..=43).collect(), (1..=43).collect()));
        }
    }

    #[test]
    fn grouping_puts_like_lengths_together() {
        let spread = |by_length| -> usize {
            let steps = lengths(400, by_length, 0..100);
            steps
                .iter()
                .map(|it| it.iter().max().unwrap() - it.iter().min().unwrap())
                .sum()
        };
        assert!(10 * spread(true) < spread(false));
    }
}
