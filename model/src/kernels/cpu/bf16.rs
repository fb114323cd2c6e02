//! Products of bfloat16 operands, summed in `f32`.
//!
//! AVX512-BF16 multiplies and adds two values a lane at once. Its operands are ordinary matrices
//! of half the depth, in which each 32-bit cell holds two neighbours along the depth, so packing,
//! transposing and tiling serve them unchanged. Other processors multiply the rounded values in `f32`.

use rayon::prelude::*;

use super::buffer::{Buffer, Scratch, chunk_rows};
use super::matrix::{Matrix, MatrixMut};
use super::simd::{has_bf16, vectorised};
use super::tile::{Cells, Store, multiply};
use crate::kernels::Half;

/// The format that a product's operands are rounded to.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    F32,
    Bf16,
}

impl Format {
    /// None for fp16, which has no tuned kernels.
    pub fn of(half: Option<Half>) -> Option<Self> {
        match half {
            None => Some(Self::F32),
            Some(Half::Bf16) => Some(Self::Bf16),
            Some(Half::F16) => None,
        }
    }
}

/// What the cells of a narrowed operand hold on this processor.
pub fn cells() -> Cells {
    if has_bf16() { Cells::Pairs } else { Cells::F32 }
}

/// A whole operand, rounded. It keeps its source's order in memory.
pub struct Narrowed {
    values: Buffer,
    is_transposed: bool,
}

impl Narrowed {
    /// `source` is `[any, depth]`.
    pub fn of(source: Matrix<'_>) -> Self {
        let is_transposed = !source.has_contiguous_rows();
        let (stored, depth) = as_stored(source);
        let (rows, width) = narrowed_shape(stored, depth);
        let mut values = Buffer::zeros(rows, width);
        let (chunk, taken) = (chunk_rows(width), depth.rows_a_row());
        let shares = values.values_mut().par_chunks_mut(chunk * width);
        shares.enumerate().for_each(|(index, target)| {
            let first = index * chunk * taken;
            let end = (first + chunk * taken).min(stored.shape().0);
            narrow(target, stored.rows(first..end), depth);
        });
        Self {
            values,
            is_transposed,
        }
    }

    pub fn matrix(&self) -> Matrix<'_> {
        match self.is_transposed {
            true => self.values.matrix().transposed(),
            false => self.values.matrix(),
        }
    }
}

/// `tile::multiply` in a chosen format, with the room to round its operands.
pub struct TileProduct {
    format: Format,
    scratch: [Scratch; 2],
}

impl TileProduct {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            scratch: Default::default(),
        }
    }

    pub fn multiply(
        &mut self,
        output: MatrixMut<'_>,
        left: Matrix<'_>,
        right: Matrix<'_>,
        store: Store,
    ) {
        if self.format == Format::F32 {
            return multiply(output, left, right, store, Cells::F32);
        }
        let [for_left, for_right] = &mut self.scratch;
        let (stored, depth) = as_stored(left);
        let left = match depth {
            Depth::AlongRows => narrow_into(for_left, stored, depth),
            Depth::AcrossRows => narrow_into(for_left, stored, depth).transposed(),
        };
        let right = narrow_into(for_right, right, Depth::AcrossRows);
        multiply(output, left, right, store, cells());
    }
}

/// Which way the summed dimension runs in a matrix with contiguous rows.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    AlongRows,
    AcrossRows,
}

impl Depth {
    /// How many rows of a source make one narrowed row.
    fn rows_a_row(self) -> usize {
        1 + usize::from(self == Self::AcrossRows && has_bf16())
    }
}

fn as_stored(operand: Matrix<'_>) -> (Matrix<'_>, Depth) {
    match operand.has_contiguous_rows() {
        true => (operand, Depth::AlongRows),
        false => (operand.transposed(), Depth::AcrossRows),
    }
}

fn narrowed_shape(source: Matrix<'_>, depth: Depth) -> (usize, usize) {
    let (rows, columns) = source.shape();
    match (cells(), depth) {
        (Cells::F32, _) => (rows, columns),
        (Cells::Pairs, Depth::AlongRows) => (rows, columns.div_ceil(2)),
        (Cells::Pairs, Depth::AcrossRows) => (rows.div_ceil(2), columns),
    }
}

fn narrow_into<'a>(scratch: &'a mut Scratch, source: Matrix<'_>, depth: Depth) -> Matrix<'a> {
    let (rows, width) = narrowed_shape(source, depth);
    let target = scratch.take(rows * width);
    narrow(target, source, depth);
    Matrix::new(target, width)
}

fn narrow(target: &mut [f32], source: Matrix<'_>, depth: Depth) {
    #[cfg(target_arch = "x86_64")]
    if has_bf16() {
        return match depth {
            Depth::AlongRows => super::pairs::pair_columns(target, source),
            Depth::AcrossRows => super::pairs::pair_rows(target, source),
        };
    }
    let rows = target.chunks_mut(narrowed_shape(source, depth).1);
    vectorised!(for (row, target) in rows.enumerate() {
        for (target, &value) in target.iter_mut().zip(source.row(row)) {
            *target = rounded(value);
        }
    });
}

/// To the nearest bfloat16, and to the even one in a tie.
#[inline(always)]
fn rounded(value: f32) -> f32 {
    let bits = value.to_bits();
    let nearest = f32::from_bits(bits.wrapping_add(0x7FFF + (bits >> 16 & 1)) & 0xFFFF_0000);
    if value.is_nan() { value } else { nearest }
}
