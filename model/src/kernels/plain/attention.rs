//! Attention in plain tensor operations. Masks are made on the device, from positions.

use std::ops::Range;

use burn::prelude::{Backend, Bool, Int, Tensor, TensorData};
use burn::tensor::activation::softmax;

use super::{indices, lookup};
use crate::kernels::half::{product, product_transposed};
use crate::kernels::{Ancestry, AttentionPlan, Dropout, Half, Kernels, Pattern, Qkv, Span};

/// The fewest queries that the band takes at once; a narrow window would make many tiny products.
const SMALLEST_CHUNK: usize = 32;

/// Queries, keys and values, each `[heads, tokens, head width]`.
type Heads<B> = [Tensor<B, 3>; 3];

pub fn attend<B: Kernels>(input: Qkv<B>, plan: &AttentionPlan) -> Tensor<B, 2> {
    let ([tokens, width], device) = (input.queries.dims(), input.queries.device());
    let by_head = |all: &Tensor<B, 2>, rows: Range<usize>| {
        let shape = [rows.len(), plan.heads, width / plan.heads];
        all.clone().slice([rows]).reshape(shape).swap_dims(0, 1)
    };
    let mut outputs = Vec::new();
    for (number, (span, query_rows, key_rows)) in plan.located().enumerate() {
        if span.queries == 0 {
            continue;
        }
        let dropout = plan.dropout.fork(number);
        let drop_out = |weights: Tensor<B, 3>| match dropout.is_off() {
            true => weights,
            false => B::dropout(weights.clone().flatten(0, 1), dropout).reshape(weights.dims()),
        };
        let heads = [
            by_head(&input.queries, query_rows) * plan.scale,
            by_head(&input.keys, key_rows.clone()),
            by_head(&input.values, key_rows),
        ];
        let bias = (input.bias.clone()).map(|it| spread(it, 0..span.queries, span.keys));
        outputs.push(match &plan.pattern {
            Pattern::Full => weigh(heads, bias, None, drop_out, plan.half),
            Pattern::Causal => {
                let later = offsets(0..span.queries, 0..span.keys, &device).greater_elem(0);
                weigh(heads, bias, Some(later), drop_out, plan.half)
            }
            Pattern::Band { reach, dilations } => {
                banded(heads, span, *reach, dilations, dropout, plan.half)
            }
        });
    }
    (Tensor::cat(outputs, 1).swap_dims(0, 1)).reshape([tokens, width])
}

/// Takes the queries a chunk at a time, with only the keys that the chunk can reach, which keeps
/// time and memory linear in the length.
fn banded<B: Backend>(
    [queries, keys, values]: Heads<B>,
    span: &Span,
    reach: usize,
    dilations: &[usize],
    dropout: Dropout,
    half: Option<Half>,
) -> Tensor<B, 3> {
    let device = queries.device();
    // No distance reaches the length, and with that as a bound no product leaves 32 bits.
    let furthest = |step: usize| (reach * step).min(span.keys);
    let by_head = |value: &dyn Fn(usize) -> usize| {
        let alike = dilations.iter().all(|&step| step == dilations[0]);
        let steps = &dilations[..if alike { 1 } else { dilations.len() }];
        indices::<B>(steps.iter().map(|&step| value(step)), &device).reshape([steps.len(), 1, 1])
    };
    let (steps, limits) = (by_head(&|step| step), by_head(&furthest));
    let widest = furthest(dilations.iter().copied().max().unwrap_or(1));
    let is_global = (0..span.keys).map(|key| usize::from(span.is_global(key)));
    let is_global = indices::<B>(is_global, &device).reshape([1, 1, span.keys]);
    // A global key is seen from every chunk through a column of its own, and hidden in the band.
    let globals = (!span.globals.is_empty()).then(|| {
        let rows = indices::<B>(span.globals.iter().copied(), &device);
        [&keys, &values].map(|all| all.clone().select(1, rows.clone()))
    });
    let chunk = reach.max(SMALLEST_CHUNK);
    let chunks = (0..span.queries).step_by(chunk).map(|first| {
        let end = (first + chunk).min(span.queries);
        let near = first.saturating_sub(widest)..(end + widest).min(span.keys);
        let shape = [steps.dims()[0], end - first, near.len()];
        let distances = offsets(first..end, near.clone(), &device)
            .abs()
            .expand(shape);
        // Positive for each reason to hide a key.
        let mut objections = (distances.clone() - limits.clone()).clamp_min(0)
            + distances.remainder(steps.clone().expand(shape))
            + is_global.clone().narrow(2, near.start, near.len());
        let mut seen = [&keys, &values].map(|all| all.clone().narrow(1, near.start, near.len()));
        if let Some(globals) = &globals {
            let none = Tensor::zeros([shape[0], shape[1], span.globals.len()], &device);
            objections = Tensor::cat(vec![none, objections], 2);
            seen = [0, 1].map(|it| Tensor::cat(vec![globals[it].clone(), seen[it].clone()], 1));
        }
        let ([keys, values], queries) = (seen, queries.clone().narrow(1, first, end - first));
        let columns: Vec<usize> = span.globals.iter().copied().chain(near).collect();
        weigh(
            [queries, keys, values],
            None,
            Some(objections.greater_elem(0)),
            |weights| drop_from_band(weights, dropout, span, first, &columns),
            half,
        )
    });
    let output = Tensor::cat(chunks.collect(), 1);
    let global_rows = is_global.reshape([1, span.keys, 1]).greater_elem(0);
    let global_rows = global_rows.expand(output.dims());
    output.mask_fill(global_rows, 0.0)
}

