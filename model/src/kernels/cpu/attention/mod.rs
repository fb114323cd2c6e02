//! Tiled attention that stores no scores, for the band, the causal mask and cross-attention.
//!
//! Scores are held transposed, `[keys, queries]`, for one block of queries. Each query then has
//! a vector lane to itself, so the softmax needs no sums across lanes, and the weights are already
//! laid out as the right operand of the next product. The backward pass recomputes them from each
//! query's log-normaliser.

mod backward;
mod bias;
mod forward;
mod head;
mod strand;

use std::sync::Arc;

use rayon::prelude::*;

use self::head::Head;
use super::buffer::Buffer;
use super::graph::Differentiable;
use super::math::add_scaled;
use super::matrix::{Matrix, MatrixMut, blocks};
use crate::kernels::{AttentionPlan, Span};

pub fn attention(inputs: [Buffer; 3], plan: Arc<AttentionPlan>) -> Differentiable<3> {
    let pass = Pass::forward(inputs, None, plan);
    Differentiable::new(pass.output.clone(), move |gradient, _| {
        pass.backward(&gradient).0.map(Some)
    })
}

pub fn biased_attention(
    [queries, keys, values, bias]: [Buffer; 4],
    plan: Arc<AttentionPlan>,
) -> Differentiable<4> {
    let mut bias_slopes = bias.zeros_like();
    let pass = Pass::forward([queries, keys, values], Some(bias), plan);
    Differentiable::new(pass.output.clone(), move |gradient, _| {
        let ([queries, keys, values], by_head) = pass.backward(&gradient);
        for (unit, slopes) in by_head.iter().enumerate() {
            let mut sums = bias_slopes.matrix_mut();
            add_scaled(sums.row(unit % pass.plan.heads), 1.0, slopes);
        }
        [queries, keys, values, bias_slopes].map(Some)
    })
}

/// What the backward pass needs of the forward one.
struct Pass {
    inputs: [Buffer; 3],
    bias: Option<Buffer>,
    plan: Arc<AttentionPlan>,
    output: Buffer,
    normalisers: Vec<Vec<f32>>,
}

impl Pass {
    fn forward(inputs: [Buffer; 3], bias: Option<Buffer>, plan: Arc<AttentionPlan>) -> Self {
        let mut output = inputs[0].zeros_like();
        let outputs = split_mut(&mut output, &plan, |span| span.queries);
        let normalisers = (heads(&inputs, bias.as_ref(), &plan), outputs)
            .into_par_iter()
            .with_max_len(1)
            .map(|(head, output)| forward::run(&head, output))
            .collect();
        Self {
            inputs,
            bias,
            plan,
            output,
            normalisers,
        }
    }

    /// The slopes of the inputs, and of the bias as each head of each span sees it.
    fn backward(&self, gradient: &Buffer) -> ([Buffer; 3], Vec<Vec<f32>>) {
        let plan = &*self.plan;
        let mut slopes = self.inputs.each_ref().map(Buffer::zeros_like);
        let [queries, keys, values] = &mut slopes;
        let bias_slopes = (
            heads(&self.inputs, self.bias.as_ref(), plan),
            split(&self.output, plan, |span| span.queries),
            split(gradient, plan, |span| span.queries),
            &self.normalisers,
            split_mut(queries, plan, |span| span.queries),
            split_mut(keys, plan, |span| span.keys),
            split_mut(values, plan, |span| span.keys),
        )
            .into_par_iter()
            .with_max_len(1)
            .map(
                |(head, output, gradient, normalisers, queries, keys, values)| {
                    backward::run(
                        &head,
                        output,
                        gradient,
                        normalisers,
                        [queries, keys, values],
                    )
                },
            )
            .collect();
        (slopes, bias_slopes)
    }
}

fn heads<'a>(
    [queries, keys, values]: &'a [Buffer; 3],
    bias: Option<&'a Buffer>,
    plan: &'a AttentionPlan,
) -> Vec<Head<'a>> {
    let queries = split(queries, plan, |span| span.queries);
    let [keys, values] = [keys, values].map(|buffer| split(buffer, plan, |span| span.keys));
    (0..queries.len())
        .map(|unit| Head {
            plan,
            span: &plan.spans[unit / plan.heads],
            index: unit % plan.heads,
            queries: queries[unit],
            keys: keys[unit],
            values: values[unit],
            bias: bias.map(|it| it.matrix().row(unit % plan.heads)),
            dropout: plan.dropout.fork(unit / plan.heads),
        })
        .collect()
}

/// One view for each head of each span, in that order.
fn split<'a>(
    buffer: &'a Buffer,
    plan: &AttentionPlan,
    rows: fn(&Span) -> usize,
) -> Vec<Matrix<'a>> {
    let (mut views, mut first) = (Vec::new(), 0);
    for span in &plan.spans {
        let matrix = buffer.matrix().rows(first..first + rows(span));
        let heads = blocks(0..buffer.width(), buffer.width() / plan.heads);
        views.extend(heads.map(|columns| matrix.columns(columns)));
        first += rows(span);
    }
    views
}

fn split_mut<'a>(
    buffer: &'a mut Buffer,
    plan: &AttentionPlan,
    rows: fn(&Span) -> usize,
) -> Vec<MatrixMut<'a>> {
    let head_width = buffer.width() / plan.heads;
    let (mut views, mut rest) = (Vec::new(), buffer.matrix_mut());
    for span in &plan.spans {
        let mut matrix = rest.take_rows(rows(span));
        views.extend((0..plan.heads).map(|_| matrix.take_columns(head_width)));
    }
    views
}
