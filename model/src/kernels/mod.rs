//! The operations that a network spends its time in, behind one trait.
//!
//! Every tensor is `[tokens, features]`. The sequences of a batch lie end to end, so no
//! operation ever sees padding.

pub(crate) mod cpu;
mod dropout;
#[cfg(any(test, feature = "cuda", feature = "wgpu"))]
mod gpu;
mod half;
mod int8;
pub mod plain;
mod plan;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use burn::backend::{Autodiff, NdArray};
use burn::prelude::{Backend, Tensor};

pub use dropout::{Dropout, Noise};
pub use half::Half;
pub use int8::Int8Matrix;
pub(crate) use plan::score_scale;
pub use plan::{AttentionPlan, Pattern, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    Gelu,
    Relu,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormKind {
    pub epsilon: f32,
    /// Whether the mean is taken off first. T5 only scales.
    pub centres: bool,
}

impl NormKind {
    pub const USUAL: Self = Self {
        epsilon: 1e-5,
        centres: true,
    };
}

/// A linear layer's parameters.
pub struct Dense<B: Backend> {
    /// `[outputs, inputs]`.
    pub weight: Tensor<B, 2>,
    pub bias: Tensor<B, 1>,
    /// The same values as `weight`, if they have been rounded.
    pub int8: Option<Arc<Int8Matrix>>,
    /// The format of the product, if it is not `f32`.
    pub half: Option<Half>,
}

/// What the cross-entropy is taken against.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub ids: &'a [u32],
    /// The share of each target's probability that is spread evenly over the vocabulary.
    pub smoothing: f32,
}

/// The best of one row of logits.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// The log-sum-exp of the whole row, banned tokens too: `transformers` does not renormalise.
    pub normaliser: f32,
    /// Logits with their tokens, best first.
    pub best: Vec<(f32, u32)>,
}

/// A layer norm's parameters.
pub struct Norm<B: Backend> {
    pub gain: Tensor<B, 1>,
    pub bias: Tensor<B, 1>,
    pub kind: NormKind,
}

/// Projected queries, keys and values, with the heads side by side in each row.
pub struct Qkv<B: Backend> {
    pub queries: Tensor<B, 2>,
    pub keys: Tensor<B, 2>,
    pub values: Tensor<B, 2>,
    /// `[heads, 2 × reach + 1]`: added to the score of a key that lies from `reach` before its
    /// query to `reach` after it. A further key gets the last entry. Not for `Pattern::Band`.
    pub bias: Option<Tensor<B, 2>>,
}

/// The column of a bias with `columns` columns for a key that lies `offset` after its query.
fn bias_column(offset: isize, columns: usize) -> usize {
    let reach = (columns / 2) as isize;
    (offset.clamp(-reach, reach) + reach) as usize
}

/// What the queries of a decoding step see of the cache.
#[derive(Clone, Copy)]
pub struct Ancestry<'a> {
    pub heads: usize,
    /// Multiplies the scores before the softmax.
    pub scale: f32,
    /// Each query's cache rows, all of one length, with its own last.
    pub rows: &'a [Vec<u32>],
}

/// AdamW's running averages for one flattened parameter.
#[derive(Clone, Debug)]
pub struct Moments<B: Backend> {
    pub first: Tensor<B, 1>,
    pub second: Tensor<B, 1>,
}

/// The scalars of one AdamW update.
#[derive(Clone, Copy, Debug)]
pub struct AdamWStep {
    /// Multiplies the gradient first, which saves clipping a pass of its own.
    pub gradient_scale: f32,
    /// Multiplies the parameter: `1 - learning rate × weight decay`.
    pub shrink: f32,
    pub beta1: f32,
    pub beta2: f32,
    pub epsilon: f32,
    /// The learning rate over the first moment's bias correction.
    pub step_size: f32,
    /// One over the root of the second moment's bias correction.
    pub second_scale: f32,
}

/// A backend that can run the networks. Each default body is the plain tensor twin that the
/// tuned CPU kernel is tested against, so an empty `impl` is a complete port.
pub trait Kernels: Backend {
    /// Runs a long series of operations on the thread that suits the backend.
    fn hosting<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        work()
    }

    /// The rows of `table` that `ids` name.
    fn lookup(table: Tensor<Self, 2>, ids: &[u32]) -> Tensor<Self, 2> {
        plain::lookup(table, ids)
    }

    /// `input · weightᵀ + bias`.
    fn project(input: Tensor<Self, 2>, layer: Dense<Self>) -> Tensor<Self, 2> {
        plain::project(input, layer)
    }

    /// `project(dropout(activation(input)))`, as one operation so that the activation is not stored.
    fn activate_project(
        input: Tensor<Self, 2>,
        activation: Activation,
        dropout: Dropout,
        layer: Dense<Self>,
    ) -> Tensor<Self, 2> {
        plain::activate_project(input, activation, dropout, layer)
    }

    fn norm(input: Tensor<Self, 2>, norm: Norm<Self>) -> Tensor<Self, 2> {
        plain::norm(input, norm)
    }

    /// `layer_norm(dropout(input) + residual)`.
    fn add_norm(
        input: Tensor<Self, 2>,
        dropout: Dropout,
        residual: Tensor<Self, 2>,
        norm: Norm<Self>,
    ) -> Tensor<Self, 2> {
        plain::add_norm(input, dropout, residual, norm)
    }

    fn dropout(input: Tensor<Self, 2>, dropout: Dropout) -> Tensor<Self, 2> {
        plain::dropout(input, dropout)
    }

    /// Multi-head attention within each span of `plan`.
    fn attend(input: Qkv<Self>, plan: &Arc<AttentionPlan>) -> Tensor<Self, 2> {
        plain::attend(input, plan)
    }

    /// The cross-entropy of `project(input)` against `targets`, one value a token.
    fn cross_entropy(
        input: Tensor<Self, 2>,
        layer: Dense<Self>,
        targets: Targets<'_>,
    ) -> Tensor<Self, 1> {
        plain::cross_entropy(input, layer, targets)
    }

    /// Overwrites the rows of `cache` from `first` on. Has no gradient.
    fn write_rows(cache: Tensor<Self, 2>, first: usize, rows: Tensor<Self, 2>) -> Tensor<Self, 2> {
        plain::write_rows(cache, first, rows)
    }

    /// Attention of each query over its own rows of the cache. Has no gradient.
    fn attend_rows(input: Qkv<Self>, seen: Ancestry<'_>) -> Tensor<Self, 2> {
        plain::attend_rows(input, seen)
    }

    /// The `count` best of each row, leaving out its `banned` columns.
    fn rank(logits: Tensor<Self, 2>, banned: &[Vec<u32>], count: usize) -> Vec<Ranking> {
        plain::rank(logits, banned, count)
    }

    /// The sum of squares, as one element. Has no gradient.
    fn squared_norm(input: Tensor<Self, 1>) -> Tensor<Self, 1> {
        plain::squared_norm(input)
    }

    /// One update, equal to PyTorch's AdamW. Has no gradient.
    fn adamw(
        parameter: Tensor<Self, 1>,
        gradient: Tensor<Self, 1>,
        moments: Moments<Self>,
        step: AdamWStep,
    ) -> (Tensor<Self, 1>, Moments<Self>) {
        plain::adamw(parameter, gradient, moments, step)
    }
}

impl Kernels for NdArray {}
impl Kernels for Autodiff<NdArray> {}
