//! Weights rounded to eight bits. A decoding step's time goes into reading weights, and these are
//! a quarter of the bytes.

use std::fmt;

use rayon::prelude::*;

use super::cpu::math::{larger, nearest};
use super::cpu::simd::vectorised;

/// Consecutive weights of a row that share a scale. One scale for a whole row would let a single
/// outlier coarsen all of it. A multiple of every vector width.
pub(super) const GROUP: usize = 64;

/// Each integer stands for itself times its group's scale.
pub struct Int8Matrix {
    pub(super) integers: Vec<i8>,
    pub(super) scales: Vec<f32>,
    pub(super) columns: usize,
}

impl Int8Matrix {
    /// Also moves `values` to what the result stands for. Both forms then give the same products,
    /// and a kernel may read whichever is faster.
    pub fn round(values: &mut [f32], columns: usize) -> Self {
        let groups = columns.div_ceil(GROUP);
        let mut integers = vec![0; values.len()];
        let mut scales = vec![0.0; values.len() / columns * groups];
        (
            values.par_chunks_mut(columns),
            integers.par_chunks_mut(columns),
            scales.par_chunks_mut(groups),
        )
            .into_par_iter()
            .for_each(|(row, integers, scales)| {
                let groups = row.chunks_mut(GROUP).zip(integers.chunks_mut(GROUP));
                vectorised!(for ((values, integers), scale) in groups.zip(scales) {
                    *scale = round_group(values, integers);
                });
            });
        Self {
            integers,
            scales,
            columns,
        }
    }
}

#[inline(always)]
fn round_group(values: &mut [f32], integers: &mut [i8]) -> f32 {
    // The bits of non-negative floats sort as the floats do, and vectorise.
    let most = values
        .iter()
        .fold(0, |most, it| it.abs().to_bits().max(most));
    let scale = larger(f32::MIN_POSITIVE, f32::from_bits(most) / 127.0);
    for (value, integer) in values.iter_mut().zip(integers) {
        let rounded = nearest(*value / scale);
        (*value, *integer) = (rounded as f32 * scale, rounded as i8);
    }
    scale
}

impl fmt::Debug for Int8Matrix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Int8Matrix({} weights)", self.integers.len())
    }
}
