//! SummaRuNNer (Nallapati, Zhai and Zhou, 2017): two recurrent layers, and a score of content,
//! salience, novelty and position. It takes only the word embeddings from BERT.

use burn::module::Module;
use burn::prelude::{Backend, Tensor};
use burn::tensor::activation::sigmoid;

use super::config::ScorerConfig;
use super::gru::BiGru;
use super::window::{POSITIONS, Window, rows};
use crate::bert::means;
use crate::kernels::{Kernels, Noise};
use crate::layers::{Embedding, LayerNorm, LayerShape, Linear};

/// A sentence's further tokens are not read: each would cost the whole paper a step.
const MOST_TOKENS: usize = 50;
/// The parts that a paper is cut into for the relative position.
const SEGMENTS: usize = 10;
const POSITION_WIDTH: usize = 32;

#[derive(Module, Debug)]
pub struct SummaRunner<B: Backend> {
    norm: LayerNorm<B>,
    words: BiGru<B>,
    sentences: BiGru<B>,
    document: Linear<B>,
    sentence: Linear<B>,
    salience: Linear<B>,
    novelty: Linear<B>,
    position_table: Embedding<B>,
    segment_table: Embedding<B>,
    /// Of the content and both positions.
    output: Linear<B>,
    #[module(skip)]
    dropout: f32,
}

impl<B: Kernels> SummaRunner<B> {
    pub fn new(config: &ScorerConfig, shape: &LayerShape, device: &B::Device) -> Self {
        let both = 2 * config.hidden;
        let square = |has_biases| {
            Linear::new(
                [both; 2],
                &LayerShape {
                    has_biases,
                    ..*shape
                },
                device,
            )
        };
        Self {
            norm: LayerNorm::new(
                &LayerShape {
                    width: both,
                    ..*shape
                },
                device,
            ),
            words: BiGru::new([shape.width, config.hidden], shape, device),
            sentences: BiGru::new([both, config.hidden], shape, device),
            document: square(true),
            sentence: square(true),
            salience: square(false),
            novelty: square(false),
            position_table: Embedding::new(POSITIONS, POSITION_WIDTH, device),
            segment_table: Embedding::new(SEGMENTS, POSITION_WIDTH, device),
            output: Linear::new([both + 2 * POSITION_WIDTH, 1], shape, device),
            dropout: config.dropout,
        }
    }

    pub fn forward(&self, words: Tensor<B, 2>, window: &Window, noise: Noise) -> Tensor<B, 2> {
        let texts = window.sentences.iter();
        let texts: Vec<_> = texts
            .map(|it| &it.ids[..it.ids.len().min(MOST_TOKENS)])
            .collect();
        let owners =
            (texts.iter().enumerate()).flat_map(|(at, it)| std::iter::repeat_n(at, it.len()));
        let pooled = means(
            self.words.forward(words, &texts),
            &owners.collect::<Vec<_>>(),
            texts.len(),
        );
        // Pretrained embeddings are small, and so are their states at first.
        let pooled = B::dropout(self.norm.forward(pooled), noise.dropout(self.dropout));
        let in_order: Vec<u32> = (0..texts.len() as u32).collect();
        let states = self.sentences.forward(pooled, &[&in_order]);

        let document = self.document.forward(states.clone().mean_dim(0)).tanh();
        let count = window.positions.len();
        let sentences = (self
            .sentence
            .forward(states.narrow(0, window.context, count)))
        .tanh();
        let segments = rows(&window.positions, SEGMENTS, |it| {
            (it.share * SEGMENTS as f32) as usize
        });
        let described = vec![
            sentences.clone(),
            self.position_table.forward(&window.position_rows()),
            self.segment_table.forward(&segments),
        ];
        let salience = (self.salience.forward(sentences.clone()) * document).sum_dim(1);
        let alone = self.output.forward(Tensor::cat(described, 1)) + salience;

        let against_summary = self.novelty.forward(sentences.clone());
        let mut summary = sentences.clone().narrow(0, 0, 1).detach().zeros_like();
        let logits = (0..count).map(|at| {
            let row = |all: &Tensor<B, 2>| all.clone().narrow(0, at, 1);
            let logit = row(&alone) - (row(&against_summary) * summary.clone().tanh()).sum_dim(1);
            summary = summary.clone() + row(&sentences) * sigmoid(logit.clone());
            logit
        });
        Tensor::cat(logits.collect(), 0)
    }
}