/// `weights` are those of the queries from `first` on, for the keys at `columns`.
fn drop_from_band<B: Backend>(
    weights: Tensor<B, 3>,
    dropout: Dropout,
    span: &Span,
    first: usize,
    columns: &[usize],
) -> Tensor<B, 3> {
    if dropout.is_off() {
        return weights;
    }
    let ([heads, queries, _], mut factors) = (weights.dims(), Vec::new());
    for head in 0..heads {
        for query in first..first + queries {
            let cells = columns
                .iter()
                .map(|&key| span.weight_index(head, query, key));
            factors.extend(cells.map(|cell| dropout.factor(cell)));
        }
    }
    let factors = Tensor::from_data(TensorData::new(factors, weights.dims()), &weights.device());
    weights * factors
}

/// Each key's position less each query's, as `[1, queries, keys]`.
fn offsets<B: Backend>(
    queries: Range<usize>,
    keys: Range<usize>,
    device: &B::Device,
) -> Tensor<B, 3, Int> {
    let (rows, columns) = ([1, queries.len(), 1], [1, 1, keys.len()]);
    indices::<B>(keys, device).reshape(columns) - indices::<B>(queries, device).reshape(rows)
}

/// A bias by offset, as `[heads, queries, keys]`.
fn spread<B: Backend>(bias: Tensor<B, 2>, queries: Range<usize>, keys: usize) -> Tensor<B, 3> {
    let ([heads, columns], count) = (bias.dims(), queries.len());
    let reach = (columns / 2) as i32;
    let chosen = offsets::<B>(queries, 0..keys, &bias.device()).clamp(-reach, reach) + reach;
    (bias.select(1, chosen.reshape([count * keys]))).reshape([heads, count, keys])
}

fn weigh<B: Backend>(
    [queries, keys, values]: Heads<B>,
    bias: Option<Tensor<B, 3>>,
    hidden: Option<Tensor<B, 3, Bool>>,
    drop_out: impl FnOnce(Tensor<B, 3>) -> Tensor<B, 3>,
    half: Option<Half>,
) -> Tensor<B, 3> {
    let mut scores = product_transposed(queries, keys, half);
    if let Some(bias) = bias {
        scores = scores + bias;
    }
    if let Some(hidden) = hidden {
        let hidden = hidden.expand(scores.dims());
        scores = scores.mask_fill(hidden, super::EXCLUDED);
    }
    product(drop_out(softmax(scores, 2)), values, half)
}

pub fn attend_rows<B: Backend>(input: Qkv<B>, seen: Ancestry<'_>) -> Tensor<B, 2> {
    let Ancestry { heads, scale, rows } = seen;
    let [count, width] = input.queries.dims();
    let (length, head_width) = (rows[0].len(), width / heads);
    let gather = |cache: Tensor<B, 2>| {
        lookup(cache, &rows.concat())
            .reshape([count, length, heads, head_width])
            .swap_dims(1, 2)
            .reshape([count * heads, length, head_width])
    };
    let queries = input.queries.reshape([count * heads, 1, head_width]) * scale;
    let bias = (input.bias).map(|it| spread(it, length - 1..length, length).repeat_dim(0, count));
    weigh(
        [queries, gather(input.keys), gather(input.values)],
        bias,
        None,
        |weights| weights,
        None,
    )
    .reshape([count, width])
}
