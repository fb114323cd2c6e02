//! Which scores a head computes, and the steps that its two passes share.

use std::ops::Range;

use super::super::bf16::TileProduct;
use super::super::matrix::{Matrix, MatrixMut, blocks};
use super::super::simd::{prefetch, transpose, vectorised};
use super::super::tile::Store;
use super::head::Head;
use crate::kernels::Pattern;

pub const QUERY_BLOCK: usize = 64;
pub const KEY_BLOCK: usize = 192;

/// One value for each query of a block.
pub type Lanes = [f32; QUERY_BLOCK];

pub fn lanes(values: &mut [f32]) -> &mut [Lanes] {
    values.as_chunks_mut().0
}

/// Positions that attend only to each other and to the global keys. A head with dilation `d` has
/// `d` strands, each an undilated band over every `d`-th token; any other head has one.
pub struct Strand<'a> {
    head: &'a Head<'a>,
    /// The span's position of each query.
    pub queries: Vec<usize>,
    /// The span's position of each key: the global ones, then the strand's own.
    pub keys: Vec<usize>,
    /// How far before and after itself a query sees.
    reach: (usize, usize),
}

impl<'a> Strand<'a> {
    pub fn all(head: &'a Head<'a>) -> impl Iterator<Item = Self> {
        let span = head.span;
        let everything = span.queries.max(span.keys);
        let (step, reach) = match &head.plan.pattern {
            Pattern::Full => (1, (everything, everything)),
            Pattern::Causal => (1, (everything, 0)),
            Pattern::Band { reach, dilations } => (dilations[head.index], (*reach, *reach)),
        };
        (0..step.min(span.queries)).map(move |first| Self {
            head,
            queries: (first..span.queries).step_by(step).collect(),
            keys: (span.globals.iter().copied())
                .chain((first..span.keys).step_by(step))
                .collect(),
            reach,
        })
    }

    /// The blocks of `self.keys` of which some query in `queries` sees something.
    pub fn key_blocks(&self, queries: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let globals = self.head.span.globals.len();
        let first = globals + queries.start.saturating_sub(self.reach.0);
        let end = (globals + queries.end + self.reach.1).min(self.keys.len());
        blocks(0..globals, KEY_BLOCK).chain(blocks(first..end, KEY_BLOCK))
    }

    /// Sets the scores that their queries do not see to minus infinity.
    pub fn mask(&self, scores: &mut [Lanes], keys: &Range<usize>, queries: &Range<usize>) {
        let span = self.head.span;
        if keys.start < span.globals.len() {
            return;
        }
        for (scores, key) in scores.iter_mut().zip(keys.clone()) {
            // A global key was already seen in its own block.
            if span.is_global(self.keys[key]) {
                scores.fill(f32::NEG_INFINITY);
                continue;
            }
            let own = key - span.globals.len();
            let lane = |query: usize| query.saturating_sub(queries.start).min(QUERY_BLOCK);
            let first = lane(own.saturating_sub(self.reach.1));
            let end = lane(own + self.reach.0 + 1);
            if first > 0 || end < QUERY_BLOCK {
                scores[..first].fill(f32::NEG_INFINITY);
                scores[end..].fill(f32::NEG_INFINITY);
            }
        }
    }

    /// Applies the plan's dropout to a block of weights, or of their slopes.
    pub fn drop_out(&self, weights: &mut [Lanes], keys: &Range<usize>, queries: &Range<usize>) {
        let Head {
            span,
            index,
            dropout,
            ..
        } = *self.head;
        if dropout.is_off() {
            return;
        }
        let mut first_cells = [0; QUERY_BLOCK];
        for (cell, &query) in first_cells.iter_mut().zip(&self.queries[queries.clone()]) {
            *cell = span.weight_index(index, query, 0) as u32;
        }
        vectorised!(
            for (weights, &key) in weights.iter_mut().zip(&self.keys[keys.clone()]) {
                for lane in 0..QUERY_BLOCK {
                    weights[lane] *=
                        dropout.factor(first_cells[lane].wrapping_add(key as u32) as usize);
                }
            }
        );
    }
}

/// Copies `factor` times the rows at `positions` side by side. In place they lie a model's width
/// apart, and would crowd a few cache sets.
pub fn gather<'a>(
    target: &'a mut [f32],
    source: Matrix<'_>,
    positions: &[usize],
    factor: f32,
) -> &'a mut [f32] {
    const ROWS_AHEAD: usize = 12;
    let width = source.shape().1;
    let target = &mut target[..positions.len() * width];
    let ahead = ROWS_AHEAD * source.strides().0;
    vectorised!(
        for (target, &position) in target.chunks_mut(width).zip(positions) {
            let row = source.row(position);
            for line in row.chunks(16) {
                prefetch(line.as_ptr().wrapping_add(ahead));
            }
            for (target, value) in target.iter_mut().zip(row) {
                *target = value * factor;
            }
        }
    );
    target
}

/// Turns a block's rows into columns, one lane each. Spare lanes are zero.
pub fn to_lanes(target: &mut [f32], rows: Matrix<'_>) {
    let (count, width) = rows.shape();
    if count < QUERY_BLOCK {
        target.fill(0.0);
    }
    let mut target = MatrixMut::new(target, QUERY_BLOCK);
    transpose(target.block(0..width, 0..count), rows);
}

/// `output = left · right` or `output += left · right`, for operands with a lane a query, of
/// which only the first `count` matter.
pub fn multiply_lanes(
    tiles: &mut TileProduct,
    output: &mut [f32],
    left: Matrix<'_>,
    right: &[f32],
    count: usize,
    store: Store,
) {
    let used = 0..count.next_multiple_of(16);
    tiles.multiply(
        MatrixMut::new(output, QUERY_BLOCK).block(0..left.shape().0, used.clone()),
        left,
        Matrix::new(right, QUERY_BLOCK).columns(used),
        store,
    );
}
