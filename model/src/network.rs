//! The encoder-decoder as a whole, under teacher forcing.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::prelude::{Backend, Tensor};
use burn_flex::Flex;

use crate::decoder::{DecoderLayer, Memory};
use crate::dropout_site::DropoutSite;
use crate::encoder::{Encoder, EncoderLayer};
use crate::kernels::{
    AttentionPlan, Dense, Int8Matrix, Kernels, Noise, NormKind, Pattern, Span, Targets,
};
use crate::layers::{Embedding, LayerShape, Projections, declare, or_zeros, round};
use crate::stack::{Frame, Stack};
use crate::{
    Config, EncoderAttention, Example, Family, HostTensor, Parameters, Shapes, Source, StackConfig,
    Weights, led,
};

/// LED, BART, PEGASUS or T5, as its config says.
#[derive(Module, Debug)]
pub struct Seq2Seq<B: Backend> {
    /// Embeds the tokens of both stacks, and is the output projection unless there is `lm_head`.
    pub(crate) shared: Embedding<B>,
    pub(crate) encoder: Encoder<B>,
    pub(crate) decoder: Stack<B, DecoderLayer<B>>,
    lm_head: Option<Embedding<B>>,
    final_logits_bias: Option<Param<Tensor<B, 2>>>,
    #[module(skip)]
    head_int8: Option<Arc<Int8Matrix>>,
    #[module(skip)]
    pub(crate) config: Config,
}

impl Config {
    /// The path and shape of every tensor that this network needs.
    pub fn shapes(&self) -> Shapes {
        Seq2Seq::<Flex>::declare(self, &Default::default()).shapes()
    }

    /// How many values training can change.
    pub fn parameter_count(&self) -> usize {
        (self.shapes().iter())
            .filter(|(path, _)| !self.is_fixed(path))
            .map(|(_, shape)| shape.iter().product::<usize>())
            .sum()
    }

    fn layer_shape(&self, stack: &StackConfig) -> LayerShape {
        let shape = LayerShape {
            activation: self.activation,
            normalises_first: self.family != Family::Bart,
            dropout: self.dropout,
            activation_dropout: self.activation_dropout,
            attention_dropout: self.attention_dropout,
            half: self.half,
            ..LayerShape::new(self.width, stack)
        };
        self.t5().map_or(shape, |t5| LayerShape {
            head_width: t5.head_width,
            scale: 1.0,
            is_gated: t5.is_gated,
            has_biases: false,
            norm: NormKind {
                epsilon: t5.epsilon,
                centres: false,
            },
            ..shape
        })
    }

    fn frame(&self, stack: &StackConfig, is_causal: bool) -> Frame {
        Frame {
            family: self.family,
            shape: self.layer_shape(stack),
            positions: stack.positions,
            offset: self.position_offset,
            is_causal,
        }
    }

    fn encoder_pattern(&self, layer: usize) -> Pattern {
        match &self.encoder_attention {
            EncoderAttention::Full => Pattern::Full,
            EncoderAttention::Windowed { windows, dilations } => {
                led::sliding_window(windows[layer], &dilations[layer])
            }
        }
    }
}

impl<B: Kernels> Seq2Seq<B> {
    /// # Panics
    /// If `weights` lacks one of `config.shapes()`. Loading a checkpoint has checked that.
    pub fn new(config: &Config, weights: Weights, device: &B::Device) -> Self {
        (Self::declare(config, device).filled(weights, device)).freezing(&|it| config.is_fixed(it))
    }

    /// A network whose parameters have shapes but no values yet.
    fn declare(config: &Config, device: &B::Device) -> Self {
        let (reading, writing) = (
            config.frame(&config.encoder, false),
            config.frame(&config.decoder, true),
        );
        let encoder = (0..config.encoder.layers)
            .map(|at| EncoderLayer::new(&reading.shape, config.encoder_pattern(at), device));
        let decoder = (0..config.decoder.layers).map(|_| DecoderLayer::new(&writing.shape, device));
        let table = || Embedding::new(config.vocabulary, config.width, device);
        Self {
            shared: table(),
            encoder: Stack::new(reading, encoder.collect(), device),
            decoder: Stack::new(writing, decoder.collect(), device),
            lm_head: config.t5().filter(|t5| t5.has_own_head).map(|_| table()),
            final_logits_bias: (config.t5().is_none())
                .then(|| declare([1, config.vocabulary], device)),
            head_int8: None,
            config: config.clone(),
        }
    }

    /// The network with the weights of a decoding step rounded to eight bits. Not for training.
    pub(crate) fn rounded(mut self) -> Self {
        match self.lm_head.take() {
            Some(head) => {
                let (weight, int8) = round(head.weight);
                (self.lm_head, self.head_int8) = (Some(Embedding { weight }), int8);
            }
            None => (self.shared.weight, self.head_int8) = round(self.shared.weight),
        }
        self.decoder.layers = self
            .decoder
            .layers
            .into_iter()
            .map(DecoderLayer::rounded)
            .collect();
        self
    }

    /// `[source tokens, width]`.
    pub fn encode(&self, sources: &[&Source]) -> Tensor<B, 2> {
        let tokens = self.embed_tokens(&source_ids(sources));
        self.encoder.forward(tokens, &spans_of(sources), Noise::OFF)
    }

    /// `[target tokens, vocabulary]`.
    pub fn logits(&self, batch: &[Example]) -> Tensor<B, 2> {
        B::project(self.forward(batch, Noise::OFF), self.head())
    }

    pub(crate) fn device(&self) -> B::Device {
        self.shared.weight.val().device()
    }

