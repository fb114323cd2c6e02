//! The layout of a run folder.

use std::fs;
use std::path::{Path, PathBuf};

use paperdeck_checkpoints::{Description, is_model_folder};
use paperdeck_data::{PerTopic, Topic};
use paperdeck_files::{
    FileError, LineLog, StagedFolder, read_versioned, write_atomically, write_json,
};
use paperdeck_model::Weights;
use serde::{Deserialize, Serialize};

use crate::{Recipe, TrainConfig};

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "run.json";
const CONFIG: &str = "config.toml";
const MODEL: &str = "model";
const CHECKPOINTS: &str = "checkpoints";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
}

/// The folder of one model's training.
pub struct Run {
    folder: PathBuf,
    /// A line a step.
    pub metrics: LineLog,
    /// A line a validation.
    pub validations: LineLog,
}

impl Run {
    pub fn folder_of(output: &Path, topic: Option<Topic>) -> PathBuf {
        topic.map_or_else(|| output.to_owned(), |topic| output.join(topic.name()))
    }

    /// Topics may join a folder that holds other topics' runs, but nothing else.
    pub fn check_room(output: &Path, topic: Option<Topic>) -> Result<(), FileError> {
        let holds_topics = Topic::ALL
            .iter()
            .any(|it| output.join(it.name()).join(MANIFEST).exists());
        if topic.is_some() && !holds_topics {
            paperdeck_files::ensure_vacant(output)?;
        }
        paperdeck_files::ensure_vacant(&Self::folder_of(output, topic))
    }

    pub fn create(folder: &Path, config: &TrainConfig) -> Result<Self, FileError> {
        let staged = StagedFolder::new(folder)?;
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
        };
        write_json(&staged.path().join(MANIFEST), &manifest)?;
        write_atomically(&staged.path().join(CONFIG), config.to_toml().as_bytes())?;
        staged.commit()?;
        Ok(Self {
            folder: folder.to_owned(),
            metrics: LineLog::append_to(&folder.join("metrics.jsonl"))?,
            validations: LineLog::append_to(&folder.join("validation.jsonl"))?,
        })
    }

    /// Saves the best weights so far, and only then removes those of step `previous`.
    pub fn save_best(
        &self,
        (description, recipe): (&Description, &Recipe),
        weights: &Weights,
        step: usize,
        previous: Option<usize>,
    ) -> Result<(), FileError> {
        let staged = StagedFolder::new(&self.checkpoint(step))?;
        description.save(weights, staged.path())?;
        recipe.save(staged.path())?;
        staged.commit()?;
        previous
            .map(|step| self.checkpoint(step))
            .map_or(Ok(()), |old| {
                fs::remove_dir_all(&old).map_err(|cause| FileError::writing(&old, cause))
            })
    }

    /// Makes the checkpoint of `step` the run's result.
    pub fn finish(&self, step: usize) -> Result<PathBuf, FileError> {
        let model = self.folder.join(MODEL);
        fs::rename(self.checkpoint(step), &model).map_err(|it| FileError::writing(&model, it))?;
        // Left in place if someone has put files of their own there.
        let _ = fs::remove_dir(self.folder.join(CHECKPOINTS));
        Ok(model)
    }

    fn checkpoint(&self, step: usize) -> PathBuf {
        self.folder.join(CHECKPOINTS).join(format!("best-{step}"))
    }
}

/// The Hugging Face folders that a path stands for.
#[derive(Debug)]
pub enum Models {
    One(PathBuf),
    ByTopic(PerTopic<PathBuf>),
}

/// `folder` is a model, a run, or a folder with one of those for each topic.
pub fn find_models(folder: &Path) -> Result<Models, FileError> {
    if let Some(model) = model_in(folder)? {
        return Ok(Models::One(model));
    }
    let (mut models, mut unfinished) = (PerTopic::new(), Vec::new());
    for topic in Topic::ALL {
        match model_in(&folder.join(topic.name())) {
            Ok(model) => models.extend(model.map(|model| (topic, model))),
            Err(error) => unfinished.push(error),
        }
    }
    if models.is_empty() {
        let problem = "is not a model folder (with a config.json) or a run folder";
        return Err(unfinished
            .pop()
            .unwrap_or_else(|| FileError::new(folder, problem)));
    }
    unfinished.iter().for_each(|error| log::warn!("{error}"));
    Ok(Models::ByTopic(models))
}

fn model_in(folder: &Path) -> Result<Option<PathBuf>, FileError> {
    let manifest = folder.join(MANIFEST);
    if !manifest.exists() {
        return Ok(is_model_folder(folder).then(|| folder.to_owned()));
    }
    read_versioned::<Manifest>(&manifest, FORMAT_VERSION, "a run's manifest")?;
    if !folder.join(MODEL).exists() {
        let problem = format!(
            "this run has not finished; its best model so far, if any, is in {CHECKPOINTS}/"
        );
        return Err(FileError::new(folder, problem));
    }
    Ok(Some(folder.join(MODEL)))
}
