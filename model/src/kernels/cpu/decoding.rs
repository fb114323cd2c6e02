//! Attention for the few queries of a decoding step, straight from the caches.

use rayon::prelude::*;

use super::buffer::Buffer;
use super::math::{add_scaled, exp, maximum, sum};
use super::matrix::{Matrix, MatrixMut, blocks};
use super::simd::{arch, prefetch, vectorised};
use super::skinny::add_dots;
use super::tile::{Cells, Store, multiply};
use crate::kernels::{Ancestry, AttentionPlan, Pattern, bias_column};

const MOST_QUERIES: usize = 16;
/// Keys in one thread's share. Shares are cut by keys, so that each reads memory in order.
const SHARE: usize = 128;
/// Keys that all heads work through before the next ones: they fit the first-level cache.
const RUN: usize = 8;

pub fn suits(plan: &AttentionPlan) -> bool {
    matches!(plan.pattern, Pattern::Full)
        && plan.dropout.is_off()
        && plan.spans.iter().all(|span| span.queries <= MOST_QUERIES)
}

/// Cross-attention: the beams of a source read its keys and values once, together.
pub fn attend_spans([queries, keys, values]: [Buffer; 3], plan: &AttentionPlan) -> Buffer {
    let mut output = queries.zeros_like();
    let width = queries.width();
    let output_values = output.values_mut();
    for (_, query_rows, key_rows) in plan.located().filter(|(span, ..)| span.queries > 0) {
        let output = &mut output_values[query_rows.start * width..query_rows.end * width];
        let queries = queries.matrix().rows(query_rows);
        let shares: Vec<_> = blocks(key_rows, SHARE).collect();
        let parts: Vec<_> = (shares.into_par_iter())
            .map(|rows| {
                let (keys, values) = (keys.matrix().rows(rows.clone()), values.matrix().rows(rows));
                Part::new(queries, keys, values, plan.heads, plan.scale)
            })
            .collect();
        merge(output, &parts);
    }
    output
}

/// Self-attention: each beam reads the rows that its ancestors wrote.
pub fn attend_rows(
    [queries, keys, values]: [Buffer; 3],
    bias: Option<Buffer>,
    Ancestry { heads, scale, rows }: Ancestry<'_>,
) -> Buffer {
    let mut output = queries.zeros_like();
    let width = queries.width();
    let outputs = output.values_mut().par_chunks_mut(width);
    (outputs, queries.values().par_chunks(width), rows)
        .into_par_iter()
        .for_each(|(output, query, rows)| {
            let caches = [keys.matrix(), values.matrix()];
            arch().dispatch(Listed {
                output,
                query,
                caches,
                bias: bias.as_ref().map(Buffer::matrix),
                rows,
                heads,
                scale,
            });
        });
    output
}

struct Listed<'a> {
    output: &'a mut [f32],
    query: &'a [f32],
    caches: [Matrix<'a>; 2],
    bias: Option<Matrix<'a>>,
    rows: &'a [u32],
    heads: usize,
    scale: f32,
}

impl pulp::WithSimd for Listed<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let [keys, values] = self.caches;
        let (count, head_width) = (self.rows.len(), self.query.len() / self.heads);
        let mut weights = vec![0.0; self.heads * count];
        for (column, &row) in self.rows.iter().enumerate() {
            let pairs = (self.query.chunks_exact(head_width))
                .zip(keys.row(row as usize).chunks_exact(head_width));
            for (head, (query, key)) in pairs.enumerate() {
                let ((query, query_rest), (key, key_rest)) =
                    (S::as_simd_f32s(query), S::as_simd_f32s(key));
                let mut lanes = simd.splat_f32s(0.0);
                for (&query, &key) in query.iter().zip(key) {
                    lanes = simd.mul_add_e_f32s(query, key, lanes);
                }
                let rest: f32 = query_rest.iter().zip(key_rest).map(|(a, b)| a * b).sum();
                weights[head * count + column] = simd.reduce_sum_f32s(lanes) + rest;
            }
        }
        let mut totals = Vec::with_capacity(self.heads);
        for (head, scores) in weights.chunks_mut(count).enumerate() {
            if let Some(bias) = self.bias.map(|it| it.row(head)) {
                for (score, offset) in scores.iter_mut().zip(1 - count as isize..) {
                    *score += bias[bias_column(offset, bias.len())] / self.scale;
                }
            }
            totals.push(exponentiate(scores, self.scale).1);
        }
        for (column, &row) in self.rows.iter().enumerate() {
            let pairs = (self.output.chunks_exact_mut(head_width))
                .zip(values.row(row as usize).chunks_exact(head_width));
            for (head, (output, value)) in pairs.enumerate() {
                let weight = weights[head * count + column] / totals[head];
                let ((output, output_rest), (value, value_rest)) =
                    (S::as_mut_simd_f32s(output), S::as_simd_f32s(value));
                for (output, &value) in output.iter_mut().zip(value) {
                    *output = simd.mul_add_e_f32s(simd.splat_f32s(weight), value, *output);
                }
                for (output, value) in output_rest.iter_mut().zip(value_rest) {
                    *output += weight * value;
                }
            }
        }
    }
}

