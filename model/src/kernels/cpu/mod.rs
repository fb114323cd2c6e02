//! The tuned kernels of the flex backend: fused, threaded, and vectorised for the processor
//! found at run time. No result depends on the number of threads.
//!
//! Products are in `f32` or bfloat16. One in fp16 takes the plain twin, as it does on a GPU.

mod attention;
mod bf16;
mod buffer;
mod decoding;
mod graph;
mod linear;
mod loss;
pub(crate) mod math;
mod matrix;
mod norm;
mod optimizer;
#[cfg(target_arch = "x86_64")]
mod pairs;
mod product;
pub(crate) mod ranking;
mod rows;
pub(crate) mod simd;
mod skinny;
mod tile;

use std::sync::Arc;

use burn::prelude::Tensor;

use super::{
    Activation, AdamWStep, Ancestry, AttentionPlan, Dense, Dropout, Kernels, Moments, Norm, Qkv,
    Ranking, Targets, plain,
};
use bf16::Format;
use graph::{OnFlex, primitive};

impl<B: OnFlex> Kernels for B {
    /// A step is hundreds of short parallel calls. From inside the pool they start at once; from
    /// outside, each would put this thread to sleep and wake another.
    fn hosting<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        rayon::scope(|_| work())
    }

    fn lookup(table: Tensor<B, 2>, ids: &[u32]) -> Tensor<B, 2> {
        B::apply([primitive(table)], |[table]| rows::lookup(table, ids))
    }

    fn project(input: Tensor<B, 2>, layer: Dense<B>) -> Tensor<B, 2> {
        let Some(format) = Format::of(layer.half) else {
            return plain::project(input, layer);
        };
        let int8 = layer.int8.clone();
        B::apply(with_layer(input, layer), |inputs| {
            linear::linear(inputs, int8.as_deref(), format)
        })
    }

    fn activate_project(
        input: Tensor<B, 2>,
        activation: Activation,
        dropout: Dropout,
        layer: Dense<B>,
    ) -> Tensor<B, 2> {
        let Some(format) = Format::of(layer.half) else {
            return plain::activate_project(input, activation, dropout, layer);
        };
        let int8 = layer.int8.clone();
        B::apply(with_layer(input, layer), |inputs| {
            linear::activated_linear(inputs, activation, dropout, int8.as_deref(), format)
        })
    }

    fn norm(input: Tensor<B, 2>, norm: Norm<B>) -> Tensor<B, 2> {
        let [gain, bias] = [norm.gain, norm.bias].map(primitive);
        B::apply([primitive(input), gain, bias], |inputs| {
            norm::norm(inputs, norm.kind)
        })
    }

    fn add_norm(
        input: Tensor<B, 2>,
        dropout: Dropout,
        residual: Tensor<B, 2>,
        norm: Norm<B>,
    ) -> Tensor<B, 2> {
        let [gain, bias] = [norm.gain, norm.bias].map(primitive);
        B::apply(
            [primitive(input), primitive(residual), gain, bias],
            |inputs| norm::add_norm(inputs, dropout, norm.kind),
        )
    }

    fn dropout(input: Tensor<B, 2>, dropout: Dropout) -> Tensor<B, 2> {
        if dropout.is_off() {
            return input;
        }
        B::apply([primitive(input)], |[input]| norm::dropout(input, dropout))
    }

    fn attend(input: Qkv<B>, plan: &Arc<AttentionPlan>) -> Tensor<B, 2> {
        if Format::of(plan.half).is_none() {
            return plain::attend(input, plan);
        }
        let inputs = [input.queries, input.keys, input.values];
        if let Some(bias) = input.bias {
            let [queries, keys, values] = inputs;
            return B::apply([queries, keys, values, bias].map(primitive), |inputs| {
                attention::biased_attention(inputs, Arc::clone(plan))
            });
        }
        if !B::TRACKS_GRADIENTS && decoding::suits(plan) {
            return B::wrap(decoding::attend_spans(inputs.map(B::unwrap), plan));
        }
        B::apply(inputs.map(primitive), |inputs| {
            attention::attention(inputs, Arc::clone(plan))
        })
    }

    fn cross_entropy(input: Tensor<B, 2>, layer: Dense<B>, targets: Targets<'_>) -> Tensor<B, 1> {
        let Some(format) = Format::of(layer.half) else {
            return plain::cross_entropy(input, layer, targets);
        };
        B::apply(with_layer(input, layer), |inputs| {
            loss::cross_entropy(inputs, targets, format)
        })
    }

    fn write_rows(cache: Tensor<B, 2>, first: usize, rows: Tensor<B, 2>) -> Tensor<B, 2> {
        B::wrap(rows::write_rows(B::unwrap(cache), first, &B::unwrap(rows)))
    }

    fn attend_rows(input: Qkv<B>, seen: Ancestry<'_>) -> Tensor<B, 2> {
        let inputs = [input.queries, input.keys, input.values].map(B::unwrap);
        B::wrap(decoding::attend_rows(
            inputs,
            input.bias.map(B::unwrap),
            seen,
        ))
    }

    fn rank(logits: Tensor<B, 2>, banned: &[Vec<u32>], count: usize) -> Vec<Ranking> {
        ranking::rank(B::unwrap(logits).values_mut(), banned, count)
    }

    fn squared_norm(input: Tensor<B, 1>) -> Tensor<B, 1> {
        B::wrap(optimizer::squared_norm(&B::unwrap(input)))
    }

    fn adamw(
        parameter: Tensor<B, 1>,
        gradient: Tensor<B, 1>,
        moments: Moments<B>,
        step: AdamWStep,
    ) -> (Tensor<B, 1>, Moments<B>) {
        let inputs = [parameter, gradient, moments.first, moments.second].map(B::unwrap);
        let [updated, first, second] = optimizer::adamw(inputs, step).map(B::wrap);
        (updated, Moments { first, second })
    }
}

fn with_layer<B: OnFlex>(input: Tensor<B, 2>, layer: Dense<B>) -> [B::FloatTensorPrimitive; 3] {
    [
        primitive(input),
        primitive(layer.weight),
        primitive(layer.bias),
    ]
}
