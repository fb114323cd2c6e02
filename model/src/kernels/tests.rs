//! Each tuned kernel against its plain twin, in values and gradients, on seeded odd shapes.

use std::sync::Arc;

use burn::backend::Autodiff;
use burn::prelude::{Tensor, TensorData};
use burn::tensor::activation::softmax;
use burn_flex::Flex;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::HostTensor;

type Tracked = Autodiff<Flex>;
type Matrix = Tensor<Tracked, 2>;

fn random(shape: [usize; 2], seed: u64) -> Tensor<Flex, 2> {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    let values: Vec<f32> = (0..shape[0] * shape[1])
        .map(|_| generator.random_range(-2.0..2.0))
        .collect();
    Tensor::from_data(TensorData::new(values, shape), &Default::default())
}

/// Of the largest value: what sums in another order may differ by.
const F32_TOLERANCE: f32 = 3e-5;

#[track_caller]
fn assert_close<const D: usize>(actual: Tensor<Flex, D>, expected: Tensor<Flex, D>) {
    assert_within(F32_TOLERANCE, actual, expected);
}

#[track_caller]
fn assert_within<const D: usize>(
    tolerance: f32,
    actual: Tensor<Flex, D>,
    expected: Tensor<Flex, D>,
) {
    let (actual, expected) = (HostTensor::of(actual), HostTensor::of(expected));
    assert_eq!(actual.shape, expected.shape);
    let scale = (expected.values.iter()).fold(1.0f32, |most, it| most.max(it.abs()));
    for (index, (a, b)) in actual.values.iter().zip(&expected.values).enumerate() {
        assert!(
            (a - b).abs() <= tolerance * scale,
            "at {index}: {a} against {b}"
        );
    }
}

/// Runs both functions on the same random inputs, and pulls the same random slope back.
#[track_caller]
fn assert_twins<const N: usize>(
    shapes: [[usize; 2]; N],
    kernel: impl Fn([Matrix; N]) -> Matrix,
    twin: impl Fn([Matrix; N]) -> Matrix,
) {
    assert_twins_within(F32_TOLERANCE, shapes, kernel, twin);
}

#[track_caller]
fn assert_twins_within<const N: usize>(
    tolerance: f32,
    shapes: [[usize; 2]; N],
    kernel: impl Fn([Matrix; N]) -> Matrix,
    twin: impl Fn([Matrix; N]) -> Matrix,
) {
    let run = |function: &dyn Fn([Matrix; N]) -> Matrix| {
        let inputs: [Matrix; N] = std::array::from_fn(|index| {
            Tensor::from_inner(random(shapes[index], index as u64)).require_grad()
        });
        let output = function(inputs.clone());
        let slope = Tensor::from_inner(random(output.dims(), 99));
        let gradients = (output.clone() * slope).sum().backward();
        let gradients = inputs.map(|input| input.grad(&gradients).unwrap());
        std::iter::once(output.inner()).chain(gradients)
    };
    for (actual, expected) in run(&kernel).zip(run(&twin)) {
        assert_within(tolerance, actual, expected);
    }
}

fn layer(weight: Matrix, bias: Matrix) -> Dense<Tracked> {
    Dense {
        weight,
        int8: None,
        half: None,
        bias: bias.squeeze_dim(0),
    }
}

fn qkv<B: Kernels>([queries, keys, values]: [Tensor<B, 2>; 3]) -> Qkv<B> {
    Qkv {
        queries,
        keys,
        values,
        bias: None,
    }
}

fn biased<B: Kernels>([queries, keys, values, bias]: [Tensor<B, 2>; 4]) -> Qkv<B> {
    Qkv {
        bias: Some(bias),
        ..qkv([queries, keys, values])
    }
}

fn attention_shapes(plan: &AttentionPlan, head_width: usize) -> [[usize; 2]; 3] {
    let queries = plan.spans.iter().map(|span| span.queries).sum();
    let keys = plan.spans.iter().map(|span| span.keys).sum();
    [queries, keys, keys].map(|rows| [rows, plan.heads * head_width])
}

