//! LED, the Longformer Encoder-Decoder (Beltagy, Peters and Cohan, 2020).
//!
//! LED is BART with one change: the encoder's self-attention is Longformer's, whose cost is linear
//! in the input. Its layers (`encoder.rs`) and its decoder (`decoder.rs`) are BART's. With a window
//! of 4 and a global first token, the rows attend to these columns:
//!
//! ```text
//!    dilation 1           dilation 2
//!    G G G G G G G G G    G G G G G G G G G     w  the sliding window, by the local projections
//!    g w w w . . . . .    g w . w . w . . .     g  a global token, seen by every token
//!    g w w w w . . . .    g . w . w . w . .     G  a global token's own attention over everything,
//!    g w w w w w . . .    g w . w . w . w .        by projections of its own
//!    g . w w w w w . .    g . w . w . w . w
//!    g . . w w w w w .    g w . w . w . w .
//! ```
//!
//! Shapes: `T` tokens of the whole batch, `G` global tokens, `W` width, `H` heads, `D = W / H`.

use std::sync::Arc;

use burn::module::Module;
use burn::prelude::{Backend, Int, Tensor};
use burn::tensor::IndexingUpdateOp;

use crate::kernels::{AttentionPlan, Kernels, Pattern, Qkv, Span, plain};
use crate::layers::{LayerShape, Linear, Projections};

/// A token sees itself and half of `window` tokens on each side. For a head with dilation `d` those
/// lie `d` apart, so it reaches `d` times as far for the same work.
pub fn sliding_window(window: usize, dilations: &[usize]) -> Pattern {
    Pattern::Band {
        reach: window / 2,
        dilations: dilations.to_vec(),
    }
}

/// `[T, W]` to `[T, W]`. `band` holds a `sliding_window`, and each sequence's global tokens.
pub fn self_attention<B: Kernels>(
    local: &Projections<B>,
    global: &GlobalAttention<B>,
    input: Tensor<B, 2>,
    band: &Arc<AttentionPlan>,
) -> Tensor<B, 2> {
    // One softmax over a token's window and the global tokens. Their own rows come out as zeros.
    let mixed = B::attend(local.against_itself(input.clone(), None), band);
    let output = local.out_proj.forward(mixed);
    let Some((global_rows, global_mixed)) = global.forward(input, band) else {
        return output;
    };
    // Filling those rows after the projection, which is linear, saves the backward pass a second
    // copy of the band's output.
    let mut unbiased = local.out_proj.dense();
    unbiased.bias = unbiased.bias.zeros_like();
    let global_output = B::project(global_mixed, unbiased);
    output.select_assign(0, global_rows, global_output, IndexingUpdateOp::Add)
}

/// The attention of the global tokens over their whole sequence.
#[derive(Module, Debug)]
pub struct GlobalAttention<B: Backend> {
    q_proj: Linear<B>,
    k_proj: Linear<B>,
    v_proj: Linear<B>,
}

impl<B: Kernels> GlobalAttention<B> {
    pub fn new(shape: &LayerShape, device: &B::Device) -> Self {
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

#[cfg(test)]
mod tests {
    use burn_flex::Flex;

    use super::*;
    use crate::kernels::Noise;
    use crate::{HostTensor, Parameters, StackConfig};

    #[test]
    fn the_global_shortcut_equals_projecting_every_token_also_with_dropout() {
        let (width, heads, tokens, device) = (6, 2, 9, Default::default());
        let wavy = |shape: Vec<usize>, phase: usize| HostTensor {
            values: (0..shape.iter().product())
                .map(|at: usize| ((7 * at + phase) as f32).sin())
                .collect(),
            shape,
        };
        let stack = StackConfig {
            layers: 1,
            heads,
            feed_forward: 1,
            positions: tokens,
        };
        let shape = LayerShape {
            attention_dropout: 0.4,
            ..LayerShape::new(width, &stack)
        };
        let global = GlobalAttention::<Flex>::new(&shape, &device);
        let shapes = global.shapes().into_iter().enumerate();
        let weights = shapes.map(|(phase, (path, shape))| (path, wavy(shape, phase)));
        let global = global.filled(weights.collect(), &device);
        let input: Tensor<Flex, 2> = wavy(vec![tokens, width], 9).on(&device);
        let span = Span {
            globals: vec![0],
            ..Span::new(tokens, tokens)
        };
        for noise in [Noise::OFF, Noise::seeded(1)] {
            let band = shape.plan(sliding_window(2, &[1, 1]), vec![span.clone()], noise);
            let (_, actual) = global.forward(input.clone(), &band).unwrap();
            let by_definition = AttentionPlan {
                dropout: band.dropout.fork(1),
                ..AttentionPlan::new(heads, width, Pattern::Full, vec![Span::new(1, tokens)])
            };
            let projected = Qkv {
                queries: global.q_proj.forward(input.clone().narrow(0, 0, 1)),
                keys: global.k_proj.forward(input.clone()),
                values: global.v_proj.forward(input.clone()),
                bias: None,
            };
            let errors = HostTensor::of(actual - plain::attend(projected, &by_definition)).values;
            assert!(errors.iter().all(|error| error.abs() < 1e-5), "{errors:?}");
        }
    }
}
