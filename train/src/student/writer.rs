//! An encoder-decoder in training.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use burn::module::Module;
use burn::optim::GradientsParams;
use burn::prelude::Backend;
use paperdeck_checkpoints::{ADAPTER_FOLDER, StoredAdapter};
use paperdeck_files::FileError;
use paperdeck_model::kernels::Kernels;
use paperdeck_model::{
    Adapter, Config, EncoderCache, EncoderPass, Example, Parameters, Scored, Seq2Seq, StepOptions,
    Trainer, Weights, batches,
};

use super::{Shared, share_of};
use crate::TrainConfig;
use crate::batching::Step;
use crate::job::Job;
use crate::subjects::{Item, Writing};

/// A batch with more source tokens than this is split into passes whose gradients are added. The
/// products are as fast as they get long before, so a larger pass would only take memory.
const PASS_TOKENS: usize = 8192;

#[derive(Module, Debug)]
pub struct Writer<B: Backend> {
    pub network: Seq2Seq<B>,
    #[module(skip)]
    pub subject: Shared<Writing>,
    #[module(skip)]
    config: Arc<TrainConfig>,
    /// Only for a frozen encoder. Every copy of the student shares it.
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

impl<B: Trainer> Writer<B> {
    pub fn new(
        subject: Arc<Writing>,
        weights: Weights,
        config: &TrainConfig,
        device: &B::Device,
    ) -> Self {
        let shape = &subject.description.config;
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
            subject: Shared(subject),
            config: Arc::new(config.clone()),
            encoded: config.freeze_encoder.then(Arc::default),
        }
    }

    pub fn gradients(&self, step: &Step) -> (Scored, GradientsParams) {
        let examples = step.of(&self.subject.examples.train);
        let passes =
            passes(&examples, &self.config).map(|it| (it, it.iter().map(Item::targets).sum()));
        share_of(
            &self.network,
            passes.collect(),
            step,
            &self.config,
            |batch, noise, loss_scale| {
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
                self.network.gradients(batch, options)
            },
        )
    }

    pub fn save(&self, job: &Job, folder: &Path) -> Result<(), FileError> {
        let Writing {
            recipe,
            description,
            ..
        } = &*self.subject;
        recipe.save(folder)?;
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
            recipe.save(&inner)?;
        }
        description.save(&self.network.clone().merged().weights(), folder)
    }
}

impl<B: Kernels> Writer<B> {
    pub fn loss(&self, batch: &Step) -> Scored {
        let examples = batch.of(&self.subject.examples.validation);
        let passes = passes(&examples, &self.config);
        passes
            .flat_map(|it| self.network.score_with(it, self.encoded.as_deref()))
            .sum()
    }
}
