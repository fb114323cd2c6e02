//! BERT, as a way from short texts to a vector each.

use burn::module::{AutodiffModule, Module};
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::{Backend, ElementConversion, Tensor};
use burn_flex::Flex;
use serde::{Deserialize, Serialize};

use crate::encoder::{Encoder, EncoderLayer};
use crate::kernels::{Half, Kernels, Noise, NormKind, Pattern, Span};
use crate::layers::{Embedding, LayerShape};
use crate::stack::{Frame, Stack};
use crate::{
    Family, HostTensor, Parameters, Shapes, StackConfig, TrainingBackend, Weights, batches,
};

#[derive(Clone, Debug, PartialEq)]
pub struct BertConfig {
    pub vocabulary: usize,
    pub width: usize,
    pub stack: StackConfig,
    pub segments: usize,
    pub epsilon: f32,
    pub dropout: f32,
    pub attention_dropout: f32,
    /// The format of the matrix products, if it is not `f32`.
    pub half: Option<Half>,
}

impl BertConfig {
    /// Tokens that go through the layers together: enough for fast products, and little memory.
    pub const PASS_TOKENS: usize = 2048;

    pub fn shapes(&self) -> Shapes {
        Bert::<Flex>::declare(self, &Default::default()).shapes()
    }
}

/// With its special tokens, and no longer than the encoder's positions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Text {
    pub ids: Vec<u32>,
    /// The row of a section embedding that is added to its tokens, if there is one.
    pub section: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// A text's first token.
    Cls,
    Mean,
}

/// How texts become vectors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunking {
    /// The most texts in a row that are read as one sequence, as far as the positions allow.
    pub texts: usize,
    pub pooling: Pooling,
}

#[derive(Clone, Copy, Debug)]
pub struct TextOptions {
    pub noise: Noise,
    /// Multiplies the summed loss.
    pub loss_scale: f32,
    /// Encode twice, so that only one pass's activations are ever held.
    pub recompute: bool,
}

#[derive(Module, Debug)]
pub struct Bert<B: Backend> {
    pub(crate) word_embeddings: Embedding<B>,
    token_type_embeddings: Embedding<B>,
    encoder: Encoder<B>,
    #[module(skip)]
    pub(crate) config: BertConfig,
}

/// Chunks that are encoded together.
pub(crate) type Pass<'a> = Vec<&'a [Text]>;

impl<B: Kernels> Bert<B> {
    pub fn new(config: &BertConfig, weights: Weights, device: &B::Device) -> Self {
        Self::declare(config, device).filled(weights, device)
    }

    fn declare(config: &BertConfig, device: &B::Device) -> Self {
        let shape = LayerShape {
            norm: NormKind {
                epsilon: config.epsilon,
                centres: true,
            },
            dropout: config.dropout,
            attention_dropout: config.attention_dropout,
            half: config.half,
            ..LayerShape::new(config.width, &config.stack)
        };
        let frame = Frame {
            family: Family::Bart,
            shape,
            positions: config.stack.positions,
            offset: 0,
            is_causal: false,
        };
        let layers =
            (0..config.stack.layers).map(|_| EncoderLayer::new(&shape, Pattern::Full, device));
        Self {
            word_embeddings: Embedding::new(config.vocabulary, config.width, device),
            token_type_embeddings: Embedding::new(config.segments, config.width, device),
            encoder: Stack::new(frame, layers.collect(), device),
            config: config.clone(),
        }
    }

    /// The last layer's output, `[tokens, width]`. A chunk's texts take turns in the two segments.
    pub fn hidden(
        &self,
        chunks: &[&[Text]],
        sections: Option<&Embedding<B>>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let texts = || chunks.iter().flat_map(|chunk| chunk.iter().enumerate());
        let by_token = |row: &dyn Fn(usize, &Text) -> u32| -> Vec<u32> {
            let rows = texts().map(|(at, text)| std::iter::repeat_n(row(at, text), text.ids.len()));
            rows.flatten().collect()
        };
        let ids: Vec<u32> = texts().flat_map(|it| &it.1.ids).copied().collect();
        let segments = by_token(&|at, _| (at % self.config.segments.min(2)) as u32);
        let mut tokens =
            self.word_embeddings.forward(&ids) + self.token_type_embeddings.forward(&segments);
        if let Some(table) = sections {
            tokens = tokens + table.forward(&by_token(&|_, text| text.section));
        }
        let lengths = chunks.iter().map(|chunk| tokens_of(chunk));
        let spans: Vec<_> = lengths.map(|length| Span::new(length, length)).collect();
        self.encoder.forward(tokens, &spans, noise)
    }

