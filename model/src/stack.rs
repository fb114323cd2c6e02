//! A stack of layers, with what comes before the first and after the last.

use std::sync::Arc;

use burn::module::Module;
use burn::prelude::{Backend, Tensor};

use crate::kernels::{Kernels, Noise};
use crate::layers::{Embedding, LayerNorm, LayerShape};
use crate::{Family, HostTensor, T5};

/// How a stack is built, but for its layers.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub family: Family,
    pub shape: LayerShape,
    pub positions: usize,
    /// Unused rows at the start of the position table.
    pub offset: usize,
    pub is_causal: bool,
}

#[derive(Module, Debug)]
pub struct Stack<B: Backend, L> {
    embed_positions: Option<Embedding<B>>,
    layernorm_embedding: Option<LayerNorm<B>>,
    relative_bias: Option<Embedding<B>>,
    pub layers: Vec<L>,
    layer_norm: Option<LayerNorm<B>>,
    /// The row of `relative_bias` for each offset.
    #[module(skip)]
    buckets: Arc<[u32]>,
    #[module(skip)]
    pub frame: Frame,
}

impl<B: Kernels, L> Stack<B, L> {
    pub fn new(frame: Frame, layers: Vec<L>, device: &B::Device) -> Self {
        let shape = &frame.shape;
        let (embed_positions, relative_bias, buckets) = match frame.family {
            Family::T5(t5) => {
                let table = Embedding::new(t5.buckets, shape.heads, device);
                (None, Some(table), buckets(t5, frame.is_causal))
            }
            _ => {
                let table = Embedding::new(frame.positions + frame.offset, shape.width, device);
                (Some(table), None, Arc::default())
            }
        };
        let norm = || LayerNorm::new(shape, device);
        Self {
            embed_positions,
            layernorm_embedding: (!shape.normalises_first).then(norm),
            relative_bias,
            layers,
            layer_norm: shape.normalises_first.then(norm),
            buckets,
            frame,
        }
    }

    /// From embedded tokens to the first layer's input.
    pub fn enter(
        &self,
        tokens: Tensor<B, 2>,
        positions: impl Iterator<Item = usize>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let rows: Vec<u32> = positions
            .map(|at| (at + self.frame.offset) as u32)
            .collect();
        let placed = match (&self.embed_positions, &self.layernorm_embedding) {
            (Some(table), Some(norm)) => {
                norm.after(table.forward(&rows), Noise::OFF.dropout(0.0), tokens)
            }
            (Some(table), None) => table.forward(&rows) + tokens,
            (None, _) => tokens,
        };
        B::dropout(placed, noise.dropout(self.frame.shape.dropout))
    }

    /// For the self-attention of every layer.
    pub fn bias(&self) -> Option<Tensor<B, 2>> {
        (self.relative_bias.as_ref()).map(|table| table.forward(&self.buckets).transpose())
    }

    /// From the last layer's output to the stack's. `noise` is what `enter` had.
    pub fn leave(&self, hidden: Tensor<B, 2>, noise: Noise) -> Tensor<B, 2> {
        let Some(norm) = &self.layer_norm else {
            return hidden;
        };
        let rate = match self.frame.family {
            Family::T5(_) => self.frame.shape.dropout,
            _ => 0.0,
        };
        B::dropout(norm.forward(hidden), noise.fork(1).dropout(rate))
    }
}

/// Near distances have a bucket each, and further ones share buckets that grow geometrically.
fn buckets(t5: T5, is_causal: bool) -> Arc<[u32]> {
    let count = if is_causal {
        t5.buckets
    } else {
        t5.buckets / 2
    };
    let exact = count / 2;
    let span = (t5.farthest as f64 / exact as f64).ln() as f32;
    let of_distance = |distance: usize| {
        if distance < exact {
            return distance;
        }
        // In `f32` and in this order, as in `transformers`: some distances lie on a border.
        let share = (distance as f32 / exact as f32).ln() / span;
        (exact + (share * (count - exact) as f32) as usize).min(count - 1)
    };
    let before = (0..=t5.farthest).rev().map(of_distance);
    let after = (1..=t5.farthest).map(|it| {
        if is_causal {
            0
        } else {
            count + of_distance(it)
        }
    });
    before.chain(after).map(|bucket| bucket as u32).collect()
}

/// PEGASUS's position table: the sines, and then the cosines.
pub fn sinusoids(rows: usize, width: usize) -> HostTensor {
    let sines = width.div_ceil(2);
    let cell = |at: usize| {
        let (row, column) = (at / width, at % width);
        let angle = row as f64 / 10_000f64.powf(2.0 * (column % sines) as f64 / width as f64);
        (if column < sines {
            angle.sin()
        } else {
            angle.cos()
        }) as f32
    };
    HostTensor {
        shape: vec![rows, width],
        values: (0..rows * width).map(cell).collect(),
    }
}