fn assert_attention_twins(pattern: Pattern, spans: Vec<Span>, heads: usize, head_width: usize) {
    let plan = Arc::new(AttentionPlan::new(
        heads,
        heads * head_width,
        pattern,
        spans,
    ));
    let shapes = attention_shapes(&plan, head_width);
    assert_twins(
        shapes,
        |inputs| Tracked::attend(qkv(inputs), &plan),
        |inputs| plain::attend(qkv(inputs), &plan),
    );
    // Without autodiff, a few queries take the decoding kernel.
    let inputs = || qkv([0, 1, 2].map(|index| random(shapes[index], index as u64)));
    assert_close(
        Flex::attend(inputs(), &plan),
        plain::attend(inputs(), &plan),
    );
    let dropping = Arc::new(AttentionPlan {
        dropout: Noise::seeded(3).dropout(0.3),
        ..AttentionPlan::clone(&plan)
    });
    assert_twins(
        shapes,
        |inputs| Tracked::attend(qkv(inputs), &dropping),
        |inputs| plain::attend(qkv(inputs), &dropping),
    );
    let narrow = Arc::new(AttentionPlan {
        half: Some(Half::Bf16),
        ..AttentionPlan::clone(&plan)
    });
    assert_twins_within(
        0.03,
        shapes,
        |inputs| Tracked::attend(qkv(inputs), &narrow),
        |inputs| plain::attend(qkv(inputs), &plan),
    );
}

#[test]
fn attention_dropout_drops_its_share_of_the_weights_and_scales_the_rest() {
    const KEYS: usize = 80;
    let plan = Arc::new(AttentionPlan {
        dropout: Noise::seeded(3).dropout(0.25),
        ..AttentionPlan::new(1, KEYS, Pattern::Full, vec![Span::new(100, KEYS)])
    });
    // Equal scores, and values that show each weight in a column of its own.
    let device = Default::default();
    let zeros = |rows| Tensor::zeros([rows, KEYS], &device);
    let inputs = qkv([zeros(100), zeros(KEYS), Tensor::eye(KEYS, &device)]);
    let mut weights = HostTensor::of(Flex::attend(inputs, &plan)).values;
    weights.retain(|&weight| weight != 0.0);
    assert!(weights.len().abs_diff(6000) < 150, "{}", weights.len());
    assert!(
        weights
            .iter()
            .all(|weight| (weight - 1.0 / 60.0).abs() < 1e-7)
    );
}

/// The band's definition, with a whole `n × n` mask for each head.
fn dense_band(inputs: [Matrix; 3], span: &Span, reach: usize, dilations: &[usize]) -> Matrix {
    let (length, width) = (span.keys, inputs[0].dims()[1] / dilations.len());
    let constant = |cell: &dyn Fn(usize, usize) -> f32, columns: usize| {
        let cells: Vec<f32> = (0..length * columns)
            .map(|at| cell(at / columns, at % columns))
            .collect();
        Matrix::from_data(
            TensorData::new(cells, [length, columns]),
            &Default::default(),
        )
    };
    let heads = dilations.iter().enumerate().map(|(head, &step)| {
        let [queries, keys, values] = inputs.clone().map(|it| it.narrow(1, head * width, width));
        let penalty = |query: usize, key: usize| {
            let in_band = (0..=reach).any(|hops| query.abs_diff(key) == hops * step);
            if in_band || span.globals.contains(&key) {
                0.0
            } else {
                -1e9
            }
        };
        let scores = queries.matmul(keys.transpose()) / (width as f32).sqrt();
        softmax(scores + constant(&penalty, length), 1).matmul(values)
    });
    let is_local = |row: usize, _| f32::from(!span.globals.contains(&row));
    Tensor::cat(heads.collect(), 1) * constant(&is_local, 1)
}

