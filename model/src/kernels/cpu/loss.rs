//! The output projection with its cross-entropy. The logits are the only vocabulary-wide
//! activation: they turn into their own gradient in place.

use rayon::prelude::*;

use super::bf16::Format;
use super::buffer::Buffer;
use super::graph::Differentiable;
use super::linear::{project, project_backward};
use super::math::{exp, log_sum_exp, sum};
use super::simd::vectorised;
use crate::kernels::Targets;

pub fn cross_entropy(
    [input, weight, bias]: [Buffer; 3],
    targets: Targets<'_>,
    format: Format,
) -> Differentiable<3> {
    let mut logits = project(&input, &weight, &bias, None, format);
    let width = logits.width();
    let (on_target, on_each) = (1.0 - targets.smoothing, targets.smoothing / width as f32);
    let (normalisers, losses): (Vec<f32>, Vec<f32>) = (logits.values().par_chunks(width))
        .zip(targets.ids)
        .map(|(row, &target)| {
            let normaliser = vectorised!(log_sum_exp(row));
            let mut expected = on_target * row[target as usize];
            if on_each > 0.0 {
                expected += on_each * vectorised!(sum(row, |logit| logit));
            }
            (normaliser, normaliser - expected)
        })
        .unzip();
    let targets = targets.ids.to_vec();
    let losses = Buffer::new(losses, [targets.len()]);
    Differentiable::new(losses, move |gradient, wanted| {
        let rows = logits.values_mut().par_chunks_mut(width);
        (rows, normalisers, targets, gradient.values())
            .into_par_iter()
            .for_each(|(row, normaliser, target, &slope)| {
                vectorised!(for logit in row.iter_mut() {
                    *logit = (exp(*logit - normaliser) - on_each) * slope;
                });
                row[target as usize] -= on_target * slope;
            });
        project_backward(&logits, &input, &weight, wanted, format)
    })
}
