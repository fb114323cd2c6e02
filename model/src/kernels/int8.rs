//! Weights rounded to eight bits. A decoding step's time goes into reading weights, and these are
//! a quarter of the bytes.

use std::fmt;

use rayon::prelude::*;

use super::cpu::math::{larger, nearest};
use super::cpu::simd::vectorised;

/// Row `r` stands for `scales[r]` times its integers.
pub struct Int8Matrix {
    pub(super) integers: Vec<i8>,
    pub(super) scales: Vec<f32>,
}

impl Int8Matrix {
    /// Also moves `values` to what the result stands for. Both forms then give the same products,
    /// and a kernel may read whichever is faster.
    pub fn round(values: &mut [f32], columns: usize) -> Self {
        let mut integers = vec![0; values.len()];
        let rows = values
            .par_chunks_mut(columns)
            .zip(integers.par_chunks_mut(columns));
        let scales = rows.map(|(row, integers)| {
            vectorised!({
                // The bits of non-negative floats sort as the floats do, and vectorise.
                let most = row.iter().fold(0, |most, it| it.abs().to_bits().max(most));
                let scale = larger(f32::MIN_POSITIVE, f32::from_bits(most) / 127.0);
                for (value, integer) in row.iter_mut().zip(integers) {
                    let rounded = nearest(*value / scale);
                    (*value, *integer) = (rounded as f32 * scale, rounded as i8);
                }
                scale
            })
        });
        Self {
            scales: scales.collect(),
            integers,
        }
    }
}

impl fmt::Debug for Int8Matrix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Int8Matrix({} rows)", self.scales.len())
    }
}
