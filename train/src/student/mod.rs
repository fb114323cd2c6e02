//! A network as burn-train sees it: something that turns a step's examples into gradients.
//!
//! The kinds are one enum, and not a generic, so that the learner is compiled once a backend.

mod finder;
mod picker;
mod writer;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use burn::module::{AutodiffModule, Module};
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::{Backend, Tensor};
use burn::train::{InferenceStep, TrainOutput, TrainStep};
use paperdeck_files::FileError;
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{Learning, Parameters, Scored, TextOptions, Trained, Trainer, Weights};

use self::finder::Finder;
use self::picker::Picker;
use self::writer::Writer;
pub use self::writer::{passes, trained_count};
use crate::TrainConfig;
use crate::batching::Step;
use crate::display::StepLoss;
use crate::job::Job;
use crate::subjects::{Item, Subject};

// There is one a device.
#[allow(clippy::large_enum_variant)]
#[derive(Module, Debug)]
pub enum Student<B: Backend> {
    Writer(Writer<B>),
    Picker(Picker<B>),
    Finder(Finder<B>),
}

/// Data that every copy of a student shares. burn prints a module's fields, and this is too long.
pub struct Shared<T>(Arc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> std::fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("..")
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<B: Trainer> Student<B> {
    pub fn new(
        subject: Subject,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Result<Self, FileError> {
        Ok(match subject {
            Subject::Writing(it) => Self::Writer(Writer::new(it, weights, config, device)),
            Subject::Scoring(it) => Self::Picker(Picker::new(it, weights, config, device)?),
            Subject::Retrieval(it) => Self::Finder(Finder::new(it, weights, config, device)),
        })
    }

    /// By their paths in the network, as checkpoints name them.
    pub fn trained_parameters(&self) -> Trained<B::InnerBackend> {
        match self {
            Self::Writer(it) => it.network.trained(),
            Self::Picker(it) => it.network.trained(),
            Self::Finder(it) => it.network.trained(),
        }
    }

    pub fn with_values(mut self, values: BTreeMap<String, Tensor<B, 1>>) -> Self {
        match &mut self {
            Self::Writer(it) => it.network = it.network.clone().restored(values),
            Self::Picker(it) => it.network = it.network.clone().restored(values),
            Self::Finder(it) => it.network = it.network.clone().restored(values),
        }
        self
    }

    pub fn for_validation(&self) -> Student<B::InnerBackend> {
        let mut student = self.valid();
        if let Student::Writer(it) = &mut student {
            it.network = it.network.clone().merged();
        }
        student
    }

    /// Writes the folder that the other commands load.
    pub fn save(&self, job: &Job, folder: &Path) -> Result<(), FileError> {
        match self {
            Self::Writer(it) => it.save(job, folder),
            Self::Picker(it) => it.save(job, folder),
            Self::Finder(it) => it.save(folder),
        }
    }
}

/// One device's share of a step's `passes`, each of which comes with its count of targets. Every
/// target of the step weighs the same, and every pass has the same dropout masks, however the
/// passes are shared among devices.
fn share_of<B: Trainer, M: AutodiffModule<B>, P>(
    network: &M,
    passes: Vec<(P, usize)>,
    step: &Step,
    config: &TrainConfig,
    gradients: impl Fn(P, Noise, f32) -> (f32, GradientsParams),
) -> (Scored, GradientsParams) {
    let all: usize = passes.iter().map(|it| it.1).sum();
    let (mut total, mut scored) = (GradientsAccumulator::new(), Scored::default());
    let numbered = passes.into_iter().enumerate();
    for (index, (pass, targets)) in numbered.skip(step.device).step_by(config.devices) {
        let noise = Noise::seeded(config.seed).fork(step.number).fork(index);
        let (loss, gradients) = gradients(pass, noise, step.loss_scale / all as f32);
        total.accumulate(network, gradients);
        scored.total += f64::from(loss) / f64::from(step.loss_scale) * all as f64;
        scored.tokens += targets;
    }
    (scored, total.grads())
}

/// `share_of` for a network on BERT, which takes one of `items` a pass.
fn share_by_item<B: Trainer, M: AutodiffModule<B>, I: Item>(
    network: &M,
    items: &[I],
    step: &Step,
    config: &TrainConfig,
    gradients: impl Fn(&M, &I, TextOptions) -> (f32, GradientsParams),
) -> (Scored, GradientsParams) {
    let passes = step
        .examples
        .iter()
        .map(|&at| (&items[at], items[at].targets()));
    let recompute = config.recompute;
    share_of(
        network,
        passes.collect(),
        step,
        config,
        |item, noise, loss_scale| {
            gradients(
                network,
                item,
                TextOptions {
                    noise,
                    loss_scale,
                    recompute,
                },
            )
        },
    )
}

impl<B: Trainer> TrainStep for Student<B> {
    type Input = Step;
    type Output = StepLoss;

    fn step(&self, step: Step) -> TrainOutput<StepLoss> {
        let work = || match self {
            Self::Writer(it) => it.gradients(&step),
            Self::Picker(it) => it.gradients(&step),
            Self::Finder(it) => it.gradients(&step),
        };
        // A backend panics when its device fails, and burn would wait for that worker for ever.
        let (scored, grads) = catch_unwind(AssertUnwindSafe(work)).ok().unzip();
        TrainOutput {
            grads: grads.unwrap_or_default(),
            item: StepLoss {
                scored,
                device: step.device,
            },
        }
    }
}

impl<B: Kernels> InferenceStep for Student<B> {
    type Input = Step;
    type Output = StepLoss;

    fn step(&self, batch: Step) -> StepLoss {
        let scored = match self {
            Self::Writer(it) => it.loss(&batch),
            Self::Picker(it) => it.loss(&batch),
            Self::Finder(it) => it.loss(&batch),
        };
        StepLoss {
            scored: Some(scored),
            device: batch.device,
        }
    }
}
