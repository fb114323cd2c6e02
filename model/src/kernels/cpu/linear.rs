//! Linear layers, alone and fused with an activation.

use rayon::prelude::*;

use super::bf16::Format;
use super::buffer::{Buffer, CHUNK, chunk_rows};
use super::graph::Differentiable;
use super::math::{add_scaled, gelu, gelu_slope, larger};
use super::product::product;
use super::simd::vectorised;
use super::skinny::{self, add_skinny_product};
use crate::kernels::{Activation, Dropout, Int8Matrix};

pub fn linear(
    [input, weight, bias]: [Buffer; 3],
    int8: Option<&Int8Matrix>,
    format: Format,
) -> Differentiable<3> {
    Differentiable::new(
        project(&input, &weight, &bias, int8, format),
        move |gradient, wanted| project_backward(&gradient, &input, &weight, wanted, format),
    )
}

pub fn activated_linear(
    [input, weight, bias]: [Buffer; 3],
    activation: Activation,
    dropout: Dropout,
    int8: Option<&Int8Matrix>,
    format: Format,
) -> Differentiable<3> {
    let activate = move |input: &Buffer| {
        let mut activated = input.zeros_like();
        match activation {
            Activation::Gelu => update(&mut activated, input, dropout, Gelu),
            Activation::Relu => update(&mut activated, input, dropout, Relu),
        }
        activated
    };
    let output = project(&activate(&input), &weight, &bias, int8, format);
    Differentiable::new(output, move |gradient, wanted| {
        // Recomputing the activation costs a fiftieth of the products, and a quarter of the
        // layer's memory is saved.
        let [_, weight_gradient, bias_gradient] = project_backward(
            &gradient,
            &activate(&input),
            &weight,
            [false, wanted[1], wanted[2]],
            format,
        );
        let input_gradient = wanted[0].then(|| {
            let mut slopes = product(gradient.matrix(), weight.matrix(), None, format);
            match activation {
                Activation::Gelu => update(&mut slopes, &input, dropout, ThroughGelu),
                Activation::Relu => update(&mut slopes, &input, dropout, ThroughRelu),
            }
            slopes
        });
        [input_gradient, weight_gradient, bias_gradient]
    })
}

pub fn project(
    input: &Buffer,
    weight: &Buffer,
    bias: &Buffer,
    int8: Option<&Int8Matrix>,
    format: Format,
) -> Buffer {
    let (input, rows) = (input.matrix(), input.rows());
    if rows > skinny::MOST_ROWS {
        return product(
            input,
            weight.matrix().transposed(),
            Some(bias.values()),
            format,
        );
    }
    // So few rows wait for memory, and rounding the weights would only add a pass over them.
    let mut output = Buffer::new(bias.values().repeat(rows), [rows, weight.rows()]);
    match int8 {
        Some(int8) => add_skinny_product(output.matrix_mut(), input, int8),
        None => add_skinny_product(output.matrix_mut(), input, weight.matrix()),
    }
    output
}

/// The gradients of `project`'s input, weight and bias.
pub fn project_backward(
    gradient: &Buffer,
    input: &Buffer,
    weight: &Buffer,
    wanted: [bool; 3],
    format: Format,
) -> [Option<Buffer>; 3] {
    [
        wanted[0].then(|| product(gradient.matrix(), weight.matrix(), None, format)),
        wanted[1].then(|| product(gradient.matrix().transposed(), input.matrix(), None, format)),
        wanted[2].then(|| column_sums(gradient)),
    ]
}

fn column_sums(matrix: &Buffer) -> Buffer {
    let width = matrix.width();
    let chunks = matrix.values().par_chunks(8 * chunk_rows(width) * width);
    let partial: Vec<_> = chunks
        .map(|rows| sum_rows(rows.chunks(width), width))
        .collect();
    let sums = sum_rows(partial.iter().map(Vec::as_slice), width);
    Buffer::new(sums, [width])
}

pub fn sum_rows<'a>(rows: impl Iterator<Item = &'a [f32]>, width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    vectorised!(for row in rows {
        add_scaled(&mut sums, 1.0, row);
    });
    sums
}

/// A type rather than a closure, so that it is certain to be inlined into the vector loop.
trait Rule: Sync {
    fn apply(&self, old: f32, input: f32) -> f32;
}

macro_rules! rule {
    ($name:ident, |$old:pat_param, $input:ident| $new:expr) => {
        struct $name;
        impl Rule for $name {
            #[inline(always)]
            fn apply(&self, $old: f32, $input: f32) -> f32 {
                $new
            }
        }
    };
}

rule!(Gelu, |_, input| gelu(input));
rule!(ThroughGelu, |gradient, input| gradient * gelu_slope(input));
// In this order, a NaN is passed on.
rule!(Relu, |_, input| larger(0.0, input));
rule!(ThroughRelu, |gradient, input| gradient
    * f32::from(input > 0.0));

fn update(target: &mut Buffer, input: &Buffer, dropout: Dropout, rule: impl Rule) {
    let chunks = (target.values_mut().par_chunks_mut(CHUNK)).zip(input.values().par_chunks(CHUNK));
    chunks.enumerate().for_each(|(chunk, (target, input))| {
        vectorised!({
            for (target, &input) in target.iter_mut().zip(input) {
                *target = rule.apply(*target, input);
            }
            dropout.apply(target, chunk * CHUNK);
        });
    });
}
