//! The product of a few rows with a large weight, as in decoding. Its time goes into reading the
//! weight, so that is read once, in order and unpacked.
#![allow(unsafe_code)]

use pulp::{Simd, WithSimd, bytemuck};
use rayon::prelude::*;

use super::matrix::{Matrix, MatrixMut, blocks};
use super::product::WORTH_THREADS;
use super::simd::{arch, prefetch};
use crate::kernels::Int8Matrix;

/// Above this many rows, packing the weight pays.
pub const MOST_ROWS: usize = 32;

/// A right operand: rows of numbers, each with a factor.
pub trait Rows: Copy + Sync {
    type Number: Copy + Into<f32>;

    fn cells(&self, row: usize) -> &[Self::Number];

    fn factor(&self, row: usize) -> f32;

    /// Numbers from one row's start to the next's.
    fn stride(&self) -> usize;

    /// # Safety
    /// A vector's worth of numbers at `address` is readable.
    unsafe fn load<S: Simd>(simd: S, address: *const Self::Number) -> S::f32s;
}

impl Rows for Matrix<'_> {
    type Number = f32;

    #[inline(always)]
    fn cells(&self, row: usize) -> &[f32] {
        self.row(row)
    }

    #[inline(always)]
    fn factor(&self, _: usize) -> f32 {
        1.0
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.strides().0
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(_: S, address: *const f32) -> S::f32s {
        // SAFETY: the caller's promise.
        unsafe { address.cast::<S::f32s>().read_unaligned() }
    }
}

#[derive(Clone, Copy)]
pub struct Int8Rows<'a> {
    matrix: &'a Int8Matrix,
    columns: usize,
}

impl<'a> From<&'a Int8Matrix> for Int8Rows<'a> {
    fn from(matrix: &'a Int8Matrix) -> Self {
        let columns = matrix.integers.len() / matrix.scales.len();
        Self { matrix, columns }
    }
}

impl Rows for Int8Rows<'_> {
    type Number = i8;

    #[inline(always)]
    fn cells(&self, row: usize) -> &[i8] {
        &self.matrix.integers[row * self.columns..][..self.columns]
    }

    #[inline(always)]
    fn factor(&self, row: usize) -> f32 {
        self.matrix.scales[row]
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, address: *const i8) -> S::f32s {
        let mut vector = [simd.splat_f32s(0.0)];
        let lanes: &mut [f32] = bytemuck::cast_slice_mut(&mut vector);
        for (lane, value) in lanes.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *value = f32::from(unsafe { *address.add(lane) });
        }
        vector[0]
    }
}

/// `output += input · weightᵀ`.
pub fn add_skinny_product(mut output: MatrixMut<'_>, input: Matrix<'_>, weight: impl Rows) {
    let (outputs, depth) = (output.shape().1, input.shape().1);
    let even_share = outputs.div_ceil(rayon::current_num_threads());
    let share = (even_share.max(WORTH_THREADS / depth)).next_multiple_of(16);
    let shares: Vec<_> = blocks(0..outputs, share)
        .map(|range| (output.take_columns(range.len()), range.start))
        .collect();
    (shares.into_par_iter()).for_each(|(output, first)| add_dots(output, input, weight, first));
}

/// `output += left · right[first..]ᵀ` on one thread.
pub fn add_dots(output: MatrixMut<'_>, left: Matrix<'_>, right: impl Rows, first: usize) {
    assert!(output.shape().0 == left.shape().0);
    arch().dispatch(Dots {
        output,
        left,
        right,
        first,
    });
}

struct Dots<'a, T> {
    output: MatrixMut<'a>,
    left: Matrix<'a>,
    right: T,
    first: usize,
}

impl<T: Rows> WithSimd for Dots<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (mut column, columns) = (0, self.output.shape().1);
        while column < columns {
            column += match columns - column {
                4.. if S::REGISTER_COUNT >= 32 => self.strip::<S, 4>(simd, column),
                2.. => self.strip::<S, 2>(simd, column),
                _ => self.strip::<S, 1>(simd, column),
            };
        }
    }
}

impl<T: Rows> Dots<'_, T> {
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
        const ROWS_AHEAD: usize = 8;
        let depth = self.left.shape().1;
        let (mut left, mut right): ([&[f32]; R], [&[T::Number]; C]) = ([&[]; R], [&[]; C]);
        for r in 0..R {
            left[r] = self.left.row(row + r);
        }
        for c in 0..C {
            right[c] = &self.right.cells(self.first + column + c)[..depth];
        }
        let (ahead, mut at) = (ROWS_AHEAD * self.right.stride(), 0);
        let mut sums = [[simd.splat_f32s(0.0); C]; R];
        while at + S::F32_LANES <= depth {
            let mut lines = [simd.splat_f32s(0.0); C];
            for c in 0..C {
                prefetch(right[c].as_ptr().wrapping_add(at + ahead));
                // SAFETY: the row is `depth` long, so a whole vector lies at `at`.
                lines[c] = unsafe { T::load(simd, right[c].as_ptr().add(at)) };
            }
            for r in 0..R {
                // SAFETY: as above.
                let line = unsafe { Matrix::load(simd, left[r].as_ptr().add(at)) };
                for c in 0..C {
                    sums[r][c] = simd.mul_add_e_f32s(line, lines[c], sums[r][c]);
                }
            }
            at += S::F32_LANES;
        }
        let mut totals = [[0.0; C]; R];
        for r in 0..R {
            for c in 0..C {
                totals[r][c] = simd.reduce_sum_f32s(sums[r][c]);
            }
        }
        for at in at..depth {
            for r in 0..R {
                for c in 0..C {
                    totals[r][c] += left[r][at] * right[c][at].into();
                }
            }
        }
        for r in 0..R {
            let cells = &mut self.output.row(row + r)[column..column + C];
            for c in 0..C {
                cells[c] += totals[r][c] * self.right.factor(self.first + column + c);
            }
        }
        R
    }
}
