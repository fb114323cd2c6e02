//! BERTSUM (Liu and Lapata, 2019): full attention between sentences, and a linear score.

use burn::module::Module;
use burn::prelude::{Backend, Tensor};

use super::config::ScorerConfig;
use super::window::Window;
use crate::encoder::EncoderLayer;
use crate::kernels::{Kernels, Noise, Pattern, Span};
use crate::layers::{LayerNorm, LayerShape, Linear};
use crate::sinusoids;

#[derive(Module, Debug)]
pub struct BertSum<B: Backend> {
    norm: LayerNorm<B>,
    layers: Vec<EncoderLayer<B>>,
    output: Linear<B>,
}

impl<B: Kernels> BertSum<B> {
    pub fn new(config: &ScorerConfig, shape: &LayerShape, device: &B::Device) -> Self {
        Self {
            norm: LayerNorm::new(shape, device),
            layers: (0..config.layers)
                .map(|_| EncoderLayer::new(shape, Pattern::Full, device))
                .collect(),
            output: Linear::new([shape.width, 1], shape, device),
        }
    }

    pub fn forward(&self, vectors: Tensor<B, 2>, window: &Window, noise: Noise) -> Tensor<B, 2> {
        let [all, width] = vectors.dims();
        let positions = sinusoids(all, width).on(&vectors.device());
        let layers = self.layers.iter().enumerate();
        let every = layers.fold(
            self.norm.forward(vectors) + positions,
            |hidden, (at, layer)| {
                layer.forward(hidden, &[Span::new(all, all)], None, noise.fork(at))
            },
        );
        self.output
            .forward(every.narrow(0, window.context, window.positions.len()))
    }
}
