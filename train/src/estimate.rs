//! What a run would cost, for `--dry-run`. Time is the run's arithmetic over the rate at which this
//! machine trains a one-layer copy of the network; memory is a count of what a step holds.

use std::time::Instant;

use burn::prelude::Tensor;
use burn::train::TrainStep;
use paperdeck_model::kernels::{AdamWStep, Kernels, Moments};
use paperdeck_model::{
    BackendKind, Config, EncoderAttention, Example, HostTensor, Source, Task, Trainer,
};
use serde::Serialize;

use crate::TrainConfig;
use crate::batching::Step;
use crate::job::Job;
use crate::student::{Student, passes, trained_count};

/// The program itself, the tokeniser, and what the allocator keeps.
const FIXED_BYTES: f64 = 3e8;

#[derive(Debug, Serialize)]
pub struct Estimate {
    pub model: &'static str,
    pub examples: usize,
    pub validation_examples: usize,
    pub steps: usize,
    /// Of one epoch.
    pub source_tokens: usize,
    pub target_tokens: usize,
    /// Training examples that are truncated.
    pub cut_sources: usize,
    pub cut_targets: usize,
    pub trained_parameters: usize,
    /// Steps and validation losses, but no generation and no writing to disk.
    pub seconds: f64,
    pub memory_bytes: f64,
    pub checkpoint_bytes: f64,
}

pub struct Estimator<'a> {
    pub jobs: &'a [Job],
    pub backend: BackendKind,
}

impl Task for Estimator<'_> {
    type Output = Vec<Estimate>;

    fn run<B: Trainer>(self, devices: Vec<B::Device>) -> Vec<Estimate> {
        let (job, device) = (&self.jobs[0], &devices[0]);
        let (rate, update) =
            B::hosting(|| (training_rate::<B>(job, device), update_seconds::<B>(device)));
        self.jobs
            .iter()
            .map(|job| self.estimate(job, rate, update))
            .collect()
    }
}

impl Estimator<'_> {
    fn estimate(&self, job: &Job, rate: f64, seconds_a_parameter: f64) -> Estimate {
        let (network, config, steps) = (&job.description.config, &job.config, job.total_steps());
        let trained = trained_count(network, config);
        let total = |examples: &[Example], work: &dyn Fn(Work) -> f64| -> f64 {
            examples.iter().map(|it| work(Work::of(it, network))).sum()
        };
        let epochs = steps as f64 / job.steps().per_epoch() as f64;
        let validations = (steps.div_ceil(job.validation_interval()) + 1) as f64;
        let (encodings, training_encodings) = match config.freeze_encoder {
            true => (1.0, epochs.min(1.0)),
            false => (validations, 0.0),
        };
        let is_gpu = matches!(self.backend, BackendKind::Cuda | BackendKind::Wgpu);
        let sharing = if is_gpu { config.devices as f64 } else { 1.0 };
        let work = total(&job.train, &|it| {
            epochs * it.training(config) + training_encodings * it.encoder.forward()
        }) / sharing
            + total(&job.validation, &|it| {
                encodings * it.encoder.forward() + validations * it.decoder.forward()
            });
        Estimate {
            model: job.label,
            examples: job.train.len(),
            validation_examples: job.validation.len(),
            steps,
            source_tokens: job.train.iter().map(|it| it.source.ids.len()).sum(),
            target_tokens: job.train.iter().map(|it| it.labels.len()).sum(),
            cut_sources: job.cuts.sources,
            cut_targets: job.cuts.targets,
            trained_parameters: trained,
            seconds: work / rate + (steps * trained) as f64 * seconds_a_parameter,
            memory_bytes: FIXED_BYTES + 4.0 * self.peak_values(job, trained, is_gpu) as f64,
            checkpoint_bytes: 12.0 * trained as f64,
        }
    }

    /// On one GPU, or in all on a CPU.
    fn peak_values(&self, job: &Job, trained: usize, is_gpu: bool) -> usize {
        let (network, config) = (&job.description.config, &job.config);
        let is_fused = self.backend == BackendKind::Flex && network.half.is_none();
        let (steps, mut largest) = (job.steps(), 0);
        for step in steps
            .clone()
            .over(0..job.total_steps().min(10 * steps.per_epoch()))
            .all()
        {
            for (index, pass) in passes(&step.examples, config).enumerate() {
                let stored: usize = pass
                    .iter()
                    .map(|it| stored_values(it, network, config, is_fused))
                    .sum();
                let accumulated = if index >= config.devices { trained } else { 0 };
                largest = largest.max(stored + trained + accumulated);
            }
        }
        let sources = job.train.iter().chain(job.validation.iter());
        let cached = match config.freeze_encoder && !is_gpu {
            true => network.width * sources.map(|it| it.source.ids.len()).sum::<usize>(),
            false => 0,
        };
        let weights = network.parameter_count();
        let narrow_copies = network.half.map_or(0, |_| weights / 2);
        let stepping = (largest + narrow_copies) * if is_gpu { 1 } else { config.devices };
        // Saving a whole model copies it, while the heap still holds a step's gradients.
        let saving = if config.lora_rank > 0 {
            0
        } else {
            weights + trained
        };
        weights + 2 * trained + cached + stepping.max(saving)
    }
}

