//! The encoder and its layers, for every family. `led.rs` has the attention that sets LED apart.

use burn::module::Module;
use burn::prelude::{Backend, Tensor};

use crate::dropout_site::DropoutSite;
use crate::kernels::{Kernels, Noise, Pattern, Span};
use crate::layers::{LayerNorm, LayerShape, Linear, Projections, feed_forward};
use crate::led::{self, GlobalAttention};
use crate::stack::Stack;

pub type Encoder<B> = Stack<B, EncoderLayer<B>>;

impl<B: Kernels> Encoder<B> {
    /// From embedded tokens to the encoder's output.
    pub fn forward(&self, tokens: Tensor<B, 2>, spans: &[Span], noise: Noise) -> Tensor<B, 2> {
        let hidden = (0..self.layers.len()).fold(self.start(tokens, spans, noise), |hidden, at| {
            self.layer(at, hidden, spans, noise)
        });
        self.finish(hidden, noise)
    }

    pub fn start(&self, tokens: Tensor<B, 2>, spans: &[Span], noise: Noise) -> Tensor<B, 2> {
        let positions = spans.iter().flat_map(|span| 0..span.keys);
        self.enter(tokens, positions, DropoutSite::SourceEmbedding.of(noise))
    }

    pub fn layer(
        &self,
        at: usize,
        input: Tensor<B, 2>,
        spans: &[Span],
        noise: Noise,
    ) -> Tensor<B, 2> {
        self.layers[at].forward(
            input,
            spans,
            self.bias(),
            DropoutSite::Encoder(at).of(noise),
        )
    }

    pub fn finish(&self, hidden: Tensor<B, 2>, noise: Noise) -> Tensor<B, 2> {
        self.leave(hidden, DropoutSite::SourceEmbedding.of(noise))
    }
}

#[derive(Module, Debug)]
pub struct EncoderLayer<B: Backend> {
    self_attn: Projections<B>,
    global_attn: Option<GlobalAttention<B>>,
    self_attn_layer_norm: LayerNorm<B>,
    fc1: Linear<B>,
    gate: Option<Linear<B>>,
    fc2: Linear<B>,
    final_layer_norm: LayerNorm<B>,
    #[module(skip)]
    pattern: Pattern,
    #[module(skip)]
    shape: LayerShape,
}

impl<B: Kernels> EncoderLayer<B> {
    pub fn new(shape: &LayerShape, pattern: Pattern, device: &B::Device) -> Self {
        let widen = || Linear::new([shape.width, shape.feed_forward], shape, device);
        let is_banded = matches!(pattern, Pattern::Band { .. });
        Self {
            self_attn: Projections::new(shape, device),
            global_attn: is_banded.then(|| GlobalAttention::new(shape, device)),
            self_attn_layer_norm: LayerNorm::new(shape, device),
            fc1: widen(),
            gate: shape.is_gated.then(widen),
            fc2: Linear::new([shape.feed_forward, shape.width], shape, device),
            final_layer_norm: LayerNorm::new(shape, device),
            pattern,
            shape: *shape,
        }
    }

    pub fn linear_layers(&mut self) -> Vec<(String, &mut Linear<B>)> {
        let mut layers = self.self_attn.linear_layers("self_attn");
        layers.extend([("fc1".into(), &mut self.fc1), ("fc2".into(), &mut self.fc2)]);
        layers
    }

    /// `[tokens, width]` to the same.
    pub fn forward(
        &self,
        input: Tensor<B, 2>,
        spans: &[Span],
        bias: Option<Tensor<B, 2>>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let dropout = |site| noise.fork(site).dropout(self.shape.dropout);
        let norm = &self.self_attn_layer_norm;
        let attended = self.attend(norm.before(input.clone()), spans, bias, noise.fork(3));
        let hidden = norm.after(attended, dropout(0), input);
        let update = feed_forward(
            self.final_layer_norm.before(hidden.clone()),
            [&self.fc1, &self.fc2],
            self.gate.as_ref(),
            self.shape.activation,
            noise.fork(1).dropout(self.shape.activation_dropout),
        );
        self.final_layer_norm.after(update, dropout(2), hidden)
    }

    fn attend(
        &self,
        input: Tensor<B, 2>,
        spans: &[Span],
        bias: Option<Tensor<B, 2>>,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let plan = |spans| self.shape.plan(self.pattern.clone(), spans, noise);
        if let Some(global) = &self.global_attn {
            return led::self_attention(&self.self_attn, global, input, &plan(spans.to_vec()));
        }
        let without_globals = spans.iter().map(|span| Span::new(span.queries, span.keys));
        let projected = self.self_attn.against_itself(input, bias);
        let mixed = B::attend(projected, &plan(without_globals.collect()));
        self.self_attn.out_proj.forward(mixed)
    }
}
