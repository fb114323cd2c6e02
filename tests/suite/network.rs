//! What must hold of the network whatever its weights.

use burn::backend::Autodiff;
use burn_flex::Flex;
use paperdeck_model::kernels::Noise;
use paperdeck_model::search::Extension;
use paperdeck_model::{
    EncoderAttention, EncoderCache, EncoderPass, Engine, Example, HostTensor, Incremental,
    Learning, Source, StepOptions,
};

use crate::parity::{Case, assert_same_gradient, mean_loss};
use crate::support::assert_close;

fn example(length: usize) -> Example {
    Example {
        source: Source::new((0..length as u32).map(|at| 5 + at * 7).collect()),
        labels: (0..length as u32 % 7 + 1).map(|at| 9 + at * 3).collect(),
    }
}

#[test]
fn only_a_global_token_sees_past_its_window() {
    let network = Case::new("led").network::<Flex>();
    let first_token = |last: u32, globals: Vec<usize>| {
        let mut ids = example(40).source.ids;
        ids[39] = last;
        network.encoded(&[Source { ids, globals }]).values[..16].to_vec()
    };
    assert_ne!(first_token(5, vec![0]), first_token(6, vec![0]));
    assert_eq!(first_token(5, vec![]), first_token(6, vec![]));
}

#[test]
fn dilation_widens_what_a_token_sees() {
    let mut case = Case::new("led");
    let mut sees = |step: usize, position: usize| {
        case.config.encoder_attention = EncoderAttention::Windowed {
            windows: vec![4, 8],
            dilations: vec![vec![1; 4], vec![1, 1, 1, step]],
        };
        let [before, after] = [5, 6].map(|id| {
            let (mut ids, globals) = (example(40).source.ids, Vec::new());
            ids[position] = id;
            case.network::<Flex>()
                .encoded(&[Source { ids, globals }])
                .values[..16]
                .to_vec()
        });
        before != after
    };
    assert_eq!(
        [sees(1, 6), sees(1, 7), sees(3, 14), sees(3, 15)],
        [true, false, true, false]
    );
}

#[test]
fn decoding_from_the_cache_gives_the_logits_of_training() {
    let (network, example) = (Case::new("led").network::<Flex>(), example(40));
    let mut decoder = Incremental::new(&network, &[&example.source], example.labels.len());
    let stepped = example
        .decoder_input(2)
        .enumerate()
        .flat_map(|(step, token)| {
            let logits = decoder.logits(&[Extension {
                source: 0,
                parent: (step > 0).then_some(0),
                token,
            }]);
            HostTensor::of(logits).values
        });
    let stepped: Vec<_> = stepped.collect();
    assert_close(
        &stepped,
        &network.target_logits(&[example]).values,
        2e-5,
        "logits",
    );
}

#[test]
fn a_row_of_a_ragged_batch_equals_that_row_alone() {
    for model in ["led", "bart"] {
        let (network, batch) = (
            Case::new(model).network::<Flex>(),
            [1, 3, 4, 5, 9].map(example),
        );
        let alone: Vec<_> = batch
            .chunks(1)
            .flat_map(|row| network.target_logits(row).values)
            .collect();
        assert_close(&network.target_logits(&batch).values, &alone, 2e-5, model);
    }
}

#[test]
fn recomputation_gives_the_same_gradients_with_dropout_on() {
    let mut case = Case::new("led");
    (case.config.dropout, case.config.activation_dropout) = (0.2, 0.2);
    case.config.attention_dropout = 0.2;
    let network = case.network::<Autodiff<Flex>>();
    let step = |noise, encoder| {
        let options = StepOptions {
            noise,
            encoder,
            ..mean_loss(&case.batch)
        };
        let (loss, gradients) = network.gradients(&case.batch, options);
        (loss, network.named_gradients(&gradients))
    };
    let (stored, recomputed) = (
        step(Noise::seeded(1), EncoderPass::Stored),
        step(Noise::seeded(1), EncoderPass::Recomputed),
    );
    assert_ne!(stored.0, step(Noise::seeded(2), EncoderPass::Stored).0);
    // Where no gradient is kept, the global token's attention takes the decoding kernel.
    assert_close(&[recomputed.0], &[stored.0], 2e-6, "loss");
    assert_eq!(stored.1.len(), recomputed.1.len());
    for (path, gradient) in &stored.1 {
        // To rounding only: the two graphs add a tensor's gradients up in different orders.
        assert_same_gradient(&recomputed.1[path].values, &gradient.values, path);
    }
}

#[test]
fn a_cached_source_is_not_encoded_again() {
    let (mut case, cache) = (Case::new("led"), EncoderCache::default());
    let (sources, first) = (
        [example(9).source, example(20).source],
        case.network::<Flex>(),
    );
    case.weights
        .get_mut("encoder.layernorm_embedding.bias")
        .unwrap()
        .values[0] += 1.0;
    let second = case.network::<Flex>();
    cache.encode(&first, &[&sources[1]]);
    let expected = [
        second.encoded(&sources[..1]).values,
        first.encoded(&sources[1..]).values,
    ];
    assert_eq!(
        HostTensor::of(cache.encode(&second, &sources.each_ref())).values,
        expected.concat()
    );
}
