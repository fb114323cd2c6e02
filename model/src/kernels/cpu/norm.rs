//! Dropout, the residual sum and the layer norm in one pass over memory.

use rayon::prelude::*;

use super::buffer::{Buffer, CHUNK, chunk_rows};
use super::graph::Differentiable;
use super::linear::sum_rows;
use super::math::{add_scaled, dot, sum};
use super::simd::vectorised;
use crate::kernels::{Dropout, Noise, NormKind};

pub fn dropout(input: Buffer, dropout: Dropout) -> Differentiable<1> {
    Differentiable::new(masked(input, dropout), move |gradient, _| {
        [Some(masked(gradient, dropout))]
    })
}

fn masked(mut buffer: Buffer, dropout: Dropout) -> Buffer {
    if !dropout.is_off() {
        let chunks = buffer.values_mut().par_chunks_mut(CHUNK).enumerate();
        chunks.for_each(|(chunk, values)| vectorised!(dropout.apply(values, chunk * CHUNK)));
    }
    buffer
}

pub fn norm([input, gain, bias]: [Buffer; 3], kind: NormKind) -> Differentiable<3> {
    let (output, pullback) = forward([input, gain, bias], None, Noise::OFF.dropout(0.0), kind);
    Differentiable::new(output, move |gradient, _| {
        let [input, _, gain, bias] = pullback(gradient);
        [input, gain, bias].map(Some)
    })
}

pub fn add_norm(
    [input, residual, gain, bias]: [Buffer; 4],
    dropout: Dropout,
    kind: NormKind,
) -> Differentiable<4> {
    let (output, pullback) = forward([input, gain, bias], Some(residual), dropout, kind);
    Differentiable::new(output, move |gradient, _| pullback(gradient).map(Some))
}

fn forward(
    [input, gain, bias]: [Buffer; 3],
    residual: Option<Buffer>,
    dropout: Dropout,
    kind: NormKind,
) -> (Buffer, impl FnOnce(Buffer) -> [Buffer; 4] + Send) {
    let width = input.width();
    let mut output = input.zeros_like();
    let mut inverse_spreads = vec![0.0; input.rows()];
    let mut normalised = input;
    (
        normalised.values_mut().par_chunks_mut(width),
        output.values_mut().par_chunks_mut(width),
        &mut inverse_spreads,
    )
        .into_par_iter()
        .enumerate()
        .with_min_len(chunk_rows(width))
        .for_each(|(index, (row, output, inverse_spread))| {
            let (gain, bias) = (gain.values(), bias.values());
            *inverse_spread = vectorised!({
                dropout.apply(row, index * width);
                if let Some(residual) = &residual {
                    add_scaled(row, 1.0, &residual.values()[index * width..]);
                }
                let mean = centre(row, kind);
                let variance = sum(row, |value| (value - mean) * (value - mean)) / width as f32;
                let scale = (variance + kind.epsilon).sqrt().recip();
                for ((value, output), (gain, bias)) in
                    row.iter_mut().zip(output).zip(gain.iter().zip(bias))
                {
                    *value = (*value - mean) * scale;
                    *output = value.mul_add(*gain, *bias);
                }
                scale
            });
        });
    (output, move |gradient| {
        backward(gradient, normalised, &inverse_spreads, &gain, dropout, kind)
    })
}

#[inline(always)]
fn centre(row: &[f32], kind: NormKind) -> f32 {
    match kind.centres {
        true => sum(row, |value| value) / row.len() as f32,
        false => 0.0,
    }
}

/// Works in place: `gradient` becomes the residual's gradient, and `normalised` the input's.
fn backward(
    mut gradient: Buffer,
    mut normalised: Buffer,
    inverse_spreads: &[f32],
    gain: &Buffer,
    dropout: Dropout,
    kind: NormKind,
) -> [Buffer; 4] {
    let (width, gain) = (gradient.width(), gain.values());
    let rows = chunk_rows(width);
    let partial: Vec<_> = (
        gradient.values_mut().par_chunks_mut(rows * width),
        normalised.values_mut().par_chunks_mut(rows * width),
        inverse_spreads.par_chunks(rows),
    )
        .into_par_iter()
        .enumerate()
        .map(|(chunk, (gradient, normalised, inverse_spreads))| {
            let (mut gain_sums, mut bias_sums) = (vec![0.0; width], vec![0.0; width]);
            let pairs = gradient.chunks_mut(width).zip(normalised.chunks_mut(width));
            vectorised!(for (index, (gradient, normalised)) in pairs.enumerate() {
                add_scaled(&mut bias_sums, 1.0, gradient);
                for ((slope, value), (total, gain)) in
                    (gradient.iter_mut().zip(&*normalised)).zip(gain_sums.iter_mut().zip(gain))
                {
                    *total += *slope * value;
                    *slope *= gain;
                }
                let mean = centre(gradient, kind);
                let along = dot(gradient, normalised) / width as f32;
                let scale = inverse_spreads[index];
                for (slope, value) in gradient.iter_mut().zip(normalised.iter_mut()) {
                    *slope = (*slope - mean - *value * along) * scale;
                    *value = *slope;
                }
                dropout.apply(normalised, (chunk * rows + index) * width);
            });
            [gain_sums, bias_sums]
        })
        .collect();
    let [gain, bias] = [0, 1].map(|which| {
        let rows = partial.iter().map(|sums| sums[which].as_slice());
        Buffer::new(sum_rows(rows, width), [width])
    });
    [normalised, gradient, gain, bias]
}
