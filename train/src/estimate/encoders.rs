//! The cost of training on top of BERT, from timed steps on one example with one of its layers.

use burn::module::AutodiffModule;
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{
    Bert, BertConfig, RetrievalEngine, Scorer, ScorerConfig, ScoringEngine, Shapes, TextOptions,
    TrainingBackend,
};
use paperdeck_systems::Cuts;

use super::cost::{Cost, epochs_and_validations};
use super::speed::{any_weights, fastest};
use crate::job::Job;
use crate::tasks::{Retrieval, SentenceScoring, TrainingExample};

/// A backward pass costs about two forward ones.
const TRAINING_PASSES: f64 = 3.0;

pub fn scoring_cost<B: TrainingBackend>(
    job: &Job,
    task: &SentenceScoring,
    device: &B::Device,
) -> Cost {
    let (bert, shape) = (&task.bert.config, task.stored.network);
    let frozen = ScorerConfig {
        freezes_encoder: true,
        ..shape
    };
    let probe = Scorer::new(
        &frozen,
        one_layer::<B>(bert, device),
        frozen.initial_weights(bert, 0),
        device,
    );
    let (mut window, mut encoding) = (task.windows.train[0].clone(), 0.0);
    if frozen.has_fixed_vectors() {
        encoding = fastest::<B>(device, || {
            window.vectors = Some(probe.valid().vectors(&window))
        });
    }
    let options = TextOptions {
        noise: Noise::OFF,
        loss_scale: 1.0,
        recompute: false,
    };
    let head = fastest::<B>(device, || drop(probe.gradients(&window, options)))
        / window.source_tokens() as f64;
    let encoding = encoding * bert.stack.layers as f64 / window.source_tokens() as f64;
    let own = count(shape.shapes(bert));
    let mut cost = encoder_cost(job, bert, encoding, shape.freezes_encoder, task.cuts);
    let (epochs, validations) = epochs_and_validations(job);
    let [train, validation] = tokens(job);
    let windows = task.windows.train.iter().chain(&task.windows.validation);
    cost.seconds += head * (epochs * train + validations * validation / TRAINING_PASSES);
    cost.trained += own;
    cost.values += 4 * own + bert.width * windows.map(|it| it.sentences.len()).sum::<usize>();
    cost
}

pub fn retrieval_cost<B: TrainingBackend>(job: &Job, task: &Retrieval, device: &B::Device) -> Cost {
    let (bert, lookup) = (&task.bert.config, &task.lookups.train[0]);
    let probe = one_layer::<B::InnerBackend>(bert, device);
    let seconds = fastest::<B>(device, || drop(probe.relevance(lookup)));
    let encoding = seconds * bert.stack.layers as f64 / lookup.source_tokens() as f64;
    let mut cost = encoder_cost(job, bert, encoding, false, task.cuts);
    // It then finds the passages that the generator learns from.
    cost.seconds += encoding * tokens(job).iter().sum::<f64>();
    cost
}

/// `encoding` is the seconds of one token's forward pass.
fn encoder_cost(job: &Job, bert: &BertConfig, encoding: f64, is_frozen: bool, cuts: usize) -> Cost {
    let (weights, [train, validation]) = (count(bert.shapes()), tokens(job));
    let (epochs, validations) = epochs_and_validations(job);
    let passes = TRAINING_PASSES + f64::from(job.config.recompute);
    let longest = job.train.sources.iter().copied().max().unwrap_or(0);
    let held = if job.config.recompute {
        longest.min(BertConfig::PASS_TOKENS)
    } else {
        longest
    };
    let activations = held * bert.stack.layers * (8 * bert.width + bert.stack.feed_forward);
    let (trained, read, values) = match is_frozen {
        true => (0, train + validation, weights),
        false => (
            weights,
            passes * epochs * train + validations * validation,
            5 * weights + activations,
        ),
    };
    Cost {
        trained,
        seconds: encoding * read,
        values,
        cuts: Cuts {
            sources: cuts,
            targets: 0,
        },
    }
}

fn one_layer<B: Kernels>(bert: &BertConfig, device: &B::Device) -> Bert<B> {
    let mut config = bert.clone();
    config.stack.layers = 1;
    Bert::new(&config, any_weights(config.shapes()), device)
}

/// Of the training split and of the validation split.
fn tokens(job: &Job) -> [f64; 2] {
    [&job.train, &job.validation].map(|it| it.sources.iter().sum::<usize>() as f64)
}

fn count(shapes: Shapes) -> usize {
    shapes.values().map(|it| it.iter().product::<usize>()).sum()
}