/// Every kernel with `unsafe` code, on sizes at the edges of its tiles: few enough for valgrind.
#[test]
fn small_cases() {
    for (rows, inputs, outputs) in [
        (1, 1, 1),
        (5, 19, 9),
        (33, 1, 17),
        (37, 261, 71),
        (49, 9, 1),
    ] {
        let shapes = [[rows, inputs], [outputs, inputs], [1, outputs]];
        let twin = |[input, weight, bias]: [Matrix; 3]| plain::project(input, layer(weight, bias));
        for (half, tolerance) in [(None, F32_TOLERANCE), (Some(Half::Bf16), 0.02)] {
            let kernel = |[input, weight, bias]: [Matrix; 3]| {
                Tracked::project(
                    input,
                    Dense {
                        half,
                        ..layer(weight, bias)
                    },
                )
            };
            assert_twins_within(tolerance, shapes, kernel, twin);
        }
        assert_int8_twins(rows, inputs, outputs);
    }
    let banded = Span {
        globals: vec![0, 66],
        ..Span::new(67, 67)
    };
    let band = Pattern::Band {
        reach: 3,
        dilations: vec![1, 2],
    };
    assert_attention_twins(band, vec![banded], 2, 9);
    assert_attention_twins(
        Pattern::Causal,
        vec![Span::new(1, 1), Span::new(18, 18)],
        1,
        17,
    );
    assert_attention_twins(Pattern::Full, vec![Span::new(3, 195)], 2, 5);
}

fn assert_int8_twins(rows: usize, inputs: usize, outputs: usize) {
    let exact = HostTensor::of(random([outputs, inputs], 1)).values;
    let mut rounded = exact.clone();
    let int8 = Arc::new(Int8Matrix::round(&mut rounded, inputs));
    // Half a step of a row whose largest value is at most 2.
    assert!(
        exact
            .iter()
            .zip(&rounded)
            .all(|(a, b)| (a - b).abs() <= 1.001 / 127.0)
    );
    let layer = || Dense {
        weight: Tensor::from_data(
            TensorData::new(rounded.clone(), [outputs, inputs]),
            &Default::default(),
        ),
        bias: random([1, outputs], 2).squeeze_dim(0),
        int8: Some(int8.clone()),
        half: None,
    };
    let input = random([rows, inputs], 3);
    assert_close(
        Flex::project(input.clone(), layer()),
        plain::project(input, layer()),
    );
}

fn to_eight_significant_bits(tensor: Tensor<Flex, 2>) -> Tensor<Flex, 2> {
    let mut host = HostTensor::of(tensor);
    for value in host.values.iter_mut().filter(|value| **value != 0.0) {
        let step = 2f32.powi(f64::from(value.abs()).log2().floor() as i32 - 7);
        *value = (*value / step).round_ties_even() * step;
    }
    host.on(&Default::default())
}

fn banded_span(longest: usize) -> impl Strategy<Value = Span> {
    (1..longest).prop_flat_map(|length| {
        prop::collection::btree_set(0..length, 0..=length.min(4)).prop_map(move |globals| Span {
            globals: globals.into_iter().collect(),
            ..Span::new(length, length)
        })
    })
}

fn head_width() -> impl Strategy<Value = usize> {
    prop_oneof![1..20usize, Just(64), Just(83)]
}

