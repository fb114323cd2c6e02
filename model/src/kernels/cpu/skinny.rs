//! The product of a few rows with a large weight, as in decoding. Its time goes into reading the
//! weight, so that is read once, in order and unpacked.
#![allow(unsafe_code)]

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::matrix::{Matrix, MatrixMut, blocks};
use super::product::WORTH_THREADS;
use super::simd::{arch, prefetch};

/// Above this many rows, packing the weight pays.
pub const MOST_ROWS: usize = 32;

/// `output += input · weightᵀ`.
pub fn add_skinny_product(mut output: MatrixMut<'_>, input: Matrix<'_>, weight: Matrix<'_>) {
    let (outputs, depth) = weight.shape();
    let even_share = outputs.div_ceil(rayon::current_num_threads());
    let share = (even_share.max(WORTH_THREADS / depth)).next_multiple_of(16);
    let shares: Vec<_> = blocks(0..outputs, share)
        .map(|range| (output.take_columns(range.len()), weight.rows(range)))
        .collect();
    (shares.into_par_iter()).for_each(|(output, weight)| add_dots(output, input, weight));
}

/// `output += left · rightᵀ` on one thread. The rows of both operands are contiguous.
pub fn add_dots(output: MatrixMut<'_>, left: Matrix<'_>, right: Matrix<'_>) {
    assert!(left.shape().1 == right.shape().1);
    assert!(output.shape() == (left.shape().0, right.shape().0));
    arch().dispatch(Dots {
        output,
        left,
        right,
    });
}

struct Dots<'a> {
    output: MatrixMut<'a>,
    left: Matrix<'a>,
    right: Matrix<'a>,
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (mut column, columns) = (0, self.right.shape().0);
        while column < columns {
            column += match columns - column {
                4.. if S::REGISTER_COUNT >= 32 => self.strip::<S, 4>(simd, column),
                2.. => self.strip::<S, 2>(simd, column),
                _ => self.strip::<S, 1>(simd, column),
            };
        }
    }
}

impl Dots<'_> {
    #[inline(always)]
    fn strip<S: Simd, const C: usize>(&mut self, simd: S, column: usize) -> usize {
        let (mut row, rows) = (0, self.left.shape().0);
        while row < rows {
            row += match rows - row {
                4.. => self.tile::<S, 4, C>(simd, row, column),
                2.. => self.tile::<S, 2, C>(simd, row, column),
                _ => self.tile::<S, 1, C>(simd, row, column),
            };
        }
        C
    }

    /// Adds the dot products of `R` left rows with `C` right rows, and returns `R`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Indices keep the sums in registers.
    fn tile<S: Simd, const R: usize, const C: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) -> usize {
        let left: [&[f32]; R] = std::array::from_fn(|r| self.left.row(row + r));
        let right: [&[f32]; C] = std::array::from_fn(|c| self.right.row(column + c));
        let depth = self.left.shape().1;
        let whole = depth - depth % S::F32_LANES;
        let ahead = C * self.right.strides().0;
        let mut sums = [[simd.splat_f32s(0.0); C]; R];
        for at in (0..whole).step_by(S::F32_LANES) {
            // SAFETY: every row is `depth` long, and a whole vector lies at `at`.
            let load =
                |row: &[f32]| unsafe { row.as_ptr().add(at).cast::<S::f32s>().read_unaligned() };
            let mut lines = [simd.splat_f32s(0.0); C];
            for c in 0..C {
                prefetch(right[c].as_ptr().wrapping_add(at + ahead));
                lines[c] = load(right[c]);
            }
            for r in 0..R {
                let line = load(left[r]);
                for c in 0..C {
                    sums[r][c] = simd.mul_add_e_f32s(line, lines[c], sums[r][c]);
                }
            }
        }
        for r in 0..R {
            let cells = &mut self.output.row(row + r)[column..column + C];
            for c in 0..C {
                cells[c] += simd.reduce_sum_f32s(sums[r][c]);
            }
        }
        for at in whole..depth {
            for r in 0..R {
                for c in 0..C {
                    self.output.row(row + r)[column + c] += left[r][at] * right[c][at];
                }
            }
        }
        R
    }
}
