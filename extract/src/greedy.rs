//! Takes the sentence that gains most, again and again, where gains only fall.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Each sentence's last gain, which is an upper bound. The bits of gains sort as they do.
pub struct Waiting(BinaryHeap<(u64, Reverse<usize>)>);

impl Waiting {
    pub fn new(sentences: impl Iterator<Item = usize>) -> Self {
        Self(sentences.map(|at| (u64::MAX, Reverse(at))).collect())
    }

    /// `gain` is not negative. Of equals, the earlier.
    pub fn take_best(&mut self, gain: impl Fn(usize) -> f64) -> Option<usize> {
        loop {
            let (_, place) = self.0.pop()?;
            let fresh = (gain(place.0).to_bits(), place);
            if self.0.peek().is_none_or(|next| *next <= fresh) {
                return Some(place.0);
            }
            self.0.push(fresh);
        }
    }
}