/// The values that the backward pass of one example needs. Plain tensor operations also keep
/// attention's weights, and the steps inside GELU, the norms and the loss.
fn stored_values(
    example: &Example,
    network: &Config,
    config: &TrainConfig,
    is_fused: bool,
) -> usize {
    let (source, target, width) = (
        example.source.ids.len(),
        example.labels.len(),
        network.width,
    );
    let layer = |widths: usize, stack: &paperdeck_model::Stack, keys: usize| match is_fused {
        true => widths * width + stack.feed_forward,
        false => 2 * widths * width + 4 * stack.feed_forward + 3 * stack.heads * keys,
    };
    let (encoder, decoder) = (&network.encoder, &network.decoder);
    let encoder_layer = layer(8, encoder, source.min(3 * window(network) / 2));
    let encoding = match (config.freeze_encoder, config.recompute) {
        (true, _) => width,
        (_, true) => encoder.layers * width + encoder_layer,
        _ => encoder.layers * encoder_layer,
    };
    let logits = network.vocabulary * if is_fused { 1 } else { 5 };
    source * (encoding + 2 * decoder.layers * width)
        + target * (decoder.layers * layer(12, decoder, source + target) + logits)
}

fn window(network: &Config) -> usize {
    match &network.encoder_attention {
        EncoderAttention::Windowed { windows, .. } => windows.iter().sum::<usize>() / windows.len(),
        EncoderAttention::Full => network.encoder.positions,
    }
}

/// Multiply-adds of one forward pass.
#[derive(Clone, Copy)]
struct Work {
    encoder: Products,
    decoder: Products,
}

#[derive(Clone, Copy)]
struct Products {
    linear: f64,
    attention: f64,
}

impl Products {
    fn forward(self) -> f64 {
        self.linear + self.attention
    }
}

impl Work {
    fn of(example: &Example, network: &Config) -> Self {
        let (source, target, width) = (
            example.source.ids.len(),
            example.labels.len(),
            network.width,
        );
        let (encoder, decoder, reach) = (&network.encoder, &network.decoder, window(network) / 2);
        let band = source * source - source.saturating_sub(reach).pow(2);
        let decoding = target * (6 * width + 2 * decoder.feed_forward) + 2 * source * width;
        let products = |linear: usize, attention: usize| Products {
            linear: (width * linear) as f64,
            attention: (2 * width * attention) as f64,
        };
        Self {
            encoder: products(
                encoder.layers * source * (4 * width + 2 * encoder.feed_forward),
                encoder.layers * band,
            ),
            decoder: products(
                decoder.layers * decoding + target * network.vocabulary,
                decoder.layers * target * (source + target / 2),
            ),
        }
    }

    fn training(self, config: &TrainConfig) -> f64 {
        // Under an adapter, no large weight has a gradient.
        let linear = if config.lora_rank > 0 { 2.0 } else { 3.0 };
        let both_ways = |it: Products| linear * it.linear + 3.5 * it.attention;
        both_ways(self.decoder)
            + match (config.freeze_encoder, config.recompute) {
                (true, _) => 0.0,
                (_, true) => both_ways(self.encoder) + self.encoder.forward(),
                _ => both_ways(self.encoder),
            }
    }
}

/// Multiply-adds a second.
fn training_rate<B: Trainer>(job: &Job, device: &B::Device) -> f64 {
    let (mut network, example) = (job.description.config.clone(), &job.train[0]);
    (network.encoder.layers, network.decoder.layers) = (1, 1);
    network.vocabulary = network.vocabulary.min(4096);
    network.encoder.positions = network.encoder.positions.min(1024);
    network.tokens.decoder_start = 0;
    let weights = network.shapes().into_iter().map(|(path, shape)| {
        let values = (0..shape.iter().product()).map(|at: usize| (at % 97) as f32 / 2400.0 - 0.02);
        (
            path,
            HostTensor {
                values: values.collect(),
                shape,
            },
        )
    });
    let config = TrainConfig {
        devices: 1,
        ..job.config.clone()
    };
    let student = Student::<B>::new(&network, weights.collect(), &config, device);
    let ids = |count: usize| {
        (0..count)
            .map(|at| (at % network.vocabulary) as u32)
            .collect()
    };
    let example = Example {
        source: Source::new(ids(network.encoder.positions)),
        labels: ids(example.labels.len().max(128).min(network.decoder.positions)),
    };
    let seconds = fastest::<B>(device, || {
        drop(student.step(Step::new(1, vec![example.clone()])))
    });
    Work::of(&example, &network).training(&config) / seconds
}

/// What an update costs for each parameter.
fn update_seconds<B: Trainer>(device: &B::Device) -> f64 {
    const COUNT: usize = 1 << 23;
    let step = AdamWStep {
        gradient_scale: 1.0,
        shrink: 1.0,
        beta1: 0.9,
        beta2: 0.9,
        epsilon: 0.1,
        step_size: 0.1,
        second_scale: 1.0,
    };
    let ones = || Tensor::<B::InnerBackend, 1>::ones([COUNT], device);
    let mut state = Some((
        ones(),
        Moments {
            first: ones(),
            second: ones(),
        },
    ));
    let seconds = fastest::<B>(device, || {
        state = state
            .take()
            .map(|(values, moments)| Kernels::adamw(values, ones(), moments, step));
    });
    seconds / COUNT as f64
}

/// Of two tries, since the first also compiles kernels and grows the heap.
fn fastest<B: Trainer>(device: &B::Device, mut work: impl FnMut()) -> f64 {
    let mut time = || {
        let start = Instant::now();
        work();
        let _ = B::sync(device);
        start.elapsed().as_secs_f64()
    };
    time().min(time())
}
