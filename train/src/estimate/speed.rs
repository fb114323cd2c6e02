//! How fast a device is, from a few seconds of real work.

use std::sync::Arc;
use std::time::Instant;

use burn::prelude::Tensor;
use burn::train::TrainStep;
use paperdeck_files::FileError;
use paperdeck_model::kernels::{AdamWStep, Kernels, Moments};
use paperdeck_model::{Example, HostTensor, Shapes, Source, TrainingBackend, Weights};

use super::work::Work;
use crate::TrainConfig;
use crate::batching::Batch;
use crate::models::TrainableModel;
use crate::tasks::{Splits, Summarisation, Task};

/// Multiply-adds a second.
pub fn training_rate<B: TrainingBackend>(
    task: &Summarisation,
    config: &TrainConfig,
    device: &B::Device,
) -> Result<f64, FileError> {
    let mut description = task.description.clone();
    let network = &mut description.config;
    (network.encoder.layers, network.decoder.layers) = (1, 1);
    network.vocabulary = network.vocabulary.min(4096);
    network.encoder.positions = network.encoder.positions.min(1024);
    network.tokens.decoder_start = 0;
    let ids = |count: usize| {
        (0..count)
            .map(|at| (at % network.vocabulary) as u32)
            .collect()
    };
    let example = Example {
        source: Source::new(ids(network.encoder.positions)),
        labels: ids(task.examples.train[0]
            .labels
            .len()
            .max(128)
            .min(network.decoder.positions)),
    };
    let config = TrainConfig {
        devices: 1,
        ..config.clone()
    };
    let (work, weights) = (
        Work::of(&example, network).training(&config),
        any_weights(network.shapes()),
    );
    let probe = Summarisation {
        description,
        examples: Splits {
            train: vec![example],
            validation: Vec::new(),
        },
        references: Vec::new(),
        preprocessing: task.preprocessing.clone(),
        search: task.search.clone(),
        cuts: task.cuts,
    };
    let model = TrainableModel::<B>::new(
        Task::Summarisation(Arc::new(probe)),
        weights,
        &config,
        device,
    )?;
    Ok(work / fastest::<B>(device, || drop(model.step(Batch::new(1, vec![0])))))
}

pub fn any_weights(shapes: Shapes) -> Weights {
    let tensors = shapes.into_iter().map(|(path, shape)| {
        let values = (0..shape.iter().product()).map(|at: usize| (at % 97) as f32 / 2400.0 - 0.02);
        let values = values.collect();
        (path, HostTensor { values, shape })
    });
    tensors.collect()
}

/// What an update costs for each parameter.
pub fn update_seconds<B: TrainingBackend>(device: &B::Device) -> f64 {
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
pub fn fastest<B: TrainingBackend>(device: &B::Device, mut work: impl FnMut()) -> f64 {
    let mut time = || {
        let start = Instant::now();
        work();
        let _ = B::sync(device);
        start.elapsed().as_secs_f64()
    };
    time().min(time())
}
