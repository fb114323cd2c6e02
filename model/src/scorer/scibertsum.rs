//! SciBERTSUM: sparse attention between sentences, and a score from six terms.
//!
//! Shapes: `S` sentences with the context, `N` without it, `W` width.

use burn::module::{Module, Param};
use burn::prelude::{Backend, Tensor};
use burn::tensor::activation::{relu, softmax};

use super::config::ScorerConfig;
use super::window::{POSITIONS, SECTIONS, Window, rows};
use crate::encoder::EncoderLayer;
use crate::kernels::{Kernels, Noise, Pattern, Span};
use crate::layers::{Embedding, LayerNorm, LayerShape, Linear, declare};

/// Of the tables for length, position and section.
const FEATURE_WIDTH: usize = 32;
const LENGTHS: usize = 100;
const PLACES_IN_SECTION: usize = 40;

#[derive(Module, Debug)]
pub struct SciBertSum<B: Backend> {
    norm: LayerNorm<B>,
    layers: Vec<EncoderLayer<B>>,
    length_table: Embedding<B>,
    length: Linear<B>,
    position_table: Embedding<B>,
    place_table: Embedding<B>,
    position: Linear<B>,
    section_table: Embedding<B>,
    section: Linear<B>,
    correlation_form: Form<B>,
    correlation: Linear<B>,
    pooling: Linear<B>,
    section_pooling: Embedding<B>,
    saliency_form: Form<B>,
    saliency: Linear<B>,
    output: Linear<B>,
    #[module(skip)]
    dropout: f32,
}

/// A bilinear form, held as its difference from the dot product: a hundred papers are too few to
/// learn one from nothing.
#[derive(Module, Debug)]
struct Form<B: Backend> {
    change: Param<Tensor<B, 2>>,
}

impl<B: Kernels> Form<B> {
    /// `[rows of left, rows of right]`, about 1 for equal vectors.
    fn of(&self, left: Tensor<B, 2>, right: Tensor<B, 2>) -> Tensor<B, 2> {
        let width = left.dims()[1] as f32;
        let right = right.clone() + right.matmul(self.change.val()) / width.sqrt();
        left.matmul(right.transpose()) / width
    }
}

impl<B: Kernels> SciBertSum<B> {
    pub fn new(config: &ScorerConfig, shape: &LayerShape, device: &B::Device) -> Self {
        let width = shape.width;
        let band = Pattern::Band {
            reach: config.window / 2,
            dilations: vec![1; shape.heads],
        };
        let table = |rows| Embedding::new(rows, FEATURE_WIDTH, device);
        let linear = |inputs, outputs| Linear::new([inputs, outputs], shape, device);
        let form = || Form {
            change: declare([width; 2], device),
        };
        Self {
            norm: LayerNorm::new(shape, device),
            layers: (0..config.layers)
                .map(|_| EncoderLayer::new(shape, band.clone(), device))
                .collect(),
            length_table: table(LENGTHS),
            length: linear(FEATURE_WIDTH, width),
            position_table: table(POSITIONS),
            place_table: table(PLACES_IN_SECTION),
            position: linear(FEATURE_WIDTH, width),
            section_table: table(SECTIONS),
            section: linear(FEATURE_WIDTH, width),
            correlation_form: form(),
            correlation: linear(width, width),
            pooling: linear(width, 1),
            section_pooling: Embedding::new(SECTIONS, 1, device),
            saliency_form: form(),
            saliency: linear(1, width),
            output: linear(width, 1),
            dropout: config.dropout,
        }
    }

    /// `[S, W]` to `[N, 1]`.
    pub fn forward(&self, vectors: Tensor<B, 2>, window: &Window, noise: Noise) -> Tensor<B, 2> {
        let (all, count) = (window.sentences.len(), window.positions.len());
        let spans = [Span {
            globals: window.globals.clone(),
            ..Span::new(all, all)
        }];
        let layers = self.layers.iter().enumerate();
        let every = layers.fold(self.norm.forward(vectors), |hidden, (at, layer)| {
            layer.forward(hidden, &spans, None, noise.fork(1 + at))
        });
        let sentences = every.clone().narrow(0, window.context, count);
        let sections = rows(&window.sentences, SECTIONS, |it| it.section as usize);

        let lengths = rows(window.scored(), LENGTHS, |it| it.ids.len());
        let places = rows(&window.positions, PLACES_IN_SECTION, |it| it.in_section);
        let positions = self.position_table.forward(&window.position_rows())
            + self.place_table.forward(&places);
        let correlations = (self.correlation_form.of(sentences.clone(), every.clone())).tanh();
        let terms = [
            (&self.length, self.length_table.forward(&lengths)),
            (&self.position, positions),
            (
                &self.section,
                self.section_table.forward(&sections[window.context..]),
            ),
            (
                &self.correlation,
                correlations.matmul(every.clone()) / all as f32,
            ),
            (
                &self.saliency,
                self.saliencies(sentences.clone(), every, &sections),
            ),
        ];
        let own = B::dropout(sentences, noise.fork(0).dropout(self.dropout));
        let sum =
            (terms.into_iter()).fold(own, |sum, (layer, input)| sum + relu(layer.forward(input)));
        self.output.forward(sum)
    }

    /// Each sentence's similarity to the document, in standard deviations of the paper's: `[N, 1]`.
    fn saliencies(
        &self,
        sentences: Tensor<B, 2>,
        every: Tensor<B, 2>,
        sections: &[u32],
    ) -> Tensor<B, 2> {
        let attention =
            self.pooling.forward(every.clone()) + self.section_pooling.forward(sections);
        let document = softmax(attention.transpose(), 1).matmul(every);
        let similarities = self.saliency_form.of(sentences, document);
        let centred = similarities.clone() - similarities.mean_dim(0);
        centred.clone() / ((centred.clone() * centred).mean_dim(0) + 1e-4).sqrt()
    }
}
