//! The kernels in plain tensor operations, which every backend runs and differentiates.

use burn::prelude::{Backend, Bool, Int, Tensor, TensorData};
use burn::tensor::activation::{log_softmax, softmax};

use super::plan::score_scale;
use super::{
    AdamWStep, AttentionPlan, Dense, Dropout, Moments, NORM_EPSILON, Norm, Pattern, Qkv, Span,
};

/// The fewest queries that the band takes at once; a narrow window would make many tiny products.
const SMALLEST_CHUNK: usize = 32;

pub fn indices<B: Backend>(
    ids: impl IntoIterator<Item = usize>,
    device: &B::Device,
) -> Tensor<B, 1, Int> {
    let ids: Vec<i32> = ids.into_iter().map(|id| id as i32).collect();
    Tensor::from_ints(ids.as_slice(), device)
}

pub fn lookup<B: Backend>(table: Tensor<B, 2>, ids: &[u32]) -> Tensor<B, 2> {
    let ids = indices(ids.iter().map(|&id| id as usize), &table.device());
    table.select(0, ids)
}

pub fn project<B: Backend>(input: Tensor<B, 2>, layer: Dense<B>) -> Tensor<B, 2> {
    input.matmul(layer.weight.transpose()) + layer.bias.unsqueeze()
}

pub fn gelu_project<B: Backend>(
    input: Tensor<B, 2>,
    mask: Dropout,
    layer: Dense<B>,
) -> Tensor<B, 2> {
    // Spelt out, because the gradient of burn's own GELU is the tanh approximation's.
    let gate = ((input.clone() * std::f32::consts::FRAC_1_SQRT_2).erf() + 1.0) * 0.5;
    project(dropout(input * gate, mask), layer)
}

pub fn add_norm<B: Backend>(
    input: Tensor<B, 2>,
    mask: Dropout,
    residual: Tensor<B, 2>,
    norm: Norm<B>,
) -> Tensor<B, 2> {
    let sum = dropout(input, mask) + residual;
    let centred = sum.clone() - sum.mean_dim(1);
    let variance = (centred.clone() * centred.clone()).mean_dim(1);
    centred / (variance + NORM_EPSILON).sqrt() * norm.gain.unsqueeze() + norm.bias.unsqueeze()
}

pub fn dropout<B: Backend>(input: Tensor<B, 2>, mask: Dropout) -> Tensor<B, 2> {
    if mask.is_off() {
        return input;
    }
    let factors: Vec<f32> = (0..input.shape().num_elements())
        .map(|index| mask.factor(index))
        .collect();
    let factors = Tensor::from_data(TensorData::new(factors, input.dims()), &input.device());
    input * factors
}

pub fn attend<B: Backend>(input: Qkv<B>, plan: &AttentionPlan) -> Tensor<B, 2> {
    let [tokens, width] = input.queries.dims();
    let by_head = |rows: Tensor<B, 2>| {
        let count = rows.dims()[0];
        rows.reshape([count, plan.heads, width / plan.heads])
            .swap_dims(0, 1)
    };
    let mut outputs = Vec::new();
    for (span, query_rows, key_rows) in plan.located().filter(|(span, ..)| span.queries > 0) {
        let queries = by_head(input.queries.clone().slice([query_rows])) * plan.scale;
        let keys = by_head(input.keys.clone().slice([key_rows.clone()]));
        let values = by_head(input.values.clone().slice([key_rows]));
        outputs.push(match &plan.pattern {
            Pattern::Full => weigh(queries, keys, values, None),
            Pattern::Causal => {
                let shape = [1, span.queries, span.keys];
                let hidden = mask::<B>(shape, &keys.device(), |_, query, key| key > query);
                weigh(queries, keys, values, Some(hidden))
            }
            Pattern::Band { reach, dilations } => {
                banded([queries, keys, values], span, *reach, dilations)
            }
        });
    }
    Tensor::cat(outputs, 1)
        .swap_dims(0, 1)
        .reshape([tokens, width])
}

