//! Assembles burn-train's learner. This is the one place where training is compiled for each
//! backend.

use std::sync::Arc;

use burn::backend::{Autodiff, NdArray};
use burn::module::Module;
use burn::optim::GradientsAccumulator;
use burn::prelude::Backend;
use burn::tensor::backend::AutodiffBackend;
use burn::train::logger::InMemoryMetricLogger;
use burn::train::metric::LossMetric;
use burn::train::{
    InferenceStep, Learner, SupervisedTraining, TrainOutput, TrainStep, TrainingStrategy,
};
use burn_flex::Flex;
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{BackendKind, Engine, Scored, Seq2Seq, StepOptions, Weights, batches};

use crate::batching::{Step, Steps};
use crate::display::{Display, StepLoss};
use crate::job::Job;
use crate::run::Run;
use crate::strategy::Strategy;
use crate::{AdamW, AdamWSettings, Outcome, Schedule, TrainError};

/// A batch with more source tokens than this is split into passes whose gradients are added. The
/// products are as fast as they get long before, so a larger pass would only take memory.
const PASS_TOKENS: usize = 8192;

/// A backend that can train the networks.
pub trait Trainer: AutodiffBackend<InnerBackend: Kernels> + Kernels {}
impl<B: AutodiffBackend<InnerBackend: Kernels> + Kernels> Trainer for B {}

pub fn fit(
    job: Job,
    weights: Weights,
    run: Run,
    backend: BackendKind,
) -> Result<Outcome, TrainError> {
    // Inside the pool, a kernel's parallel part starts without waking another thread first.
    rayon::scope(|_| match backend {
        BackendKind::Flex => fit_on::<Autodiff<Flex>>(job, weights, run),
        BackendKind::NdArray => fit_on::<Autodiff<NdArray>>(job, weights, run),
    })
}

fn fit_on<B: Trainer>(mut job: Job, weights: Weights, run: Run) -> Result<Outcome, TrainError> {
    let config = job.config.clone();
    let (train, validation) = (
        std::mem::take(&mut job.train),
        std::mem::take(&mut job.validation),
    );
    let examples = train.len();
    let step_size = config.batch_size.saturating_mul(config.accumulation);
    let steps = Steps::new(train, step_size, config.shuffle.then_some(config.seed));
    let per_epoch = steps.per_epoch();
    let total_steps = config.max_steps.unwrap_or(config.epochs * per_epoch);
    log::info!("{}: {examples} examples, {total_steps} steps", job.label);

    let student = Student {
        network: Seq2Seq::<B>::new(&job.description.config, weights, &Default::default()),
        seed: config.seed,
        batch_size: config.batch_size,
        recompute: config.recompute,
    };
    let optimizer = AdamW::<B>::new(AdamWSettings {
        beta1: config.adam_beta1,
        beta2: config.adam_beta2,
        epsilon: config.adam_epsilon,
        weight_decay: config.weight_decay,
        max_grad_norm: config.max_grad_norm,
    });
    let schedule = Schedule {
        shape: config.schedule,
        peak: config.learning_rate,
        warmup_steps: config.warmup_steps,
        total_steps,
        steps_taken: 0,
    };
    let display = Display::new(job.label, total_steps);
    let strategy = Arc::new(Strategy::new(job, run, per_epoch, optimizer.last_norm()));
    // Only burn's own loggers and checkpointers would write to the folder, and none is used.
    SupervisedTraining::new(
        "",
        Arc::new(steps.over(0..total_steps)),
        Arc::new(Steps::new(validation, config.batch_size, None)),
    )
    .with_application_logger(None)
    .with_metric_logger(InMemoryMetricLogger::new())
    .metric_train_numeric(LossMetric::<Flex>::new())
    .renderer(display)
    .with_training_strategy(TrainingStrategy::Custom(strategy.clone()))
    .launch(Learner::new(student, optimizer, schedule));
    strategy.outcome()
}

/// The network, with what it needs to turn a step's examples into gradients.
#[derive(Module, Debug)]
pub struct Student<B: Backend> {
    pub network: Seq2Seq<B>,
    seed: u64,
    batch_size: usize,
    recompute: bool,
}

impl<B: Trainer> TrainStep for Student<B> {
    type Input = Step;
    type Output = StepLoss;

    /// Every target token of the step weighs the same, however the step is cut into batches.
    fn step(&self, step: Step) -> TrainOutput<StepLoss> {
        let tokens: usize = step.examples.iter().map(|it| it.labels.len()).sum();
        let (mut total, mut mean) = (GradientsAccumulator::new(), 0.0);
        let passes = batches(&step.examples, self.batch_size, PASS_TOKENS, |it| {
            it.source.ids.len()
        });
        for (index, batch) in passes.enumerate() {
            let options = StepOptions {
                noise: Noise::seeded(self.seed).fork(step.number).fork(index),
                loss_scale: 1.0 / tokens as f32,
                recompute: self.recompute,
            };
            let (loss, gradients) = self.network.gradients(batch, options);
            total.accumulate(&self.network, gradients);
            mean += f64::from(loss);
        }
        TrainOutput {
            grads: total.grads(),
            item: StepLoss(Scored {
                total: mean * tokens as f64,
                tokens,
            }),
        }
    }
}

impl<B: Kernels> InferenceStep for Student<B> {
    type Input = Step;
    type Output = StepLoss;

    fn step(&self, step: Step) -> StepLoss {
        StepLoss(self.network.score(&step.examples).into_iter().sum())
    }
}
