//! The decoder's layers.

use std::sync::Arc;

use burn::module::Module;
use burn::prelude::{Backend, Tensor};

use crate::kernels::{AttentionPlan, Kernels, Noise};
use crate::layers::{KeysAndValues, LayerNorm, LayerShape, Linear, Projections, feed_forward};

#[derive(Module, Debug)]
pub struct DecoderLayer<B: Backend> {
    self_attn: Projections<B>,
    self_attn_layer_norm: LayerNorm<B>,
    pub encoder_attn: Projections<B>,
    encoder_attn_layer_norm: LayerNorm<B>,
    fc1: Linear<B>,
    gate: Option<Linear<B>>,
    fc2: Linear<B>,
    final_layer_norm: LayerNorm<B>,
    #[module(skip)]
    shape: LayerShape,
}

/// The encoder's output as one layer sees it.
pub struct Memory<'a, B: Backend> {
    pub projected: KeysAndValues<B>,
    pub plan: &'a Arc<AttentionPlan>,
}

impl<B: Kernels> DecoderLayer<B> {
    pub fn new(shape: &LayerShape, device: &B::Device) -> Self {
        let widen = || Linear::new([shape.width, shape.feed_forward], shape, device);
        Self {
            self_attn: Projections::new(shape, device),
            self_attn_layer_norm: LayerNorm::new(shape, device),
            encoder_attn: Projections::new(shape, device),
            encoder_attn_layer_norm: LayerNorm::new(shape, device),
            fc1: widen(),
            gate: shape.is_gated.then(widen),
            fc2: Linear::new([shape.feed_forward, shape.width], shape, device),
            final_layer_norm: LayerNorm::new(shape, device),
            shape: *shape,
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
        self.gate = self.gate.map(Linear::rounded);
        self.fc2 = self.fc2.rounded();
        self
    }

    /// `attend` is the self-attention up to its output projection: training does it under a causal
    /// mask, and decoding from a cache.
    pub fn forward(
        &self,
        input: Tensor<B, 2>,
        attend: impl FnOnce(&Projections<B>, Tensor<B, 2>) -> Tensor<B, 2>,
        memory: Memory<'_, B>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let dropout = |site| noise.fork(site).dropout(self.shape.dropout);
        let norm = &self.self_attn_layer_norm;
        let mixed = attend(&self.self_attn, norm.before(input.clone()));
        let hidden = norm.after(self.self_attn.out_proj.forward(mixed), dropout(0), input);

        let norm = &self.encoder_attn_layer_norm;
        let cross = (self.encoder_attn).against(norm.before(hidden.clone()), memory.projected);
        let update = (self.encoder_attn.out_proj).forward(B::attend(cross, memory.plan));
        let hidden = norm.after(update, dropout(1), hidden);

        let update = feed_forward(
            self.final_layer_norm.before(hidden.clone()),
            [&self.fc1, &self.fc2],
            self.gate.as_ref(),
            self.shape.activation,
            noise.fork(2).dropout(self.shape.activation_dropout),
        );
        self.final_layer_norm.after(update, dropout(3), hidden)
    }
}
