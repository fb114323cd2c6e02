//! The product of a few rows with a large weight, as in decoding. Its time goes into reading the
//! weight, so that is read once, in order and unpacked.
#![allow(unsafe_code)]

use pulp::{Simd, WithSimd, bytemuck};
use rayon::prelude::*;

use super::matrix::{Matrix, MatrixMut, blocks};
use super::product::WORTH_THREADS;
use super::simd::{arch, prefetch};
use crate::kernels::int8::{GROUP, Int8Matrix};

/// Above this many rows, packing the weight pays.
pub const MOST_ROWS: usize = 32;

/// A right operand.
pub trait Rows: Copy + Sync {
    type Row: Row;

    /// Its first `length` values.
    fn start_of(self, row: usize, length: usize) -> Self::Row;

    /// Cells from one row's start to the next's.
    fn stride(self) -> usize;
}

pub trait Row: Copy {
    fn value(self, at: usize) -> f32;

    /// The vector at `at`. Also asks for the cell `ahead` further on.
    ///
    /// # Safety
    /// `at` is a multiple of the vector's width, and the whole vector lies within the row.
    unsafe fn vector<S: Simd>(self, simd: S, at: usize, ahead: Option<usize>) -> S::f32s;
}

impl<'a> Rows for Matrix<'a> {
    type Row = &'a [f32];

    #[inline(always)]
    fn start_of(self, row: usize, length: usize) -> &'a [f32] {
        &self.row(row)[..length]
    }

    #[inline(always)]
    fn stride(self) -> usize {
        self.strides().0
    }
}

impl Row for &[f32] {
    #[inline(always)]
    fn value(self, at: usize) -> f32 {
        self[at]
    }

    #[inline(always)]
    unsafe fn vector<S: Simd>(self, _: S, at: usize, ahead: Option<usize>) -> S::f32s {
        if let Some(ahead) = ahead {
            prefetch(self.as_ptr().wrapping_add(at + ahead));
        }
        // SAFETY: the caller's promise.
        unsafe { self.as_ptr().add(at).cast::<S::f32s>().read_unaligned() }
    }
}

impl<'a> Rows for &'a Int8Matrix {
    /// The integers, and their groups' scales.
    type Row = (&'a [i8], &'a [f32]);

    #[inline(always)]
    fn start_of(self, row: usize, length: usize) -> Self::Row {
        let scales = &self.scales[row * self.columns.div_ceil(GROUP)..][..length.div_ceil(GROUP)];
        (&self.integers[row * self.columns..][..length], scales)
    }

    #[inline(always)]
    fn stride(self) -> usize {
        self.columns
    }
}

impl Row for (&[i8], &[f32]) {
    #[inline(always)]
    fn value(self, at: usize) -> f32 {
        f32::from(self.0[at]) * self.1[at / GROUP]
    }

    #[inline(always)]
    unsafe fn vector<S: Simd>(self, simd: S, at: usize, ahead: Option<usize>) -> S::f32s {
        if let Some(ahead) = ahead {
            prefetch(self.0.as_ptr().wrapping_add(at + ahead));
        }
        let mut vector = [simd.splat_f32s(0.0)];
        let lanes: &mut [f32] = bytemuck::cast_slice_mut(&mut vector);
        // SAFETY: the caller's promise, and `start_of` gave every group of the row a scale.
        unsafe {
            let integers = self.0.as_ptr().add(at);
            for (lane, value) in lanes.iter_mut().enumerate() {
                *value = f32::from(*integers.add(lane));
            }
            simd.mul_f32s(vector[0], simd.splat_f32s(*self.1.as_ptr().add(at / GROUP)))
        }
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
        let left: [&[f32]; R] = std::array::from_fn(|r| self.left.row(row + r));
        let right: [T::Row; C] =
            std::array::from_fn(|c| self.right.start_of(self.first + column + c, depth));
        let (ahead, mut at) = (ROWS_AHEAD * self.right.stride(), 0);
        let mut sums = [[simd.splat_f32s(0.0); C]; R];
        while at + S::F32_LANES <= depth {
            let mut lines = [simd.splat_f32s(0.0); C];
            for c in 0..C {
                // SAFETY: the row is `depth` long, and `at` steps by whole vectors.
                lines[c] = unsafe { right[c].vector(simd, at, Some(ahead)) };
            }
            for r in 0..R {
                // SAFETY: as above.
                let line = unsafe { left[r].vector(simd, at, None) };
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
                    totals[r][c] += left[r][at] * right[c].value(at);
                }
            }
        }
        for r in 0..R {
            let cells = &mut self.output.row(row + r)[column..column + C];
            for c in 0..C {
                cells[c] += totals[r][c];
            }
        }
        R
    }
}