/// Turns raw scores into unnormalised weights, and returns the largest score and the weights' sum.
#[inline(always)]
fn exponentiate(scores: &mut [f32], scale: f32) -> (f32, f32) {
    let most = maximum(scores) * scale;
    for score in scores.iter_mut() {
        *score = exp(score.mul_add(scale, -most));
    }
    (most, sum(scores, |weight| weight))
}

/// Attention over some of the keys, not yet normalised.
struct Part {
    /// `[queries, width]`.
    mixed: Vec<f32>,
    /// What `exponentiate` returned, as `[heads, queries]`.
    softmaxes: Vec<(f32, f32)>,
    heads: usize,
}

impl Part {
    fn new(
        queries: Matrix<'_>,
        keys: Matrix<'_>,
        values: Matrix<'_>,
        heads: usize,
        scale: f32,
    ) -> Self {
        let ((count, width), length) = (queries.shape(), keys.shape().0);
        let head_columns = blocks(0..width, width / heads).enumerate();
        let mut weights = vec![0.0; heads * count * length];
        let mut scores = MatrixMut::new(&mut weights, length);
        for run in blocks(0..length, RUN) {
            for (head, columns) in head_columns.clone() {
                add_dots(
                    scores.block(head * count..(head + 1) * count, run.clone()),
                    queries.columns(columns.clone()),
                    keys.columns(columns.clone()),
                    run.start,
                );
                // The values arrive while the scores are computed.
                for row in run.clone() {
                    for line in values.row(row)[columns.clone()].chunks(16) {
                        prefetch(line.as_ptr());
                    }
                }
            }
        }
        let mut softmaxes = Vec::with_capacity(heads * count);
        vectorised!(for scores in weights.chunks_mut(length) {
            softmaxes.push(exponentiate(scores, scale));
        });
        let weights = Matrix::new(&weights, length);
        let mut mixed = vec![0.0; count * width];
        let mut output = MatrixMut::new(&mut mixed, width);
        for run in blocks(0..length, RUN) {
            for (head, columns) in head_columns.clone() {
                multiply(
                    output.block(0..count, columns.clone()),
                    (weights.rows(head * count..(head + 1) * count)).columns(run.clone()),
                    values.rows(run.clone()).columns(columns),
                    Store::Add,
                    Cells::F32,
                );
            }
        }
        Self {
            mixed,
            softmaxes,
            heads,
        }
    }
}

fn merge(output: &mut [f32], parts: &[Part]) {
    let (heads, softmaxes) = (parts[0].heads, parts[0].softmaxes.len());
    let (count, head_width) = (softmaxes / heads, output.len() / softmaxes);
    vectorised!(
        for (cell, output) in output.chunks_mut(head_width).enumerate() {
            let softmax = cell % heads * count + cell / heads;
            let most =
                (parts.iter()).fold(f32::MIN, |most, part| most.max(part.softmaxes[softmax].0));
            let mut total = 0.0;
            for part in parts {
                let (part_most, part_total) = part.softmaxes[softmax];
                let factor = exp(part_most - most);
                total += factor * part_total;
                add_scaled(output, factor, &part.mixed[cell * head_width..]);
            }
            output.iter_mut().for_each(|value| *value /= total);
        }
    );
}
