//! Everything but the weights that one model's training needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use paperdeck_checkpoints::{
    Base, Checkpoint, Conversion, Decoding, Description, checksum_of, is_adapter_folder,
};
use paperdeck_data::Topic;
use paperdeck_files::FileError;
use paperdeck_model::search::Settings;
use paperdeck_model::{EncoderAttention, Example, Weights};

use crate::batching::{Order, Steps};
use crate::corpus::{Cuts, Lessons, Limits, encode_examples};
use crate::run::{Inputs, Place};
use crate::{Recipe, TrainConfig, TrainError};

const PAIRS_TARGET_TOKENS: usize = 512;

pub struct Job {
    pub label: &'static str,
    pub config: TrainConfig,
    pub place: Place,
    /// The folder of the model that training starts from.
    start: PathBuf,
    pub description: Description,
    pub search: Settings,
    pub recipe: Recipe,
    pub train: Arc<[Example]>,
    pub cuts: Cuts,
    pub validation: Arc<[Example]>,
    /// The validation targets, uncut.
    pub references: Vec<String>,
    pub inputs: Inputs,
}

pub fn label(topic: Option<Topic>) -> &'static str {
    topic.map_or("pairs", Topic::name)
}

impl Job {
    pub fn new(
        config: &TrainConfig,
        start: &Path,
        lessons: Lessons,
        place: Place,
    ) -> Result<Self, TrainError> {
        if config.lora_rank > 0 && is_adapter_folder(start) {
            let problem = "is an adapter, and cannot be the base of another; `export` it, and set `model` to the result";
            return Err(FileError::new(start, problem).into());
        }
        let (topic, mut description) = (lessons.recipe.topic, describe(start, config)?);
        let longest = topic.map_or(PAIRS_TARGET_TOKENS, |topic| topic.summary_tokens().1);
        let limits = Limits {
            source: config.max_source_tokens,
            target: config.max_target_tokens.unwrap_or(longest),
        };
        let chosen = decoding(config, topic, limits, &description);
        let generation = &mut description.generation;
        let search = generation.settings(chosen, "the training config", &description.config)?;
        generation.decoding = chosen.or(generation.decoding);
        let label = label(topic);
        let encode = |pairs, split| {
            encode_examples(pairs, &description, limits, &format!("{label}, {split}"))
        };
        let (train, cuts) = encode(&lessons.train, "training")?;
        let (validation, _) = encode(&lessons.validation, "validation")?;
        Ok(Self {
            label,
            config: config.clone(),
            place,
            start: start.to_owned(),
            description,
            search,
            recipe: lessons.recipe,
            inputs: Inputs::new(&train, &validation, start),
            train: train.into(),
            cuts,
            validation: validation.into(),
            references: lessons.validation.into_iter().map(|it| it.target).collect(),
        })
    }

    /// Also notes their checksum among the job's inputs.
    pub fn load_weights(&mut self) -> Result<Weights, TrainError> {
        let mut checkpoint = Checkpoint::load(&self.start)?;
        if checkpoint.description.is_bart() {
            checkpoint = (checkpoint.into_led(Conversion::default()))
                .map_err(|it| unconvertible(&self.config, it))?;
        }
        self.inputs.weights = Some(checksum_of(&checkpoint.weights));
        Ok(checkpoint.weights)
    }

    /// What the result refers to, if it is an adapter.
    pub fn base(&self) -> Option<Base> {
        let checksum = self.inputs.weights.filter(|_| self.config.lora_rank > 0)?;
        let name = match self.start.canonicalize() {
            Ok(folder) if Path::new(&self.config.model).exists() => folder.display().to_string(),
            _ => self.config.model.clone(),
        };
        Some(Base { name, checksum })
    }

    /// The first epoch.
    pub fn steps(&self) -> Steps {
        let config = &self.config;
        let size =
            (config.batch_size.saturating_mul(config.accumulation)).saturating_mul(config.devices);
        let order = Order {
            shuffle_seed: config.shuffle.then_some(config.seed),
            by_length: config.group_by_length,
        };
        Steps::new(Arc::clone(&self.train), size, order)
    }

    pub fn total_steps(&self) -> usize {
        (self.config.max_steps).unwrap_or(self.config.epochs * self.steps().per_epoch())
    }

    pub fn validation_interval(&self) -> usize {
        let by_epoch = (!self.validation.is_empty()).then(|| self.steps().per_epoch());
        (self.config.validate_every.or(by_epoch)).unwrap_or(self.total_steps())
    }

    pub fn is_validated_at(&self, step: usize) -> bool {
        step == self.total_steps() || step.is_multiple_of(self.validation_interval())
    }

    pub fn diverged(&self, step: usize) -> TrainError {
        let advice = match self.description.config.half {
            Some(_) => "Lower `learning_rate`, or use another `precision`",
            None => "Lower `learning_rate`, or check the model's weights",
        };
        TrainError::Diverged { step, advice }
    }

    pub fn interrupted(&self, step: usize) -> TrainError {
        let folder = self.place.folder.clone();
        TrainError::Interrupted { folder, step }
    }
}

fn unconvertible(
    config: &TrainConfig,
    cause: paperdeck_checkpoints::ConversionError,
) -> TrainError {
    let model = config.model.clone();
    TrainError::Conversion { model, cause }
}

/// The LED that training starts from, with the config's changes.
fn describe(folder: &Path, config: &TrainConfig) -> Result<Description, TrainError> {
    let mut description = Description::load(folder)?;
    if description.is_bart() {
        description = description
            .into_led(Conversion::default())
            .map_err(|it| unconvertible(config, it))?;
    }
    for key in description.unsupported_dropouts() {
        log::warn!(
            "{} sets `{key}`, which paperdeck does not apply",
            config.model
        );
    }
    let network = &mut description.config;
    network.half = config.precision.half();
    if let Some(dropout) = config.dropout {
        network.dropout = dropout as f32;
        network.activation_dropout = network.activation_dropout.min(network.dropout);
    }
    if let (Some(window), EncoderAttention::Windowed { windows, .. }) =
        (config.attention_window, &mut network.encoder_attention)
    {
        windows.fill(window);
    }
    Ok(description)
}

/// What the trained model's generation config will say.
fn decoding(
    config: &TrainConfig,
    topic: Option<Topic>,
    limits: Limits,
    model: &Description,
) -> Decoding {
    let asked = config.decoding();
    let learnt = limits.target.min(model.config.decoder.positions);
    let longest = (asked.max_length).unwrap_or(learnt.max(asked.min_length.unwrap_or(0)));
    let defaults = match topic {
        Some(topic) => Decoding::for_topic(topic.summary_tokens().0, longest),
        None => Decoding {
            max_length: Some(longest),
            min_length: model
                .generation
                .decoding
                .min_length
                .map(|it| it.min(longest / 2)),
            ..Decoding::default()
        },
    };
    asked.or(defaults)
}
