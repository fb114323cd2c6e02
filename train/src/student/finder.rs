//! D2S's retriever in training.

use std::path::Path;
use std::sync::Arc;

use burn::module::Module;
use burn::optim::GradientsParams;
use burn::prelude::Backend;
use paperdeck_files::FileError;
use paperdeck_model::kernels::Kernels;
use paperdeck_model::{Bert, Parameters, Scored, Trainer, Weights};

use super::{Shared, share_by_item};
use crate::TrainConfig;
use crate::batching::Step;
use crate::subjects::Retrieval;

#[derive(Module, Debug)]
pub struct Finder<B: Backend> {
    pub network: Bert<B>,
    #[module(skip)]
    subject: Shared<Retrieval>,
    #[module(skip)]
    config: Arc<TrainConfig>,
}

impl<B: Trainer> Finder<B> {
    pub fn new(
        subject: Arc<Retrieval>,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Self {
        Self {
            network: Bert::new(&subject.bert.config, weights, device),
            subject: Shared(subject),
            config: Arc::new(config.clone()),
        }
    }

    pub fn gradients(&self, step: &Step) -> (Scored, GradientsParams) {
        let lookups = &self.subject.lookups.train;
        share_by_item(
            &self.network,
            lookups,
            step,
            &self.config,
            Bert::retrieval_gradients,
        )
    }

    pub fn save(&self, folder: &Path) -> Result<(), FileError> {
        self.subject
            .stored
            .save(&self.subject.bert, &self.network.weights(), folder)
    }
}

impl<B: Kernels> Finder<B> {
    pub fn loss(&self, batch: &Step) -> Scored {
        let lookups = batch
            .examples
            .iter()
            .map(|&at| &self.subject.lookups.validation[at]);
        lookups.map(|it| self.network.retrieval_loss(it)).sum()
    }
}