    pub(crate) fn passes<'a>(&self, texts: &'a [Text], chunking: Chunking) -> Vec<Pass<'a>> {
        let positions = self.config.stack.positions;
        let chunks: Vec<_> = batches(texts, chunking.texts, positions, |it| it.ids.len()).collect();
        let passes = batches(&chunks, usize::MAX, BertConfig::PASS_TOKENS, |chunk| {
            tokens_of(chunk)
        });
        passes.map(<[_]>::to_vec).collect()
    }

    /// `[texts, width]`.
    pub(crate) fn pooled(
        &self,
        pass: &Pass<'_>,
        pooling: Pooling,
        sections: Option<&Embedding<B>>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let hidden = self.hidden(pass, sections, noise);
        let (mut owners, mut firsts) = (Vec::new(), Vec::new());
        for (owner, text) in pass.iter().copied().flatten().enumerate() {
            firsts.push(owners.len() as u32);
            owners.extend(std::iter::repeat_n(owner, text.ids.len()));
        }
        match pooling {
            Pooling::Cls => B::lookup(hidden, &firsts),
            Pooling::Mean => means(hidden, &owners, firsts.len()),
        }
    }
}

fn tokens_of(chunk: &[Text]) -> usize {
    chunk.iter().map(|text| text.ids.len()).sum()
}

/// For each of `count` owners, the mean of its rows.
pub(crate) fn means<B: Backend>(
    rows: Tensor<B, 2>,
    owners: &[usize],
    count: usize,
) -> Tensor<B, 2> {
    let mut sizes = vec![0.0f32; count];
    owners.iter().for_each(|&owner| sizes[owner] += 1.0);
    let mut values = vec![0.0; count * owners.len()];
    for (row, &owner) in owners.iter().enumerate() {
        values[owner * owners.len() + row] = sizes[owner].recip();
    }
    let shape = vec![count, owners.len()];
    HostTensor { shape, values }.on(&rows.device()).matmul(rows)
}

/// A network that turns texts into vectors, a pass at a time.
pub(crate) trait Embeds<B: Backend> {
    fn embed(&self, pass: &Pass<'_>, noise: Noise) -> Tensor<B, 2>;

    fn embed_all(&self, passes: &[Pass<'_>], noise: Noise) -> Tensor<B, 2> {
        let parts = passes.iter().enumerate();
        Tensor::cat(
            parts
                .map(|(at, pass)| self.embed(pass, noise.fork(at)))
                .collect(),
            0,
        )
    }
}

/// The scaled sum of `losses`, a function of the vectors of `passes`, and its gradients.
pub(crate) fn gradients_through<B: TrainingBackend, M>(
    network: &M,
    passes: &[Pass<'_>],
    options: TextOptions,
    losses: impl FnOnce(Tensor<B, 2>) -> Tensor<B, 1>,
) -> (f32, GradientsParams)
where
    M: Embeds<B> + AutodiffModule<B, InnerModule: Embeds<B::InnerBackend>>,
{
    let noise = options.noise.fork(0);
    let vectors = match options.recompute {
        true => Tensor::from_inner(network.valid().embed_all(passes, noise)).require_grad(),
        false => network.embed_all(passes, noise),
    };
    let loss = losses(vectors.clone()).sum() * options.loss_scale;
    let mut gradients = loss.backward();
    let slopes = options
        .recompute
        .then(|| vectors.grad_remove(&mut gradients));
    let mut total = GradientsAccumulator::new();
    total.accumulate(network, GradientsParams::from_grads(gradients, network));
    if let Some(slopes) = slopes.flatten() {
        let mut first = 0;
        for (at, pass) in passes.iter().enumerate() {
            let again = network.embed(pass, noise.fork(at));
            let count = again.dims()[0];
            let along = again * Tensor::from_inner(slopes.clone().narrow(0, first, count));
            total.accumulate(
                network,
                GradientsParams::from_grads(along.sum().backward(), network),
            );
            first += count;
        }
    }
    (loss.into_scalar().elem(), total.grads())
}