fn row_count() -> impl Strategy<Value = usize> {
    prop_oneof![1..10usize, 25..130usize]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(2021),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn linear(rows in row_count(), inputs in 1..600usize, outputs in 1..900usize) {
        assert_twins(
            [[rows, inputs], [outputs, inputs], [1, outputs]],
            |[input, weight, bias]| Tracked::project(input, layer(weight, bias)),
            |[input, weight, bias]| plain::project(input, layer(weight, bias)),
        );
    }

    #[test]
    fn linear_in_bf16(rows in 40..130usize, inputs in 1..1200usize, outputs in 1..900usize) {
        let [input, weight, slope] = [[rows, inputs], [outputs, inputs], [rows, outputs]]
            .map(|shape| random(shape, shape[0] as u64));
        let leaves = [&input, &weight].map(|values| Matrix::from_inner(values.clone()).require_grad());
        let bias = random([1, outputs], 2);
        let narrow = Dense { half: Some(Half::Bf16), ..layer(leaves[1].clone(), Matrix::from_inner(bias.clone())) };
        let output = Tracked::project(leaves[0].clone(), narrow);
        let gradients = (output.clone() * Matrix::from_inner(slope.clone())).sum().backward();
        let [input, weight, slope] = [input, weight, slope].map(to_eight_significant_bits);
        assert_close(output.inner(), input.clone().matmul(weight.clone().transpose()) + bias);
        assert_close(leaves[0].grad(&gradients).unwrap(), slope.clone().matmul(weight));
        assert_close(leaves[1].grad(&gradients).unwrap(), slope.transpose().matmul(input));
    }

    #[test]
    fn activate_project(rows in row_count(), inputs in 1..600usize, rate in prop_oneof![Just(0.0), Just(0.3f32)]) {
        let dropout = Noise::seeded(5).dropout(rate);
        for activation in [Activation::Gelu, Activation::Relu] {
            assert_twins(
                [[rows, inputs], [7, inputs], [1, 7]],
                |[input, weight, bias]| Tracked::activate_project(input * 3.0, activation, dropout, layer(weight, bias)),
                |[input, weight, bias]| plain::activate_project(input * 3.0, activation, dropout, layer(weight, bias)),
            );
        }
    }

    #[test]
    fn int8(rows in row_count(), inputs in 1..200usize, outputs in 1..900usize) {
        assert_int8_twins(rows, inputs, outputs);
    }

    #[test]
    fn add_norm_and_dropout(rows in row_count(), width in 3..800usize, rate in prop_oneof![Just(0.0), Just(0.3f32)], centres: bool) {
        let dropout = Noise::seeded(5).dropout(rate);
        let norm = |gain: Matrix, bias: Matrix| Norm { gain: gain.squeeze_dim(0), bias: bias.squeeze_dim(0), kind: NormKind { epsilon: 0.1, centres } };
        assert_twins(
            [[rows, width], [1, width], [1, width]],
            |[input, gain, bias]| Tracked::norm(input + 0.5, norm(gain, bias)),
            |[input, gain, bias]| plain::norm(input + 0.5, norm(gain, bias)),
        );
        assert_twins(
            [[rows, width], [rows, width], [1, width], [1, width]],
            |[input, rest, gain, bias]| Tracked::add_norm(input, dropout, rest, norm(gain, bias)),
            |[input, rest, gain, bias]| plain::add_norm(input, dropout, rest, norm(gain, bias)),
        );
        assert_twins(
            [[rows, width]],
            |[input]| Tracked::dropout(input * 2.0, dropout),
            |[input]| plain::dropout(input * 2.0, dropout),
        );
        assert_twins(
            [[rows, width]],
            |[input]| gpu::dropout(input * 2.0, dropout),
            |[input]| plain::dropout(input * 2.0, dropout),
        );
    }

    #[test]
    fn lookup(ids in prop::collection::vec(0..9u32, 1..30), width in 1..40usize) {
        assert_twins(
            [[9, width]],
            |[table]| Tracked::lookup(table, &ids),
            |[table]| plain::lookup(table, &ids),
        );
    }

    #[test]
    fn cross_entropy(
        ids in prop::collection::vec(0..301u32, 1..50),
        width in 1..20usize,
        smoothing in prop_oneof![Just(0.0), Just(0.2f32)],
    ) {
        let targets = Targets { ids: &ids, smoothing };
        assert_twins(
            [[ids.len(), width], [301, width], [1, 301]],
            |[input, weight, bias]| Tracked::cross_entropy(input, layer(weight, bias), targets).unsqueeze(),
            |[input, weight, bias]| plain::cross_entropy(input, layer(weight, bias), targets).unsqueeze(),
        );
    }

    #[test]
    fn ranking(
        (vocabulary, banned) in prop_oneof![2..9u32, 200..700u32].prop_flat_map(|size| {
            (Just(size), prop::collection::vec(prop::collection::vec(0..size, 0..9), 1..5))
        }),
        count in 1..12usize,
    ) {
        let logits = random([banned.len(), vocabulary as usize], 4);
        let actual = Flex::rank(logits.clone(), &banned, count);
        let expected = plain::rank(logits, &banned, count);
        prop_assert_eq!(actual.len(), expected.len());
        for (actual, expected) in actual.iter().zip(&expected) {
            prop_assert_eq!(&actual.best, &expected.best);
            prop_assert!((actual.normaliser - expected.normaliser).abs() < 1e-5);
        }
    }

    #[test]
    fn band(
        spans in prop::collection::vec(banded_span(330), 1..3),
        reach in prop_oneof![1..6usize, 60..140usize],
        dilations in prop::collection::vec(1..4usize, 1..3),
        head_width in head_width(),
    ) {
        let heads = dilations.len();
        assert_attention_twins(Pattern::Band { reach, dilations }, spans, heads, head_width);
    }

    #[test]
    fn the_band_is_masked_dense_attention(
        span in banded_span(90),
        reach in 1..9usize,
        dilations in prop::collection::vec(1..6usize, 1..4),
    ) {
        let pattern = Pattern::Band { reach, dilations: dilations.clone() };
        let heads = dilations.len();
        let plan = Arc::new(AttentionPlan::new(heads, heads * 5, pattern, vec![span.clone()]));
        assert_twins(
            attention_shapes(&plan, 5),
            |inputs| Tracked::attend(qkv(inputs), &plan),
            |inputs| dense_band(inputs, &span, reach, &dilations),
        );
    }

    #[test]
    fn causal(lengths in prop::collection::vec(1..260usize, 1..3), head_width in head_width()) {
        let spans = lengths.iter().map(|&length| Span::new(length, length)).collect();
        assert_attention_twins(Pattern::Causal, spans, 2, head_width);
    }

    #[test]
    fn full(
        first in (row_count(), 1..450usize),
        second in (0..3usize, 1..20usize),
        heads in 1..4usize,
        head_width in head_width(),
    ) {
        let spans = [second, first].map(|(queries, keys)| Span::new(queries, keys));
        assert_attention_twins(Pattern::Full, spans.to_vec(), heads, head_width);
    }

    #[test]
    fn bias_by_offset(lengths in prop::collection::vec(1..260usize, 1..3), reach in 0..140usize, is_causal: bool) {
        let spans = lengths.iter().map(|&length| Span::new(length, length)).collect();
        let pattern = if is_causal { Pattern::Causal } else { Pattern::Full };
        let plan = Arc::new(AttentionPlan::new(2, 14, pattern, spans));
        let [queries, keys, values] = attention_shapes(&plan, 7);
        assert_twins(
            [queries, keys, values, [2, 2 * reach + 1]],
            |inputs| Tracked::attend(biased(inputs), &plan),
            |inputs| plain::attend(biased(inputs), &plan),
        );
    }

    #[test]
    fn caches(
        rows in (1..40usize).prop_flat_map(|length| {
            prop::collection::vec(prop::collection::vec(0..50u32, length), 1..6)
        }),
        head_width in head_width(),
    ) {
        let width = 3 * head_width;
        let inputs = || qkv([random([rows.len(), width], 1), random([50, width], 2), random([50, width], 3)]);
        let seen = Ancestry { heads: 3, scale: 0.3, rows: &rows };
        for bias in [None, Some(random([3, 21], 4))] {
            let inputs = || Qkv { bias: bias.clone(), ..inputs() };
            assert_close(Flex::attend_rows(inputs(), seen), plain::attend_rows(inputs(), seen));
        }
        let (cache, new) = (inputs().keys, inputs().queries);
        assert_close(Flex::write_rows(cache.clone(), 7, new.clone()), plain::write_rows(cache, 7, new));
    }

    #[test]
    fn optimiser(count in 1..70_000usize) {
        let flat = |seed| random([1, count], seed).squeeze_dim::<1>(0);
        let moments = || Moments { first: flat(3), second: flat(4).abs() };
        let step = AdamWStep {
            gradient_scale: 0.7,
            shrink: 0.9,
            beta1: 0.8,
            beta2: 0.6,
            epsilon: 0.05,
            step_size: 0.3,
            second_scale: 1.4,
        };
        let actual = Flex::adamw(flat(1), flat(2), moments(), step);
        let expected = plain::adamw(flat(1), flat(2), moments(), step);
        assert_close(actual.0, expected.0);
        assert_close(actual.1.first, expected.1.first);
        assert_close(actual.1.second, expected.1.second);
        assert_close(Flex::squared_norm(flat(1)), plain::squared_norm(flat(1)));
    }
}
