//! The decoder, which LED and BART share.

use std::sync::Arc;

use burn::module::Module;
use burn::prelude::{Backend, Tensor};

use crate::Config;
use crate::kernels::{AttentionPlan, Kernels, Noise};
use crate::layers::{Embedding, KeysAndValues, LayerNorm, Linear, Projections};

#[derive(Module, Debug)]
pub struct Decoder<B: Backend> {
    pub embed_positions: Embedding<B>,
    pub layernorm_embedding: LayerNorm<B>,
    pub layers: Vec<DecoderLayer<B>>,
}

impl<B: Kernels> Decoder<B> {
    pub fn new(config: &Config, device: &B::Device) -> Self {
        let positions = config.decoder.positions + config.position_offset;
        Self {
            embed_positions: Embedding::new(positions, config.width, device),
            layernorm_embedding: LayerNorm::new(config.width, device),
            layers: (0..config.decoder.layers)
                .map(|_| DecoderLayer::new(config, device))
                .collect(),
        }
    }
}

#[derive(Module, Debug)]
pub struct DecoderLayer<B: Backend> {
    pub self_attn: Projections<B>,
    self_attn_layer_norm: LayerNorm<B>,
    pub encoder_attn: Projections<B>,
    encoder_attn_layer_norm: LayerNorm<B>,
    fc1: Linear<B>,
    fc2: Linear<B>,
    final_layer_norm: LayerNorm<B>,
}

/// The encoder's output as one layer sees it.
pub struct Memory<'a, B: Backend> {
    pub projected: KeysAndValues<B>,
    pub plan: &'a Arc<AttentionPlan>,
}

impl<B: Kernels> DecoderLayer<B> {
    fn new(config: &Config, device: &B::Device) -> Self {
        let (width, inner) = (config.width, config.decoder.feed_forward);
        Self {
            self_attn: Projections::new(config, device),
            self_attn_layer_norm: LayerNorm::new(width, device),
            encoder_attn: Projections::new(config, device),
            encoder_attn_layer_norm: LayerNorm::new(width, device),
            fc1: Linear::new([width, inner], config, device),
            fc2: Linear::new([inner, width], config, device),
            final_layer_norm: LayerNorm::new(width, device),
        }
    }

    pub fn linear_layers(&mut self) -> Vec<(String, &mut Linear<B>)> {
        let mut layers = self.self_attn.linear_layers("self_attn");
        layers.extend(self.encoder_attn.linear_layers("encoder_attn"));
        layers.extend([("fc1".into(), &mut self.fc1), ("fc2".into(), &mut self.fc2)]);
        layers
    }

    /// Rounds the weights that every decoding step reads. The encoder's keys and values are
    /// projected only once, so theirs stay exact.
    pub fn rounded(mut self) -> Self {
        self.self_attn.q_proj = self.self_attn.q_proj.rounded();
        self.self_attn.k_proj = self.self_attn.k_proj.rounded();
        self.self_attn.v_proj = self.self_attn.v_proj.rounded();
        self.self_attn.out_proj = self.self_attn.out_proj.rounded();
        self.encoder_attn.q_proj = self.encoder_attn.q_proj.rounded();
        self.encoder_attn.out_proj = self.encoder_attn.out_proj.rounded();
        self.fc1 = self.fc1.rounded();
        self.fc2 = self.fc2.rounded();
        self
    }

    /// The layer from its self-attention's result, `mixed`, on. The caller computes that, since
    /// training does it under a causal mask and decoding from a cache.
    pub fn forward(
        &self,
        input: Tensor<B, 2>,
        mixed: Tensor<B, 2>,
        memory: Memory<'_, B>,
        config: &Config,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let dropout = |site| noise.fork(site).dropout(config.dropout);
        let update = self.self_attn.out_proj.forward(mixed);
        let hidden = self.self_attn_layer_norm.of_sum(update, dropout(0), input);

        let cross = self.encoder_attn.against(hidden.clone(), memory.projected);
        let update = (self.encoder_attn.out_proj).forward(B::attend(cross, memory.plan));
        let hidden = (self.encoder_attn_layer_norm).of_sum(update, dropout(1), hidden);

        let inner_dropout = noise.fork(2).dropout(config.activation_dropout);
        let inner = self.fc1.forward(hidden.clone());
        let update = B::gelu_project(inner, inner_dropout, self.fc2.dense());
        self.final_layer_norm.of_sum(update, dropout(3), hidden)
    }
}
