//! The encoder-decoder as a whole, under teacher forcing.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::prelude::{Backend, Tensor};

use crate::decoder::{Decoder, DecoderLayer, Memory};
use crate::encoder::Encoder;
use crate::kernels::{AttentionPlan, Dense, Int8Matrix, Kernels, Noise, Pattern, Span, Targets};
use crate::layers::{Embedding, LayerNorm, declare, round};
use crate::{Config, Example, Source};

/// LED or BART, as its config says.
#[derive(Module, Debug)]
pub struct Seq2Seq<B: Backend> {
    /// Embeds the tokens of both stacks, and is the output projection too.
    shared: Embedding<B>,
    pub(crate) encoder: Encoder<B>,
    pub(crate) decoder: Decoder<B>,
    final_logits_bias: Param<Tensor<B, 2>>,
    #[module(skip)]
    shared_int8: Option<Arc<Int8Matrix>>,
    #[module(skip)]
    pub(crate) config: Config,
}

/// The parts of a forward pass that draw dropout masks, numbered apart.
pub(crate) enum Site {
    SourceEmbedding,
    TargetEmbedding,
    Encoder(usize),
    Decoder(usize),
}

impl Site {
    pub(crate) fn of(self, noise: Noise) -> Noise {
        noise.fork(match self {
            Self::SourceEmbedding => 0,
            Self::TargetEmbedding => 1,
            Self::Encoder(layer) => 2 + 2 * layer,
            Self::Decoder(layer) => 3 + 2 * layer,
        })
    }
}

impl<B: Kernels> Seq2Seq<B> {
    /// A network whose parameters have shapes but no values yet.
    pub(crate) fn declare(config: &Config, device: &B::Device) -> Self {
        Self {
            shared: Embedding::new(config.vocabulary, config.width, device),
            encoder: Encoder::new(config, device),
            decoder: Decoder::new(config, device),
            final_logits_bias: declare([1, config.vocabulary], device),
            shared_int8: None,
            config: config.clone(),
        }
    }

    /// The network with the weights of a decoding step rounded to eight bits. Not for training.
    pub(crate) fn rounded(mut self) -> Self {
        (self.shared.weight, self.shared_int8) = round(self.shared.weight);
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
        self.encode_tokens(tokens, sources, Noise::OFF)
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
        let encoded = self.encode_tokens(source_tokens, &sources, noise);
        self.decode_tokens(target_tokens, encoded, batch, noise)
    }

    fn encode_tokens(
        &self,
        tokens: Tensor<B, 2>,
        sources: &[&Source],
        noise: Noise,
    ) -> Tensor<B, 2> {
        let mut hidden = self.place_source(tokens, sources, noise);
        for (index, layer) in self.encoder.layers.iter().enumerate() {
            hidden = layer.forward(
                hidden,
                sources,
                &self.config,
                Site::Encoder(index).of(noise),
            );
        }
        hidden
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
        let plan = |pattern, keys: fn(&Example) -> usize| {
            let spans = batch.iter().map(|it| Span::new(it.labels.len(), keys(it)));
            self.decoder_plan(pattern, spans.collect())
        };
        let causal = plan(Pattern::Causal, |example| example.labels.len());
        let cross = plan(Pattern::Full, |example| example.source.ids.len());
        let positions = batch.iter().flat_map(|example| 0..example.labels.len());
        let mut hidden = self.place_target(tokens, positions, noise);
        for (index, layer) in self.decoder.layers.iter().enumerate() {
            let mixed = B::attend(layer.self_attn.against_itself(hidden.clone()), &causal);
            let memory = Memory {
                projected: layer.encoder_attn.keys_and_values(encoded.clone()),
                plan: &cross,
            };
            let noise = Site::Decoder(index).of(noise);
            hidden = layer.forward(hidden, mixed, memory, &self.config, noise);
        }
        hidden
    }

    pub(crate) fn decoder_plan(&self, pattern: Pattern, spans: Vec<Span>) -> Arc<AttentionPlan> {
        let (heads, width) = (self.config.decoder.heads, self.config.width);
        Arc::new(AttentionPlan::new(heads, width, pattern, spans).multiplying_in(self.config.half))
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
        Dense {
            int8: self.shared_int8.clone(),
            half: self.config.half,
            weight: self.shared.weight.val(),
            bias: self.final_logits_bias.val().squeeze_dim(0),
        }
    }

    fn decoder_ids(&self, batch: &[Example]) -> Vec<u32> {
        let start = self.config.tokens.decoder_start;
        (batch.iter().flat_map(|it| it.decoder_input(start))).collect()
    }

    pub(crate) fn embed_tokens(&self, ids: &[u32]) -> Tensor<B, 2> {
        let tokens = self.shared.forward(ids);
        if self.config.scale_embedding {
            tokens * (self.config.width as f32).sqrt()
        } else {
            tokens
        }
    }

    pub(crate) fn place_source(
        &self,
        tokens: Tensor<B, 2>,
        sources: &[&Source],
        noise: Noise,
    ) -> Tensor<B, 2> {
        let positions = sources.iter().flat_map(|source| 0..source.ids.len());
        let entry = (
            &self.encoder.embed_positions,
            &self.encoder.layernorm_embedding,
        );
        self.place(entry, tokens, positions, Site::SourceEmbedding.of(noise))
    }

    pub(crate) fn place_target(
        &self,
        tokens: Tensor<B, 2>,
        positions: impl Iterator<Item = usize>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let entry = (
            &self.decoder.embed_positions,
            &self.decoder.layernorm_embedding,
        );
        self.place(entry, tokens, positions, Site::TargetEmbedding.of(noise))
    }

    /// Adds positions to embedded tokens, which makes a stack's input.
    fn place(
        &self,
        (table, norm): (&Embedding<B>, &LayerNorm<B>),
        tokens: Tensor<B, 2>,
        positions: impl Iterator<Item = usize>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let offset = self.config.position_offset;
        let rows: Vec<u32> = positions.map(|at| (at + offset) as u32).collect();
        let placed = norm.of_sum(table.forward(&rows), Noise::OFF.dropout(0.0), tokens);
        B::dropout(placed, noise.dropout(self.config.dropout))
    }
}

pub(crate) fn sources_of(batch: &[Example]) -> Vec<&Source> {
    batch.iter().map(|example| &example.source).collect()
}

pub(crate) fn source_ids(sources: &[&Source]) -> Vec<u32> {
    sources.iter().flat_map(|it| &it.ids).copied().collect()
}
