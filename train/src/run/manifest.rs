//! What a run was started with, so that it is resumed with nothing else.

use std::path::Path;

use paperdeck_files::{FileError, read_text, write_json};
use paperdeck_systems::runs::{FORMAT_VERSION, MANIFEST, read_manifest};
use serde::{Deserialize, Serialize};

use crate::TrainConfig;
use crate::tasks::Sizes;

pub const CONFIG: &str = "config.toml";

/// Each is absent until it is known.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inputs {
    training: Option<Examples>,
    validation: Option<Examples>,
    /// The checksum of the dataset that those were made from. Absent for PAIRS, and in version 1.
    pub papers: Option<u32>,
    /// The checksums of the model that training started from.
    model_config: Option<u32>,
    pub weights: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Examples {
    count: usize,
    checksum: u32,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    #[serde(flatten)]
    inputs: Inputs,
}

impl Inputs {
    pub fn new(training: &Sizes, validation: &Sizes, model: Option<&Path>) -> Self {
        let [training, validation] = [training, validation].map(|split| {
            Some(Examples {
                count: split.sources.len(),
                checksum: split.checksum,
            })
        });
        let configs = model.map(|model| {
            ["config.json", "generation_config.json"]
                .map(|name| std::fs::read(model.join(name)).unwrap_or_default())
        });
        Self {
            model_config: configs.map(|it| crc32c::crc32c(&it.concat())),
            training,
            validation,
            papers: None,
            weights: None,
        }
    }

    pub fn has_examples(&self, [training, validation]: &[Sizes; 2]) -> bool {
        self.has_examples_of(&Self::new(training, validation, None))
    }

    pub fn has_examples_of(&self, other: &Self) -> bool {
        (self.training, self.validation) == (other.training, other.validation)
    }
}

pub fn write(folder: &Path, inputs: &Inputs) -> Result<(), FileError> {
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        inputs: inputs.clone(),
    };
    write_json(&folder.join(MANIFEST), &manifest)
}

pub fn read(folder: &Path) -> Result<Inputs, FileError> {
    read_manifest(folder).map(|manifest: Manifest| manifest.inputs)
}

pub fn read_config(folder: &Path) -> Result<TrainConfig, FileError> {
    let path = folder.join(CONFIG);
    TrainConfig::parse(&read_text(&path)?).map_err(|cause| FileError::new(&path, cause))
}

/// Refuses any difference from the run in `folder` that would change its result.
pub fn compare(folder: &Path, config: &TrainConfig, now: &Inputs) -> Result<(), FileError> {
    let then = read(folder)?;
    let mut differences = read_config(folder)?.differences(config);
    if then
        .papers
        .zip(now.papers)
        .is_some_and(|(then, now)| then != now)
    {
        differences.push("the dataset has other training or validation papers".into());
    }
    // Examples that are made from papers may also differ because a rule has improved.
    let is_as_given = now.papers.is_none();
    for (split, then, now) in [
        ("training", then.training, now.training),
        ("validation", then.validation, now.validation),
    ] {
        if let Some((then, now)) = then
            .zip(now)
            .filter(|(then, now)| is_as_given && then != now)
        {
            differences.push(match (then.count, now.count) {
                (then, now) if then == now => {
                    format!("the {split} data has other text or another order")
                }
                (then, now) => format!("the {split} data had {then} examples and has {now}"),
            });
        }
    }
    for (change, then, now) in [
        (
            "another config.json or generation_config.json",
            then.model_config,
            now.model_config,
        ),
        ("other weights", then.weights, now.weights),
    ] {
        if then.zip(now).is_some_and(|(then, now)| then != now) {
            differences.push(format!("the model {} has {change}", config.model));
        }
    }
    if differences.is_empty() {
        return Ok(());
    }
    let problem = format!(
        "cannot be resumed, because {}. Undo that, or train into another folder",
        differences.join("; ")
    );
    Err(FileError::new(folder, problem))
}
