//! A sentence scorer in training.

use std::path::Path;
use std::sync::Arc;

use burn::module::{AutodiffModule, Module};
use burn::optim::GradientsParams;
use burn::prelude::Backend;
use paperdeck_checkpoints::checksum_of;
use paperdeck_files::{FileError, progress};
use paperdeck_model::kernels::Kernels;
use paperdeck_model::{Bert, Scored, Scorer, ScoringEngine, Trainer, Weights, Window};

use super::{Shared, share_by_item};
use crate::TrainConfig;
use crate::batching::Step;
use crate::job::Job;
use crate::stored::VectorCache;
use crate::subjects::{Scoring, Splits};

#[derive(Module, Debug)]
pub struct Picker<B: Backend> {
    pub network: Scorer<B>,
    #[module(skip)]
    subject: Shared<Scoring>,
    /// The subject's, with their vectors if those are fixed.
    #[module(skip)]
    windows: Shared<Splits<Window>>,
    #[module(skip)]
    config: Arc<TrainConfig>,
}

impl<B: Trainer> Picker<B> {
    pub fn new(
        subject: Arc<Scoring>,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Result<Self, FileError> {
        let (bert, shape) = (&subject.bert.config, &subject.stored.network);
        let root = config.vector_cache.as_ref().map(Path::new);
        let cache = VectorCache::new(root, checksum_of(&weights), bert, shape.chunking);
        let head = shape.initial_weights(bert, config.seed);
        let network = Scorer::new(shape, Bert::<B>::new(bert, weights, device), head, device);
        let mut windows = subject.windows.clone();
        if shape.has_fixed_vectors() {
            let bar = progress::counter("encoding", windows.train.len() + windows.validation.len());
            let encoder = network.valid();
            for window in bar.wrap_iter(windows.train.iter_mut().chain(&mut windows.validation)) {
                window.vectors = Some(cache.vectors(window, &encoder)?);
            }
        }
        Ok(Self {
            network,
            subject: Shared(subject),
            windows: Shared(Arc::new(windows)),
            config: Arc::new(config.clone()),
        })
    }

    pub fn gradients(&self, step: &Step) -> (Scored, GradientsParams) {
        let windows = &self.windows.train;
        share_by_item(
            &self.network,
            windows,
            step,
            &self.config,
            Scorer::gradients,
        )
    }

    pub fn save(&self, job: &Job, folder: &Path) -> Result<(), FileError> {
        let mut stored = self.subject.stored.clone();
        stored.encoder = job.base().filter(|_| stored.network.freezes_encoder);
        let encoder = || self.network.encoder_weights();
        stored.save(
            &self.subject.bert,
            encoder,
            &self.network.head_weights(),
            folder,
        )
    }
}

impl<B: Kernels> Picker<B> {
    pub fn loss(&self, batch: &Step) -> Scored {
        (batch
            .examples
            .iter()
            .map(|&at| self.network.validate(&self.windows.validation[at]).1))
        .sum()
    }

    /// Each validation paper's summary and reference, made as they are asked for.
    pub fn summaries(&self) -> impl Iterator<Item = (String, String)> {
        let mut scores = self
            .windows
            .validation
            .iter()
            .flat_map(|it| self.network.scores(it));
        self.subject
            .references
            .iter()
            .map(move |(pool, reference)| {
                let own: Vec<_> = scores
                    .by_ref()
                    .take(pool.sentences.len())
                    .map(f64::from)
                    .collect();
                let chosen = self.subject.stored.selection.choose(pool, &own);
                (pool.summary(chosen).text(), reference.clone())
            })
    }
}
