//! The encoder's layers, with full attention or with LED's sliding window and global tokens.
//!
//! Shapes: `T` tokens of the whole batch, `G` global tokens, `W` width, `H` heads, `D = W / H`.

use std::sync::Arc;

use burn::module::Module;
use burn::prelude::{Backend, Int, Tensor};
use burn::tensor::IndexingUpdateOp;

use crate::kernels::{AttentionPlan, Kernels, Noise, Pattern, Qkv, Span, plain};
use crate::layers::{LayerNorm, LayerShape, Linear, Projections, feed_forward};
use crate::network::Site;
use crate::tower::Tower;

pub type Encoder<B> = Tower<B, EncoderLayer<B>>;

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
        self.enter(tokens, positions, Site::SourceEmbedding.of(noise))
    }

    pub fn layer(
        &self,
        at: usize,
        input: Tensor<B, 2>,
        spans: &[Span],
        noise: Noise,
    ) -> Tensor<B, 2> {
        self.layers[at].forward(input, spans, self.bias(), Site::Encoder(at).of(noise))
    }

    pub fn finish(&self, hidden: Tensor<B, 2>, noise: Noise) -> Tensor<B, 2> {
        self.leave(hidden, Site::SourceEmbedding.of(noise))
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

    /// `[T, W]` to `[T, W]`.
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
        let mut spans = spans.to_vec();
        if self.global_attn.is_none() {
            spans.iter_mut().for_each(|span| span.globals.clear());
        }
        let plan = self.shape.plan(self.pattern.clone(), spans, noise);
        let mixed = B::attend(self.self_attn.against_itself(input.clone(), bias), &plan);
        let output = self.self_attn.out_proj.forward(mixed);
        let Some((rows, mixed)) = self
            .global_attn
            .as_ref()
            .and_then(|it| it.forward(input, &plan))
        else {
            return output;
        };
        // The band left zeros in these rows. Adding them after the projection, which is linear,
        // saves the backward pass a second copy of the band's output.
        let mut unbiased = self.self_attn.out_proj.dense();
        unbiased.bias = unbiased.bias.zeros_like();
        output.select_assign(0, rows, B::project(mixed, unbiased), IndexingUpdateOp::Add)
    }
}

/// The attention of the global tokens over their whole sequence.
#[derive(Module, Debug)]
struct GlobalAttention<B: Backend> {
    q_proj: Linear<B>,
    k_proj: Linear<B>,
    v_proj: Linear<B>,
}

impl<B: Kernels> GlobalAttention<B> {
    fn new(shape: &LayerShape, device: &B::Device) -> Self {
        let square = || Linear::new([shape.width; 2], shape, device);
        Self {
            q_proj: square(),
            k_proj: square(),
            v_proj: square(),
        }
    }

    /// The rows of the global tokens, if there are any, and their attention's result, `[G, W]`.
    ///
    /// No token's key or value is ever computed. Since `q · (K x) = (Kᵀ q) · x` and
    /// `Σ p (V x) = V (Σ p x)`, both projections move to the `G` rows and off the `T`. The key's
    /// bias shifts all of a query's scores alike, and so drops out of the softmax.
    fn forward(
        &self,
        input: Tensor<B, 2>,
        band: &AttentionPlan,
    ) -> Option<(Tensor<B, 1, Int>, Tensor<B, 2>)> {
        let rows: Vec<u32> = (band.located())
            .flat_map(|(span, rows, _)| span.globals.iter().map(move |at| (rows.start + at) as u32))
            .collect();
        if rows.is_empty() {
            return None;
        }
        let (count, heads, width) = (rows.len(), band.heads, input.dims()[1]);
        let by_head = [heads, width / heads, width];
        let queries = self.q_proj.forward(B::lookup(input.clone(), &rows));
        // [H, G, D] × [H, D, W]: each head of each global token becomes a query as wide as a token.
        let queries = (queries
            .reshape([count, heads, width / heads])
            .swap_dims(0, 1))
        .matmul(self.k_proj.dense().weight.reshape(by_head));
        let plan = Arc::new(AttentionPlan {
            heads: 1,
            scale: band.scale,
            half: band.half,
            dropout: band.dropout.fork(band.spans.len()),
            pattern: Pattern::Full,
            spans: (band.spans.iter())
                .map(|span| Span::new(span.globals.len() * heads, span.keys))
                .collect(),
        });
        let queries = queries.swap_dims(0, 1).reshape([count * heads, width]);
        let (means, weight_sums) = weighted_tokens(queries, input, &plan);
        let means = means.reshape([count, heads, width]);
        let value = self.v_proj.dense();
        // [H, G, W] × [H, W, D]
        let outputs = (means.swap_dims(0, 1)).matmul(value.weight.reshape(by_head).transpose());
        let bias = match weight_sums {
            None => value.bias.unsqueeze(),
            Some(sums) => {
                let by_head = value.bias.reshape([1, heads, width / heads]);
                (sums.reshape([count, heads, 1]) * by_head).reshape([count, width])
            }
        };
        let outputs = outputs.swap_dims(0, 1).reshape([count, width]) + bias;
        let rows = plain::indices(rows.iter().map(|&row| row as usize), &outputs.device());
        Some((rows, outputs))
    }
}

/// `Σ p x` for each query, and `Σ p` if dropout has made that other than 1.
fn weighted_tokens<B: Kernels>(
    queries: Tensor<B, 2>,
    tokens: Tensor<B, 2>,
    plan: &Arc<AttentionPlan>,
) -> (Tensor<B, 2>, Option<Tensor<B, 2>>) {
    let attend = |queries, tokens: Tensor<B, 2>| {
        let input = Qkv {
            queries,
            keys: tokens.clone(),
            values: tokens,
            bias: None,
        };
        B::attend(input, plan)
    };
    if plan.dropout.is_off() {
        return (attend(queries, tokens), None);
    }
    // One more feature, which is 1 in every token and 0 in every query, sums the weights.
    let width = tokens.dims()[1];
    let widened = |rows: Tensor<B, 2>, value: f32| {
        let column = Tensor::full([rows.dims()[0], 1], value, &rows.device());
        Tensor::cat(vec![rows, column], 1)
    };
    let mixed = attend(widened(queries, 0.0), widened(tokens, 1.0));
    (
        mixed.clone().narrow(1, 0, width),
        Some(mixed.narrow(1, width, 1)),
    )
}
