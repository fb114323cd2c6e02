//! The gradient norm and AdamW, each in one pass over memory.

use rayon::prelude::*;

use super::buffer::{Buffer, CHUNK};
use super::math::dot;
use super::simd::vectorised;
use crate::kernels::AdamWStep;

pub fn squared_norm(input: &Buffer) -> Buffer {
    // Collected before they are added, so that the order does not depend on the threads.
    let partial: Vec<f64> = (input.values().par_chunks(CHUNK))
        .map(|chunk| f64::from(vectorised!(dot(chunk, chunk))))
        .collect();
    Buffer::new(vec![partial.iter().sum::<f64>() as f32], [1])
}

/// The new parameter overwrites the gradient: burn's learner still holds the old one, so writing
/// there would copy it first.
pub fn adamw(
    [parameter, mut gradient, mut first, mut second]: [Buffer; 4],
    step: AdamWStep,
) -> [Buffer; 3] {
    (
        parameter.values().par_chunks(CHUNK),
        gradient.values_mut().par_chunks_mut(CHUNK),
        first.values_mut().par_chunks_mut(CHUNK),
        second.values_mut().par_chunks_mut(CHUNK),
    )
        .into_par_iter()
        .for_each(|(parameter, gradient, first, second)| {
            vectorised!(update(parameter, gradient, first, second, step));
        });
    [gradient, first, second]
}

#[inline(always)]
fn update(
    parameter: &[f32],
    gradient: &mut [f32],
    first: &mut [f32],
    second: &mut [f32],
    step: AdamWStep,
) {
    let moments = first.iter_mut().zip(second);
    for ((parameter, cell), (first, second)) in parameter.iter().zip(gradient).zip(moments) {
        let slope = *cell * step.gradient_scale;
        *first = *first * step.beta1 + slope * (1.0 - step.beta1);
        *second = *second * step.beta2 + slope * slope * (1.0 - step.beta2);
        let spread = second.sqrt() * step.second_scale + step.epsilon;
        *cell = parameter * step.shrink - *first / spread * step.step_size;
    }
}
