//! D2S's retriever in training.

use std::path::Path;
use std::sync::Arc;

use burn::module::Module;
use burn::prelude::Backend;
use paperdeck_files::FileError;
use paperdeck_model::kernels::Kernels;
use paperdeck_model::{Bert, Parameters, Scored, TrainingBackend, Weights};

use super::shared::Shared;
use crate::TrainConfig;
use crate::batching::Batch;
use crate::tasks::Retrieval;

#[derive(Module, Debug)]
pub struct TrainableRetriever<B: Backend> {
    pub network: Bert<B>,
    #[module(skip)]
    pub task: Shared<Retrieval>,
    #[module(skip)]
    pub config: Arc<TrainConfig>,
}

impl<B: TrainingBackend> TrainableRetriever<B> {
    pub fn new(
        task: Arc<Retrieval>,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Self {
        Self {
            network: Bert::new(&task.bert.config, weights, device),
            task: Shared(task),
            config: Arc::new(config.clone()),
        }
    }

    pub fn save(&self, folder: &Path) -> Result<(), FileError> {
        self.task
            .stored
            .save(&self.task.bert, &self.network.weights(), folder)
    }
}

impl<B: Kernels> TrainableRetriever<B> {
    pub fn loss(&self, batch: &Batch) -> Scored {
        let lookups = batch
            .examples
            .iter()
            .map(|&at| &self.task.lookups.validation[at]);
        lookups.map(|it| self.network.retrieval_loss(it)).sum()
    }
}