    /// The decoder's output, `[target tokens, width]`.
    pub(crate) fn forward(&self, batch: &[Example], noise: Noise) -> Tensor<B, 2> {
        let sources = sources_of(batch);
        // One lookup for both stacks, because each has a gradient the size of the whole table.
        let ids = [source_ids(&sources), self.decoder_ids(batch)];
        let tokens = self.embed_tokens(&ids.concat());
        let source_tokens = tokens.clone().narrow(0, 0, ids[0].len());
        let target_tokens = tokens.narrow(0, ids[0].len(), ids[1].len());
        let encoded = self
            .encoder
            .forward(source_tokens, &spans_of(&sources), noise);
        self.decode_tokens(target_tokens, encoded, batch, noise)
    }

    /// `forward`, from the encoder's output on.
    pub(crate) fn decode(
        &self,
        encoded: Tensor<B, 2>,
        batch: &[Example],
        noise: Noise,
    ) -> Tensor<B, 2> {
        let tokens = self.embed_tokens(&self.decoder_ids(batch));
        self.decode_tokens(tokens, encoded, batch, noise)
    }

    fn decode_tokens(
        &self,
        tokens: Tensor<B, 2>,
        encoded: Tensor<B, 2>,
        batch: &[Example],
        noise: Noise,
    ) -> Tensor<B, 2> {
        let plan = |pattern, keys: fn(&Example) -> usize, noise| {
            let spans = batch.iter().map(|it| Span::new(it.labels.len(), keys(it)));
            self.decoder_plan(pattern, spans.collect(), noise)
        };
        let positions = batch.iter().flat_map(|example| 0..example.labels.len());
        let mut hidden =
            self.decoder
                .enter(tokens, positions, DropoutSite::TargetEmbedding.of(noise));
        let bias = self.decoder.bias();
        for (index, layer) in self.decoder.layers.iter().enumerate() {
            let noise = DropoutSite::Decoder(index).of(noise);
            let causal = plan(Pattern::Causal, |it| it.labels.len(), noise.fork(4));
            let cross = plan(Pattern::Full, |it| it.source.ids.len(), noise.fork(5));
            let attend = |own: &Projections<B>, input| {
                B::attend(own.against_itself(input, bias.clone()), &causal)
            };
            let memory = Memory {
                projected: layer.encoder_attn.keys_and_values(encoded.clone()),
                plan: &cross,
            };
            hidden = layer.forward(hidden, attend, memory, noise);
        }
        self.finish_decoding(hidden, noise)
    }

    /// From the last layer's output to the head's input.
    pub(crate) fn finish_decoding(&self, hidden: Tensor<B, 2>, noise: Noise) -> Tensor<B, 2> {
        let hidden = self
            .decoder
            .leave(hidden, DropoutSite::TargetEmbedding.of(noise));
        match self.config.t5() {
            Some(t5) if !t5.has_own_head => hidden * (self.config.width as f32).powf(-0.5),
            _ => hidden,
        }
    }

    pub(crate) fn decoder_plan(
        &self,
        pattern: Pattern,
        spans: Vec<Span>,
        noise: Noise,
    ) -> Arc<AttentionPlan> {
        self.decoder.frame.shape.plan(pattern, spans, noise)
    }

    /// The cross-entropy of each target token.
    pub(crate) fn losses_of(
        &self,
        decoded: Tensor<B, 2>,
        batch: &[Example],
        smoothing: f32,
    ) -> Tensor<B, 1> {
        let ids: &Vec<u32> = &batch.iter().flat_map(|it| &it.labels).copied().collect();
        B::cross_entropy(decoded, self.head(), Targets { ids, smoothing })
    }

    pub(crate) fn head(&self) -> Dense<B> {
        let weight = self.lm_head.as_ref().unwrap_or(&self.shared).weight.val();
        Dense {
            int8: self.head_int8.clone(),
            half: self.config.half,
            bias: match &self.final_logits_bias {
                Some(bias) => bias.val().squeeze_dim(0),
                None => or_zeros(None, &weight),
            },
            weight,
        }
    }

    fn decoder_ids(&self, batch: &[Example]) -> Vec<u32> {
        let start = self.config.tokens.decoder_start;
        (batch.iter().flat_map(|it| it.decoder_input(start))).collect()
    }

    pub(crate) fn embed_tokens(&self, ids: &[u32]) -> Tensor<B, 2> {
        let (mut tokens, pad) = (self.shared.forward(ids), self.config.tokens.pad);
        // As in PyTorch, looking up the padding token gives it no gradient. PEGASUS starts from it.
        if self.config.t5().is_none()
            && self.shared.weight.val().is_require_grad()
            && ids.contains(&pad)
        {
            let values = ids.iter().map(|&id| f32::from(id == pad)).collect();
            let is_pad = HostTensor {
                shape: vec![ids.len(), 1],
                values,
            }
            .on(&self.device());
            tokens = tokens.clone() + (tokens.clone().detach() - tokens) * is_pad;
        }
        if self.config.scale_embedding {
            tokens * (self.config.width as f32).sqrt()
        } else {
            tokens
        }
    }
}

pub(crate) fn spans_of(sources: &[&Source]) -> Vec<Span> {
    let span = |source: &&Source| Span {
        globals: source.globals.clone(),
        ..Span::new(source.ids.len(), source.ids.len())
    };
    sources.iter().map(span).collect()
}

pub(crate) fn sources_of(batch: &[Example]) -> Vec<&Source> {
    batch.iter().map(|example| &example.source).collect()
}

pub(crate) fn source_ids(sources: &[&Source]) -> Vec<u32> {
    sources.iter().flat_map(|it| &it.ids).copied().collect()
}
