//! The encoder: BART's, or LED's with a sliding window and global tokens.
//!
//! Shapes: `T` tokens of the whole batch, `G` global tokens, `W` width, `H` heads, `D = W / H`.

use std::sync::Arc;

use burn::module::Module;
use burn::prelude::{Backend, Int, Tensor};
use burn::tensor::IndexingUpdateOp;

use crate::kernels::{AttentionPlan, Kernels, Noise, Pattern, Qkv, Span, plain};
use crate::layers::{Embedding, LayerNorm, Linear, Projections};
use crate::{Config, EncoderAttention, Source};

#[derive(Module, Debug)]
pub struct Encoder<B: Backend> {
    pub embed_positions: Embedding<B>,
    pub layernorm_embedding: LayerNorm<B>,
    pub layers: Vec<EncoderLayer<B>>,
}

impl<B: Kernels> Encoder<B> {
    pub fn new(config: &Config, device: &B::Device) -> Self {
        let positions = config.encoder.positions + config.position_offset;
        Self {
            embed_positions: Embedding::new(positions, config.width, device),
            layernorm_embedding: LayerNorm::new(config.width, device),
            layers: (0..config.encoder.layers)
                .map(|index| EncoderLayer::new(config, index, device))
                .collect(),
        }
    }
}

#[derive(Module, Debug)]
pub struct EncoderLayer<B: Backend> {
    self_attn: Projections<B>,
    global_attn: Option<GlobalAttention<B>>,
    self_attn_layer_norm: LayerNorm<B>,
    fc1: Linear<B>,
    fc2: Linear<B>,
    final_layer_norm: LayerNorm<B>,
    #[module(skip)]
    pattern: Pattern,
}

impl<B: Kernels> EncoderLayer<B> {
    fn new(config: &Config, index: usize, device: &B::Device) -> Self {
        let (width, inner) = (config.width, config.encoder.feed_forward);
        let (pattern, global_attn) = match &config.encoder_attention {
            EncoderAttention::Full => (Pattern::Full, None),
            EncoderAttention::Windowed { windows, dilations } => {
                let band = Pattern::Band {
                    reach: windows[index] / 2,
                    dilations: dilations[index].clone(),
                };
                (band, Some(GlobalAttention::new(config, device)))
            }
        };
        Self {
            self_attn: Projections::new(config, device),
            global_attn,
            self_attn_layer_norm: LayerNorm::new(width, device),
            fc1: Linear::new([width, inner], config, device),
            fc2: Linear::new([inner, width], config, device),
            final_layer_norm: LayerNorm::new(width, device),
            pattern,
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
        sources: &[&Source],
        config: &Config,
        noise: Noise,
    ) -> Tensor<B, 2> {
        let attended = self.attend(input.clone(), sources, config);
        let dropout = |site| noise.fork(site).dropout(config.dropout);
        let hidden = (self.self_attn_layer_norm).of_sum(attended, dropout(0), input);
        let inner_dropout = noise.fork(1).dropout(config.activation_dropout);
        let inner = self.fc1.forward(hidden.clone());
        let update = B::gelu_project(inner, inner_dropout, self.fc2.dense());
        self.final_layer_norm.of_sum(update, dropout(2), hidden)
    }

    fn attend(&self, input: Tensor<B, 2>, sources: &[&Source], config: &Config) -> Tensor<B, 2> {
        let spans = sources.iter().map(|source| Span {
            globals: match self.global_attn {
                Some(_) => source.globals.clone(),
                None => Vec::new(),
            },
            ..Span::new(source.ids.len(), source.ids.len())
        });
        let heads = config.encoder.heads;
        let plan = AttentionPlan::new(heads, config.width, self.pattern.clone(), spans.collect());
        let plan = Arc::new(plan.multiplying_in(config.half));
        let mixed = B::attend(self.self_attn.against_itself(input.clone()), &plan);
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
    fn new(config: &Config, device: &B::Device) -> Self {
        let square = || Linear::new([config.width; 2], config, device);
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
            pattern: Pattern::Full,
            spans: (band.spans.iter())
                .map(|span| Span::new(span.globals.len() * heads, span.keys))
                .collect(),
        });
        let against_tokens = Qkv {
            queries: queries.swap_dims(0, 1).reshape([count * heads, width]),
            keys: input.clone(),
            values: input,
        };
        let means = B::attend(against_tokens, &plan).reshape([count, heads, width]);
        let value = self.v_proj.dense();
        // [H, G, W] × [H, W, D]
        let outputs = (means.swap_dims(0, 1)).matmul(value.weight.reshape(by_head).transpose());
        let outputs = outputs.swap_dims(0, 1).reshape([count, width]) + value.bias.unsqueeze();
        let rows = plain::indices(rows.iter().map(|&row| row as usize), &outputs.device());
        Some((rows, outputs))
    }
}