/// Takes the queries a chunk at a time, with only the keys that the chunk can reach, which keeps
/// time and memory linear in the length. Tensors are `[heads, tokens, head width]`.
fn banded<B: Backend>(
    [queries, keys, values]: [Tensor<B, 3>; 3],
    span: &Span,
    reach: usize,
    dilations: &[usize],
) -> Tensor<B, 3> {
    let device = queries.device();
    let widest = reach * dilations.iter().max().unwrap_or(&1);
    let chunk = reach.max(SMALLEST_CHUNK);
    let chunks = (0..span.queries).step_by(chunk).map(|first| {
        let end = (first + chunk).min(span.queries);
        let near = first.saturating_sub(widest)..(end + widest).min(span.keys);
        let seen: Vec<usize> = (span.globals.iter().copied())
            .chain(near.filter(|&key| !span.is_global(key)))
            .collect();
        let shape = [dilations.len(), end - first, seen.len()];
        let hidden = mask::<B>(shape, &device, |head, query, column| {
            let (distance, step) = ((first + query).abs_diff(seen[column]), dilations[head]);
            column >= span.globals.len() && (distance > reach * step || distance % step != 0)
        });
        let seen = indices::<B>(seen, &device);
        weigh(
            queries.clone().narrow(1, first, end - first),
            keys.clone().select(1, seen.clone()),
            values.clone().select(1, seen),
            Some(hidden),
        )
    });
    let output = Tensor::cat(chunks.collect(), 1);
    let global_rows = mask::<B>([1, span.queries, 1], &device, |_, row, _| {
        span.is_global(row)
    });
    let global_rows = global_rows.expand(output.dims());
    output.mask_fill(global_rows, 0.0)
}

fn weigh<B: Backend>(
    queries: Tensor<B, 3>,
    keys: Tensor<B, 3>,
    values: Tensor<B, 3>,
    hidden: Option<Tensor<B, 3, Bool>>,
) -> Tensor<B, 3> {
    let mut scores = queries.matmul(keys.transpose());
    if let Some(hidden) = hidden {
        let hidden = hidden.expand(scores.dims());
        scores = scores.mask_fill(hidden, f32::NEG_INFINITY);
    }
    softmax(scores, 2).matmul(values)
}

fn mask<B: Backend>(
    shape: [usize; 3],
    device: &B::Device,
    is_set: impl Fn(usize, usize, usize) -> bool,
) -> Tensor<B, 3, Bool> {
    let [_, rows, columns] = shape;
    let cells: Vec<bool> = (0..shape.iter().product())
        .map(|cell: usize| {
            is_set(
                cell / (rows * columns),
                cell / columns % rows,
                cell % columns,
            )
        })
        .collect();
    Tensor::from_bool(TensorData::new(cells, shape), device)
}

pub fn cross_entropy<B: Backend>(
    input: Tensor<B, 2>,
    layer: Dense<B>,
    targets: &[u32],
) -> Tensor<B, 1> {
    let ids = indices::<B>(targets.iter().map(|&id| id as usize), &input.device());
    let chosen = log_softmax(project(input, layer), 1).gather(1, ids.unsqueeze_dim(1));
    -chosen.reshape([targets.len()])
}

pub fn write_rows<B: Backend>(
    cache: Tensor<B, 2>,
    first: usize,
    rows: Tensor<B, 2>,
) -> Tensor<B, 2> {
    let [count, width] = rows.dims();
    cache.slice_assign([first..first + count, 0..width], rows)
}

pub fn attend_rows<B: Backend>(input: Qkv<B>, heads: usize, rows: &[Vec<u32>]) -> Tensor<B, 2> {
    let [count, width] = input.queries.dims();
    let (length, head_width) = (rows[0].len(), width / heads);
    let gather = |cache: Tensor<B, 2>| {
        lookup(cache, &rows.concat())
            .reshape([count, length, heads, head_width])
            .swap_dims(1, 2)
            .reshape([count * heads, length, head_width])
    };
    let queries = input.queries.reshape([count * heads, 1, head_width]) * score_scale(head_width);
    weigh(queries, gather(input.keys), gather(input.values), None).reshape([count, width])
}

pub fn squared_norm<B: Backend>(input: Tensor<B, 1>) -> Tensor<B, 1> {
    (input.clone() * input).sum()
}

pub fn adamw<B: Backend>(
    parameter: Tensor<B, 1>,
    gradient: Tensor<B, 1>,
    moments: Moments<B>,
    step: AdamWStep,
) -> (Tensor<B, 1>, Moments<B>) {
    let gradient = gradient * step.gradient_scale;
    let first = moments.first * step.beta1 + gradient.clone() * (1.0 - step.beta1);
    let second = moments.second * step.beta2 + gradient.clone() * gradient * (1.0 - step.beta2);
    let spread = second.clone().sqrt() * step.second_scale + step.epsilon;
    let updated = parameter * step.shrink - first.clone() / spread * step.step_size;
    (updated, Moments { first, second })
}
