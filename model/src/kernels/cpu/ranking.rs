//! The best few tokens of each row of logits, without sorting the rest.

use rayon::prelude::*;

use super::math::{log_sum_exp, maximum};
use super::simd::vectorised;
use crate::kernels::Ranking;

pub fn rank(logits: &mut [f32], banned: &[Vec<u32>], count: usize) -> Vec<Ranking> {
    let vocabulary = logits.len() / banned.len();
    (logits.par_chunks_mut(vocabulary).zip(banned))
        .map(|(logits, banned)| {
            let normaliser = vectorised!(log_sum_exp(logits));
            for &token in banned {
                logits[token as usize] = f32::NEG_INFINITY;
            }
            let best = vectorised!(largest(logits, count));
            Ranking { normaliser, best }
        })
        .collect()
}

/// The `count` largest finite values with their indices, largest first, without sorting the rest.
#[inline(always)]
fn largest(values: &[f32], count: usize) -> Vec<(f32, u32)> {
    const BLOCK: usize = 128;
    let mut best: Vec<(f32, u32)> = Vec::with_capacity(count + 1);
    let mut floor = f32::NEG_INFINITY;
    for (block, values) in values.chunks(BLOCK).enumerate() {
        if maximum(values) <= floor {
            continue;
        }
        for (offset, &value) in values.iter().enumerate() {
            if value > floor {
                let rank = best.partition_point(|&(other, _)| other >= value);
                best.insert(rank, (value, (block * BLOCK + offset) as u32));
                best.truncate(count);
                floor = best.get(count - 1).map_or(floor, |&(last, _)| last);
            }
        }
    }
    best
}
