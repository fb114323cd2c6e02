//! The kernels in plain tensor operations, which every backend runs and differentiates.

mod attention;
mod ranking;

use burn::prelude::{Backend, Int, Tensor, TensorData};
use burn::tensor::activation::{log_softmax, relu};

use super::half::product_transposed;
use super::{Activation, AdamWStep, Dense, Dropout, Kernels, Moments, Norm, Targets};
pub use attention::{attend, attend_rows};
pub use ranking::rank;

/// A score that no softmax or maximum picks. Finite, since shaders need not handle infinities.
const EXCLUDED: f32 = -1e30;

pub fn indices<B: Backend>(
    ids: impl IntoIterator<Item = usize>,
    device: &B::Device,
) -> Tensor<B, 1, Int> {
    let ids: Vec<i32> = ids.into_iter().map(|id| id as i32).collect();
    Tensor::from_ints(ids.as_slice(), device)
}

pub fn lookup<B: Backend>(table: Tensor<B, 2>, ids: &[u32]) -> Tensor<B, 2> {
    let ids = indices(ids.iter().map(|&id| id as usize), &table.device());
    table.select(0, ids)
}

pub fn project<B: Backend>(input: Tensor<B, 2>, layer: Dense<B>) -> Tensor<B, 2> {
    product_transposed(input, layer.weight, layer.half) + layer.bias.unsqueeze()
}

pub fn activate_project<B: Kernels>(
    input: Tensor<B, 2>,
    activation: Activation,
    mask: Dropout,
    layer: Dense<B>,
) -> Tensor<B, 2> {
    let activated = match activation {
        // Spelt out, because the gradient of burn's own GELU is the tanh approximation's.
        Activation::Gelu => {
            input.clone() * (((input * std::f32::consts::FRAC_1_SQRT_2).erf() + 1.0) * 0.5)
        }
        Activation::Relu => relu(input),
    };
    project(B::dropout(activated, mask), layer)
}

pub fn norm<B: Backend>(mut input: Tensor<B, 2>, norm: Norm<B>) -> Tensor<B, 2> {
    if norm.kind.centres {
        input = input.clone() - input.mean_dim(1);
    }
    let variance = (input.clone() * input.clone()).mean_dim(1);
    input / (variance + norm.kind.epsilon).sqrt() * norm.gain.unsqueeze() + norm.bias.unsqueeze()
}

pub fn add_norm<B: Kernels>(
    input: Tensor<B, 2>,
    mask: Dropout,
    residual: Tensor<B, 2>,
    parameters: Norm<B>,
) -> Tensor<B, 2> {
    norm(B::dropout(input, mask) + residual, parameters)
}

pub fn dropout<B: Backend>(input: Tensor<B, 2>, mask: Dropout) -> Tensor<B, 2> {
    if mask.is_off() {
        return input;
    }
    let factors: Vec<f32> = (0..input.shape().num_elements())
        .map(|index| mask.factor(index))
        .collect();
    let factors = Tensor::from_data(TensorData::new(factors, input.dims()), &input.device());
    input * factors
}

pub fn cross_entropy<B: Backend>(
    input: Tensor<B, 2>,
    layer: Dense<B>,
    Targets { ids, smoothing }: Targets<'_>,
) -> Tensor<B, 1> {
    let columns = indices::<B>(ids.iter().map(|&id| id as usize), &input.device());
    let logarithms = log_softmax(project(input, layer), 1);
    let mut expected = logarithms.clone().gather(1, columns.unsqueeze_dim(1));
    if smoothing > 0.0 {
        expected = expected * (1.0 - smoothing) + logarithms.mean_dim(1) * smoothing;
    }
    -expected.reshape([ids.len()])
}

pub fn write_rows<B: Backend>(
    cache: Tensor<B, 2>,
    first: usize,
    rows: Tensor<B, 2>,
) -> Tensor<B, 2> {
    let [count, width] = rows.dims();
    cache.slice_assign([first..first + count, 0..width], rows)
}

pub fn squared_norm<B: Backend>(input: Tensor<B, 1>) -> Tensor<B, 1> {
    (input.clone() * input).sum()
}

pub fn adamw<B: Backend>(
    parameter: Tensor<B, 1>,
    gradient: Tensor<B, 1>,
    moments: Moments<B>,
    step: AdamWStep,
) -> (Tensor<B, 1>, Moments<B>) {
    let gradient = gradient * step.gradient_scale;
    let first = moments.first * step.beta1 + gradient.clone() * (1.0 - step.beta1);
    let second = moments.second * step.beta2 + gradient.clone() * gradient * (1.0 - step.beta2);
    let spread = second.clone().sqrt() * step.second_scale + step.epsilon;
    let updated = parameter * step.shrink - first.clone() / spread * step.step_size;
    (updated, Moments { first, second })
}
