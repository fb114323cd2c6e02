//! An encoder-decoder, and its pairs.

use std::path::Path;

use paperdeck_checkpoints::{Checkpoint, Conversion, Decoding, Description, is_adapter_folder};
use paperdeck_data::Topic;
use paperdeck_files::FileError;
use paperdeck_model::search::Settings;
use paperdeck_model::{EncoderAttention, Example, Weights};
use paperdeck_systems::{Cuts, InputUnit, Limits, Preprocessing, encode_examples};

use super::examples::Splits;
use crate::corpus::TextPairs;
use crate::{TrainConfig, TrainError};

const PAIRS_TARGET_TOKENS: usize = 512;
/// The shortest and longest summary, in tokens. A slide's are D2S's.
const SECTION_TOKENS: (usize, usize) = (24, 128);
const SLIDE_TOKENS: (usize, usize) = (64, 128);
/// A rewrite is as long as its input makes it.
const REWRITE_TOKENS: (usize, usize) = (8, 512);

pub struct Summarisation {
    pub description: Description,
    pub search: Settings,
    pub preprocessing: Preprocessing,
    pub examples: Splits<Example>,
    pub cuts: Cuts,
    /// The validation targets, uncut.
    pub references: Vec<String>,
}

impl Summarisation {
    pub fn new(
        config: &TrainConfig,
        start: &Path,
        mut texts: TextPairs,
        label: &str,
    ) -> Result<Self, TrainError> {
        if config.lora_rank > 0 && !config.merge_adapter && is_adapter_folder(start) {
            let problem = "is an adapter, and cannot be the base of another; `export` it, and set `model` to the result";
            return Err(FileError::new(start, problem).into());
        }
        let mut description = describe(start, config)?;
        // None for a user's own pairs, which are taken as they are.
        let lengths = match texts.preprocessing.unit {
            InputUnit::Topic if texts.preprocessing.shortlist.is_some() => Some(REWRITE_TOKENS),
            InputUnit::Topic => texts.preprocessing.topic.map(Topic::summary_tokens),
            InputUnit::Section => Some(SECTION_TOKENS),
            InputUnit::Slide => Some(SLIDE_TOKENS),
        };
        if lengths.is_some() {
            texts.preprocessing.prefix = Preprocessing::prefix_for(&description).into();
            for pair in texts.train.iter_mut().chain(&mut texts.validation) {
                pair.source.insert_str(0, &texts.preprocessing.prefix);
            }
        }
        let limits = Limits {
            source: config.max_source_tokens,
            target: (config.max_target_tokens)
                .unwrap_or(lengths.map_or(PAIRS_TARGET_TOKENS, |it| it.1)),
        };
        let chosen = decoding(config, lengths, limits, &description);
        let generation = &mut description.generation;
        let search = generation.settings(chosen, "the training config", &description.config)?;
        generation.decoding = chosen.or(generation.decoding);
        let encode = |pairs, split| {
            encode_examples(pairs, &description, limits, &format!("{label}, {split}"))
        };
        let (train, cuts) = encode(&texts.train, "training")?;
        let (validation, _) = encode(&texts.validation, "validation")?;
        Ok(Self {
            description,
            search,
            preprocessing: texts.preprocessing,
            examples: Splits { train, validation },
            cuts,
            references: texts.validation.into_iter().map(|it| it.target).collect(),
        })
    }

    pub fn weights(start: &Path, config: &TrainConfig) -> Result<Weights, TrainError> {
        let mut checkpoint = Checkpoint::load(start)?;
        if checkpoint.description.is_bart() && config.convert {
            checkpoint = (checkpoint.into_led(Conversion::default()))
                .map_err(|it| unconvertible(config, it))?;
        }
        Ok(checkpoint.weights)
    }
}

fn unconvertible(
    config: &TrainConfig,
    cause: paperdeck_checkpoints::ConversionError,
) -> TrainError {
    let model = config.model.clone();
    TrainError::Conversion { model, cause }
}

/// The network that training starts from, with the config's changes.
fn describe(folder: &Path, config: &TrainConfig) -> Result<Description, TrainError> {
    let mut description = Description::load(folder)?;
    if description.is_bart() && config.convert {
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
        network.attention_dropout = network.attention_dropout.min(network.dropout);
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
    lengths: Option<(usize, usize)>,
    limits: Limits,
    model: &Description,
) -> Decoding {
    let asked = config.decoding();
    let learnt = limits.target.min(model.config.decoder.positions);
    let longest = (asked.max_length).unwrap_or(learnt.max(asked.min_length.unwrap_or(0)));
    let defaults = match lengths {
        Some((shortest, _)) => Decoding::for_topic(shortest, longest),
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
