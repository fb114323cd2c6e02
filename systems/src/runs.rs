//! Finds the models that a folder holds, and names the parts of a run that this takes.

use std::path::{Path, PathBuf};

use paperdeck_checkpoints::is_model_folder;
use paperdeck_data::{PerTopic, Topic};
use paperdeck_files::{FileError, read_versioned};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::ModelKind;

pub const FORMAT_VERSION: u32 = 2;
pub const MANIFEST: &str = "run.json";
pub const MODEL: &str = "model";
pub const CHECKPOINTS: &str = "checkpoints";
/// The two runs of D2S.
pub const RETRIEVER: &str = "retriever";
pub const GENERATOR: &str = "generator";

pub fn read_manifest<T: DeserializeOwned>(run: &Path) -> Result<T, FileError> {
    read_versioned(&run.join(MANIFEST), FORMAT_VERSION, "a run's manifest")
}

/// The Hugging Face folders that a path stands for.
#[derive(Debug)]
pub enum Models {
    One(PathBuf),
    ByTopic(PerTopic<PathBuf>),
    D2s {
        retriever: PathBuf,
        generator: PathBuf,
    },
}

impl Models {
    /// Each folder, with the name that it has in a run or an export.
    pub fn parts(self) -> Vec<(&'static str, PathBuf)> {
        match self {
            Self::One(folder) => vec![("", folder)],
            Self::ByTopic(all) => all
                .into_iter()
                .map(|(topic, it)| (topic.name(), it))
                .collect(),
            Self::D2s {
                retriever,
                generator,
            } => vec![(RETRIEVER, retriever), (GENERATOR, generator)],
        }
    }
}

/// `folder` is a model, a run, or a folder with one of those for each topic or part.
pub fn find_models(folder: &Path) -> Result<Models, FileError> {
    if let Some(model) = model_in(folder)? {
        return Ok(Models::One(model));
    }
    if let Some(retriever) = model_in(&folder.join(RETRIEVER))? {
        let generator = model_in(&folder.join(GENERATOR))?.ok_or_else(|| {
            FileError::new(
                folder,
                "has a retriever but no generator; `train --resume` goes on with it",
            )
        })?;
        return Ok(Models::D2s {
            retriever,
            generator,
        });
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
    if !folder.join(MANIFEST).exists() {
        let is_model = is_model_folder(folder)
            || matches!(
                ModelKind::of(folder),
                ModelKind::Ranker | ModelKind::Forecast
            );
        return Ok(is_model.then(|| folder.to_owned()));
    }
    read_manifest::<IgnoredAny>(folder)?;
    if !folder.join(MODEL).exists() {
        let problem = format!(
            "this run has not finished; `train --resume` goes on with it, and its best model so far, if any, is in {CHECKPOINTS}/"
        );
        return Err(FileError::new(folder, problem));
    }
    Ok(Some(folder.join(MODEL)))
}
