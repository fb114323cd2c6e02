//! The threaded, cache-blocked matrix product.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ops::Range;

use rayon::prelude::*;

use super::bf16::{self, Format, Narrowed};
use super::buffer::{Buffer, Scratch};
use super::math::add_scaled;
use super::matrix::{Matrix, MatrixMut, Unwritten, blocks};
use super::simd::{prefetch, transpose, vectorised};
use super::tile::{Cells, Store, TILE_ROWS, multiply, multiply_into, tile_columns};

/// A packed block of the right operand, `DEPTH × WIDTH`, stays in a core's second-level cache
/// while the whole left operand streams past it.
const DEPTH: usize = 256;
const WIDTH: usize = 384;
/// Rows of the left operand that meet every panel of that block before the next ones are read.
const GROUP: usize = 8 * TILE_ROWS;
/// Below this many multiplications, waking a thread costs more than it saves.
pub const WORTH_THREADS: usize = 1 << 17;

thread_local! {
    static PACKED: RefCell<(Scratch, Scratch)> = RefCell::default();
}

/// `left · right`, plus `bias` in every row. Either operand may be a transposed view.
pub fn product(
    left: Matrix<'_>,
    right: Matrix<'_>,
    bias: Option<&[f32]>,
    format: Format,
) -> Buffer {
    if format == Format::F32 {
        return product_of(left, right, bias, Cells::F32);
    }
    let [left, right] = [left, right.transposed()].map(Narrowed::of);
    product_of(
        left.matrix(),
        right.matrix().transposed(),
        bias,
        bf16::cells(),
    )
}

fn product_of(left: Matrix<'_>, right: Matrix<'_>, bias: Option<&[f32]>, cells: Cells) -> Buffer {
    let ((rows, depth), columns) = (left.shape(), right.shape().1);
    assert!(depth > 0);
    // Not zeroed: a pass over every gradient and activation is a thirtieth of a training step.
    let mut values = Vec::with_capacity(rows * columns);
    let output = Unwritten::new(&mut values.spare_capacity_mut()[..rows * columns], columns);
    fill(output, left, right, bias, cells);
    // SAFETY: `fill` has written every cell.
    unsafe { values.set_len(rows * columns) };
    Buffer::new(values, [rows, columns])
}

/// Writes every cell: the shares cover the matrix, and the depth is not 0.
fn fill(
    mut output: Unwritten<'_>,
    left: Matrix<'_>,
    right: Matrix<'_>,
    bias: Option<&[f32]>,
    cells: Cells,
) {
    let ((rows, depth), columns) = (left.shape(), right.shape().1);
    let threads = match rows * depth * columns {
        ..WORTH_THREADS => 1,
        _ => rayon::current_num_threads(),
    };
    // Columns are shared out first, because threads that split rows each pack the same block.
    let mut strips = columns.div_ceil(WIDTH);
    if strips >= threads {
        strips = strips.next_multiple_of(threads);
    }
    let width = columns.div_ceil(strips).next_multiple_of(tile_columns());
    let height = (rows.div_ceil(threads.div_ceil(strips))).next_multiple_of(TILE_ROWS);
    let mut shares = Vec::new();
    for strip in blocks(0..columns, width) {
        let mut rest = output.take_columns(strip.len());
        for band in blocks(0..rows, height) {
            shares.push((
                rest.take_rows(band.len()),
                left.rows(band),
                right.columns(strip.clone()),
                bias.map(|bias| &bias[strip.clone()]),
            ));
        }
    }
    shares
        .into_par_iter()
        .for_each(|(output, left, right, bias)| {
            PACKED.with_borrow_mut(|scratch| fill_share(output, left, right, bias, cells, scratch));
        });
}

fn fill_share(
    mut output: Unwritten<'_>,
    left: Matrix<'_>,
    right: Matrix<'_>,
    bias: Option<&[f32]>,
    cells: Cells,
    (left_scratch, right_scratch): &mut (Scratch, Scratch),
) {
    let ((rows, depth), columns) = (left.shape(), right.shape().1);
    let panels = blocks(0..columns, tile_columns());
    for slab in blocks(0..depth, depth.div_ceil(depth.div_ceil(DEPTH))) {
        let deep = slab.len();
        let packed = right_scratch.take(deep * columns);
        pack_panels(packed, right.rows(slab.clone()));
        for group in blocks(0..rows, GROUP) {
            let mut left = left.rows(group.clone()).columns(slab.clone());
            if !left.has_contiguous_rows() {
                // Read in place, every step of the depth would land in the same cache sets.
                let copy = left_scratch.take(deep * group.len());
                copy_rows(copy, left.transposed());
                left = Matrix::new(copy, group.len()).transposed();
            }
            let (mut band, rows) = (output.block(group.clone(), 0..columns), 0..group.len());
            let right = |panel: &Range<usize>| {
                Matrix::new(&packed[panel.start * deep..panel.end * deep], panel.len())
            };
            if slab.start == 0 {
                for panel in panels.clone() {
                    multiply_into(
                        band.block(rows.clone(), panel.clone()),
                        left,
                        right(&panel),
                        cells,
                    );
                }
            }
            // SAFETY: the first slab's panels have covered these rows.
            let mut band = unsafe { band.assume_written() };
            if slab.start > 0 {
                for panel in panels.clone() {
                    multiply(
                        band.block(rows.clone(), panel.clone()),
                        left,
                        right(&panel),
                        Store::Add,
                        cells,
                    );
                }
            } else if let Some(bias) = bias {
                vectorised!(for row in rows {
                    add_scaled(band.row(row), 1.0, bias);
                });
            }
        }
    }
}

/// Lays `source` out as consecutive row-major panels, each one tile wide.
fn pack_panels(packed: &mut [f32], source: Matrix<'_>) {
    let (depth, columns) = source.shape();
    for panel in blocks(0..columns, tile_columns()) {
        let target = &mut packed[panel.start * depth..panel.end * depth];
        let source = source.columns(panel.clone());
        if source.has_contiguous_rows() {
            copy_rows(target, source);
        } else {
            transpose(MatrixMut::new(target, panel.len()), source.transposed());
        }
    }
}

fn copy_rows(target: &mut [f32], source: Matrix<'_>) {
    const ROWS_AHEAD: usize = 16;
    let ahead = ROWS_AHEAD * source.strides().0;
    vectorised!({
        for (index, target) in target.chunks_exact_mut(source.shape().1).enumerate() {
            let (lines, rest) = source.row(index).as_chunks::<16>();
            let (target_lines, target_rest) = target.as_chunks_mut::<16>();
            for (target, line) in target_lines.iter_mut().zip(lines) {
                prefetch(line.as_ptr().wrapping_add(ahead));
                *target = *line;
            }
            if !rest.is_empty() {
                target_rest.copy_from_slice(rest);
            }
        }
    });
}
