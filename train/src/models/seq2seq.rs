//! An encoder-decoder in training.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use burn::module::Module;
use burn::optim::GradientsParams;
use burn::prelude::Backend;
use paperdeck_checkpoints::{ADAPTER_FOLDER, StoredAdapter};
use paperdeck_files::FileError;
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{
    Adapter, Config, EncoderCache, EncoderPass, Example, Parameters, Scored, Seq2Seq, StepOptions,
    TrainingBackend, Weights, batches,
};

use super::pass::Pass;
use super::shared::Shared;
use crate::TrainConfig;
use crate::batching::{Batch, examples_at};
use crate::job::Job;
use crate::tasks::Summarisation;

/// A batch with more source tokens than this is split into passes whose gradients are added. The
/// products are as fast as they get long before, so a larger pass would only take memory.
const PASS_TOKENS: usize = 8192;

#[derive(Module, Debug)]
pub struct TrainableSeq2Seq<B: Backend> {
    pub network: Seq2Seq<B>,
    #[module(skip)]
    pub task: Shared<Summarisation>,
    #[module(skip)]
    pub config: Arc<TrainConfig>,
    /// Only for a frozen encoder. Every copy of the model shares it.
    #[module(skip)]
    encoded: Option<Arc<EncoderCache>>,
}

/// The token embedding feeds the encoder, so it is frozen with it.
fn feeds_the_encoder(path: &str) -> bool {
    path.starts_with("encoder.") || path.starts_with("shared.")
}

pub fn passes<'a>(
    examples: &'a [Example],
    config: &TrainConfig,
) -> impl Iterator<Item = &'a [Example]> + use<'a> {
    batches(examples, config.batch_size, PASS_TOKENS, |it| {
        it.source.ids.len()
    })
}

fn adapted_layers(network: &Config, config: &TrainConfig) -> BTreeMap<String, [usize; 2]> {
    let mut layers = network.adaptable_layers();
    layers.retain(|path, _| {
        let is_target = config.lora_targets.iter().any(|it| path.ends_with(it));
        is_target && !(config.freeze_encoder && feeds_the_encoder(path))
    });
    layers
}

/// How many values a run with `config` changes.
pub fn trained_count(network: &Config, config: &TrainConfig) -> usize {
    if config.lora_rank > 0 {
        let sizes = adapted_layers(network, config).into_values();
        return sizes
            .map(|[outputs, inputs]| config.lora_rank * (outputs + inputs))
            .sum();
    }
    (network.shapes().iter())
        .filter(|(path, _)| {
            !(network.is_fixed(path) || config.freeze_encoder && feeds_the_encoder(path))
        })
        .map(|(_, shape)| shape.iter().product::<usize>())
        .sum()
}

impl<B: TrainingBackend> TrainableSeq2Seq<B> {
    pub fn new(
        task: Arc<Summarisation>,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Self {
        let shape = &task.description.config;
        let mut network = Seq2Seq::<B>::new(shape, weights, device);
        if config.freeze_encoder {
            network = network.freezing(&feeds_the_encoder);
        }
        if config.lora_rank > 0 {
            let layers = adapted_layers(shape, config);
            let adapter = Adapter::new(
                layers,
                config.lora_rank,
                config.adapter_alpha(),
                config.seed,
            );
            network = network.with_adapter(&adapter);
        }
        Self {
            network,
            task: Shared(task),
            config: Arc::new(config.clone()),
            encoded: config.freeze_encoder.then(Arc::default),
        }
    }

    pub fn passes<'a>(&self, mut indices: &'a [usize]) -> Vec<Pass<'a>> {
        let split = &self.task.examples.train;
        let examples = examples_at(split, indices);
        let parts =
            passes(&examples, &self.config).filter_map(|pass| indices.split_off(..pass.len()));
        parts.map(|own| Pass::new(split, own)).collect()
    }

    pub fn forward_backward(
        &self,
        pass: &Pass<'_>,
        noise: Noise,
        loss_scale: f32,
    ) -> (f32, GradientsParams) {
        let options = StepOptions {
            noise,
            loss_scale,
            label_smoothing: self.config.label_smoothing as f32,
            encoder: match &self.encoded {
                Some(cache) => EncoderPass::Frozen(cache),
                None if self.config.recompute => EncoderPass::Recomputed,
                None => EncoderPass::Stored,
            },
        };
        let examples = examples_at(&self.task.examples.train, pass.examples);
        self.network.gradients(&examples, options)
    }

    pub fn save(&self, job: &Job, folder: &Path) -> Result<(), FileError> {
        let Summarisation {
            preprocessing,
            description,
            ..
        } = &*self.task;
        preprocessing.save(folder)?;
        let Some(base) = job.base().filter(|_| self.config.lora_rank > 0) else {
            return description.save(&self.network.weights(), folder);
        };
        let adapter = Adapter {
            rank: self.config.lora_rank,
            alpha: self.config.adapter_alpha(),
            layers: self.network.factors(),
        };
        let stored = StoredAdapter { adapter, base };
        if !self.config.merge_adapter {
            return description.save_adapter(&stored, folder);
        }
        if !job.starts_from_an_adapter() {
            let inner = folder.join(ADAPTER_FOLDER);
            description.save_adapter(&stored, &inner)?;
            preprocessing.save(&inner)?;
        }
        description.save(&self.network.clone().merged().weights(), folder)
    }
}

impl<B: Kernels> TrainableSeq2Seq<B> {
    pub fn loss(&self, batch: &Batch) -> Scored {
        let examples = examples_at(&self.task.examples.validation, &batch.examples);
        let passes = passes(&examples, &self.config);
        passes
            .flat_map(|it| self.network.score_with(it, self.encoded.as_deref()))
            .sum()
    }
}
