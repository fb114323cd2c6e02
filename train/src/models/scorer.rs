//! A sentence scorer in training.

use std::path::Path;
use std::sync::Arc;

use burn::module::{AutodiffModule, Module};
use burn::prelude::Backend;
use paperdeck_checkpoints::checksum_of;
use paperdeck_files::{FileError, progress};
use paperdeck_model::kernels::Kernels;
use paperdeck_model::{Bert, Scored, Scorer, ScoringEngine, TrainingBackend, Weights, Window};
use paperdeck_systems::VectorCache;

use super::shared::Shared;
use crate::TrainConfig;
use crate::batching::Batch;
use crate::job::Job;
use crate::tasks::{SentenceScoring, Splits};

#[derive(Module, Debug)]
pub struct TrainableScorer<B: Backend> {
    pub network: Scorer<B>,
    #[module(skip)]
    task: Shared<SentenceScoring>,
    /// The task's, with their vectors if those are fixed.
    #[module(skip)]
    pub windows: Shared<Splits<Window>>,
    #[module(skip)]
    pub config: Arc<TrainConfig>,
}

impl<B: TrainingBackend> TrainableScorer<B> {
    pub fn new(
        task: Arc<SentenceScoring>,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Result<Self, FileError> {
        let (bert, shape) = (&task.bert.config, &task.stored.network);
        let root = config.vector_cache.as_ref().map(Path::new);
        let cache = VectorCache::new(root, checksum_of(&weights), bert, shape.chunking);
        let head = shape.initial_weights(bert, config.seed);
        let network = Scorer::new(shape, Bert::<B>::new(bert, weights, device), head, device);
        let mut windows = task.windows.clone();
        if shape.has_fixed_vectors() {
            let bar = progress::counter("encoding", windows.train.len() + windows.validation.len());
            let encoder = network.valid();
            for window in bar.wrap_iter(windows.train.iter_mut().chain(&mut windows.validation)) {
                window.vectors = Some(cache.vectors(window, &encoder)?);
            }
        }
        Ok(Self {
            network,
            task: Shared(task),
            windows: Shared(Arc::new(windows)),
            config: Arc::new(config.clone()),
        })
    }

    pub fn save(&self, job: &Job, folder: &Path) -> Result<(), FileError> {
        let mut stored = self.task.stored.clone();
        stored.encoder = job.base().filter(|_| stored.network.freezes_encoder);
        let encoder = || self.network.encoder_weights();
        stored.save(
            &self.task.bert,
            encoder,
            &self.network.head_weights(),
            folder,
        )
    }
}

impl<B: Kernels> TrainableScorer<B> {
    pub fn loss(&self, batch: &Batch) -> Scored {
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
        self.task.references.iter().map(move |(pool, reference)| {
            let own: Vec<_> = scores
                .by_ref()
                .take(pool.sentences.len())
                .map(f64::from)
                .collect();
            let chosen = self.task.stored.selection.choose(pool, &own);
            (pool.summary(chosen).text(), reference.clone())
        })
    }
}
