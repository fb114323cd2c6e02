//! A network with its task's examples, as the trainer sees it.
//!
//! The kinds are one enum, and not a generic, so that the trainer is compiled once a backend.

mod pass;
mod retriever;
mod scorer;
mod seq2seq;
mod shared;

use std::collections::BTreeMap;
use std::path::Path;

use burn::module::{AutodiffModule, Module};
use burn::optim::GradientsParams;
use burn::prelude::{Backend, Tensor};
use burn::train::{InferenceStep, ItemLazy};
use paperdeck_files::FileError;
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{
    Learning, Parameters, Scored, TextOptions, Trained, TrainingBackend, Weights,
};

pub use self::pass::Pass;
use self::retriever::TrainableRetriever;
use self::scorer::TrainableScorer;
use self::seq2seq::TrainableSeq2Seq;
pub use self::seq2seq::{passes, trained_count};
use crate::TrainConfig;
use crate::batching::Batch;
use crate::job::Job;
use crate::tasks::Task;

// There is one a device.
#[allow(clippy::large_enum_variant)]
#[derive(Module, Debug)]
pub enum TrainableModel<B: Backend> {
    Seq2Seq(TrainableSeq2Seq<B>),
    Scorer(TrainableScorer<B>),
    Retriever(TrainableRetriever<B>),
}

impl<B: TrainingBackend> TrainableModel<B> {
    pub fn new(
        task: Task,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Result<Self, FileError> {
        Ok(match task {
            Task::Summarisation(task) => {
                Self::Seq2Seq(TrainableSeq2Seq::new(task, weights, config, device))
            }
            Task::SentenceScoring(task) => {
                Self::Scorer(TrainableScorer::new(task, weights, config, device)?)
            }
            Task::Retrieval(task) => {
                Self::Retriever(TrainableRetriever::new(task, weights, config, device))
            }
        })
    }

    pub fn config(&self) -> &TrainConfig {
        match self {
            Self::Seq2Seq(model) => &model.config,
            Self::Scorer(model) => &model.config,
            Self::Retriever(model) => &model.config,
        }
    }

    /// Splits a step's training examples into the parts that go through the network at once.
    pub fn passes<'a>(&self, examples: &'a [usize]) -> Vec<Pass<'a>> {
        match self {
            Self::Seq2Seq(model) => model.passes(examples),
            Self::Scorer(model) => Pass::each_alone(&model.windows.train, examples),
            Self::Retriever(model) => Pass::each_alone(&model.task.lookups.train, examples),
        }
    }

    /// The summed loss of `pass` times `loss_scale`, and its gradients.
    pub fn forward_backward(
        &self,
        pass: &Pass<'_>,
        noise: Noise,
        loss_scale: f32,
    ) -> (f32, GradientsParams) {
        let only = pass.examples[0];
        let options = TextOptions {
            noise,
            loss_scale,
            recompute: self.config().recompute,
        };
        match self {
            Self::Seq2Seq(model) => model.forward_backward(pass, noise, loss_scale),
            Self::Scorer(model) => model.network.gradients(&model.windows.train[only], options),
            Self::Retriever(model) => {
                (model.network).retrieval_gradients(&model.task.lookups.train[only], options)
            }
        }
    }

    /// By their paths in the network, as checkpoints name them.
    pub fn trained_parameters(&self) -> Trained<B::InnerBackend> {
        match self {
            Self::Seq2Seq(model) => model.network.trained(),
            Self::Scorer(model) => model.network.trained(),
            Self::Retriever(model) => model.network.trained(),
        }
    }

    pub fn with_values(mut self, values: BTreeMap<String, Tensor<B, 1>>) -> Self {
        match &mut self {
            Self::Seq2Seq(model) => model.network = model.network.clone().restored(values),
            Self::Scorer(model) => model.network = model.network.clone().restored(values),
            Self::Retriever(model) => model.network = model.network.clone().restored(values),
        }
        self
    }

    pub fn for_validation(&self) -> TrainableModel<B::InnerBackend> {
        let mut untracked = self.valid();
        if let TrainableModel::Seq2Seq(model) = &mut untracked {
            model.network = model.network.clone().merged();
        }
        untracked
    }

    /// Writes the folder that the other commands load.
    pub fn save(&self, job: &Job, folder: &Path) -> Result<(), FileError> {
        match self {
            Self::Seq2Seq(model) => model.save(job, folder),
            Self::Scorer(model) => model.save(job, folder),
            Self::Retriever(model) => model.save(folder),
        }
    }
}

/// A step's result as burn-train wants it marked: on the host already.
pub struct OnHost<T>(pub T);

impl<T: Send> ItemLazy for OnHost<T> {
    type ItemSync = Self;

    fn sync(self) -> Self {
        self
    }
}

impl<B: Kernels> InferenceStep for TrainableModel<B> {
    type Input = Batch;
    type Output = OnHost<Scored>;

    fn step(&self, batch: Batch) -> OnHost<Scored> {
        OnHost(match self {
            Self::Seq2Seq(model) => model.loss(&batch),
            Self::Scorer(model) => model.loss(&batch),
            Self::Retriever(model) => model.loss(&batch),
        })
    }
}
