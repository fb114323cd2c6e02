//! Turns a request into one job a model. Whatever can be refused is refused before the first step.

use std::path::{Path, PathBuf};

use paperdeck_checkpoints::{Checkpoint, Conversion, Decoding, Description, Hub, Parts};
use paperdeck_data::Topic;
use paperdeck_files::FileError;
use paperdeck_model::{BackendKind, EncoderAttention, Example, Weights};

use crate::corpus::{Lessons, Limits, encode_examples};
use crate::run::{Models, Run, find_models};
use crate::{Corpus, Recipe, TrainConfig, TrainError, learner};

const PAIRS_TARGET_TOKENS: usize = 512;

pub struct Request<'a> {
    pub config: &'a TrainConfig,
    pub corpus: &'a Corpus,
    pub output: &'a Path,
    pub backend: BackendKind,
}

/// How one model's training went.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub model: PathBuf,
    pub steps: usize,
    /// The step whose weights were kept.
    pub best_step: usize,
    /// The validation loss before training and at `best_step`, if there is validation data.
    pub validation_loss: Option<(f64, f64)>,
}

/// Everything but the weights that one model's training needs.
pub(crate) struct Job {
    pub label: &'static str,
    pub config: TrainConfig,
    pub description: Description,
    pub recipe: Recipe,
    pub train: Vec<Example>,
    pub validation: Vec<Example>,
}

pub fn train(request: &Request<'_>) -> Result<Vec<Outcome>, TrainError> {
    let (mut lessons, empty): (Vec<_>, Vec<_>) =
        (request.corpus.lessons(request.config).into_iter())
            .partition(|lessons| !lessons.train.is_empty());
    let empty: Vec<_> = empty
        .iter()
        .map(|lessons| label(lessons.recipe.topic))
        .collect();
    if lessons.is_empty() {
        return Err(TrainError::NoExamples(empty.join(" or ")));
    }
    for topic in empty {
        log::warn!("skipping {topic}: no training paper has it in both the paper and its talk");
    }
    for lessons in &mut lessons {
        Run::check_room(request.output, lessons.recipe.topic)?;
        (lessons.validation).truncate(request.config.max_validation_examples.unwrap_or(usize::MAX));
    }
    let base = Hub::from_environment().locate(&request.config.model, Parts::All)?;
    let models = find_models(&base)?;
    let mut jobs = Vec::new();
    for lessons in lessons {
        let folder = starting_point(&models, &base, lessons.recipe.topic)?;
        jobs.push((Job::new(request.config, folder, lessons)?, folder));
    }
    let mut outcomes = Vec::new();
    for (job, folder) in jobs {
        let weights = load_weights(folder, request.config)?;
        let run = Run::create(
            &Run::folder_of(request.output, job.recipe.topic),
            &job.config,
        )?;
        outcomes.push(learner::fit(job, weights, run, request.backend)?);
    }
    Ok(outcomes)
}

fn label(topic: Option<Topic>) -> &'static str {
    topic.map_or("pairs", Topic::name)
}

fn starting_point<'a>(
    models: &'a Models,
    base: &Path,
    topic: Option<Topic>,
) -> Result<&'a Path, FileError> {
    match models {
        Models::One(folder) => Ok(folder),
        Models::ByTopic(folders) => {
            let folder = topic.and_then(|topic| folders.get(&topic));
            folder.map(PathBuf::as_path).ok_or_else(|| {
                let problem = format!(
                    "has no model for {}; set `model` to one of its topics' folders",
                    label(topic)
                );
                FileError::new(base, problem)
            })
        }
    }
}

fn load_weights(folder: &Path, config: &TrainConfig) -> Result<Weights, TrainError> {
    let mut checkpoint = Checkpoint::load(folder)?;
    if checkpoint.description.is_bart() {
        checkpoint = checkpoint
            .into_led(Conversion::default())
            .map_err(|it| unconvertible(config, it))?;
    }
    Ok(checkpoint.weights)
}

fn unconvertible(
    config: &TrainConfig,
    cause: paperdeck_checkpoints::ConversionError,
) -> TrainError {
    let model = config.model.clone();
    TrainError::Conversion { model, cause }
}

impl Job {
    fn new(config: &TrainConfig, folder: &Path, lessons: Lessons) -> Result<Self, TrainError> {
        let (topic, mut description) = (lessons.recipe.topic, describe(folder, config)?);
        let longest = topic.map_or(PAIRS_TARGET_TOKENS, |topic| topic.summary_tokens().1);
        let limits = Limits {
            source: config.max_source_tokens,
            target: config.max_target_tokens.unwrap_or(longest),
        };
        description.generation.decoding = decoding(config, topic, limits, &description)?;
        let label = label(topic);
        let encode = |pairs, split| {
            encode_examples(pairs, &description, limits, &format!("{label}, {split}"))
        };
        Ok(Self {
            label,
            config: config.clone(),
            train: encode(&lessons.train, "training")?,
            validation: encode(&lessons.validation, "validation")?,
            recipe: lessons.recipe,
            description,
        })
    }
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
) -> Result<Decoding, TrainError> {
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
    let chosen = asked.or(defaults);
    model
        .generation
        .settings(chosen, "the training config", &model.config)?;
    Ok(chosen.or(model.generation.decoding))
}
