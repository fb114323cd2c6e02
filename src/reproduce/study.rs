//! What all of a folder's jobs share, and which jobs there are.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use paperdeck_data::{Dataset, Split, Topic};
use paperdeck_extract::Selection;
use paperdeck_model::BackendKind;
use paperdeck_train::{Corpus, Request, TrainConfig};
use serde::{Deserialize, Serialize};

use super::catalogue::Experiment;
use super::job::{Job, Training};
use super::{Catalogue, smoke};
use crate::summariser::Choice;
use crate::training::{apply_changes, read_config};
use crate::wrong_call::WrongCall;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// Tiny random models and two steps: it shows only that everything runs
    Smoke,
    /// Small models, for hours on a CPU
    Cpu,
    /// The sources' own set-up, for a GPU
    Full,
}

pub struct Study {
    pub scale: Scale,
    pub split: Split,
    pub folder: PathBuf,
    pub backend: BackendKind,
    /// `KEY=VALUE`, for every config.
    pub changes: Vec<String>,
    corpus: Corpus,
    pub(super) checksum: u32,
}

impl Study {
    pub fn new(
        scale: Scale,
        dataset: Dataset,
        split: Split,
        folder: PathBuf,
        backend: BackendKind,
    ) -> Result<Self> {
        let checksum = crc32c::crc32c(&serde_json::to_vec(&Vec::from_iter(dataset.entries()))?);
        // A tiny model's path is in its config, which must not depend on how this was typed.
        let folder = std::path::absolute(folder)?;
        let topics = Topic::ALL.into();
        let corpus = Corpus::Papers { dataset, topics };
        Ok(Self {
            scale,
            split,
            folder,
            backend,
            changes: Vec::new(),
            corpus,
            checksum,
        })
    }

    pub fn dataset(&self) -> &Dataset {
        match &self.corpus {
            Corpus::Papers { dataset, .. } => dataset,
            Corpus::Pairs { .. } => unreachable!("`new` takes a dataset"),
        }
    }

    /// Where the predictions, records and report of this split are.
    pub fn results(&self) -> PathBuf {
        self.folder.join(self.split.to_string())
    }

    pub fn jobs(&self, catalogue: &Catalogue) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for name in catalogue.needed() {
            let experiment = &catalogue.experiments[name];
            let mut keys = self
                .changes
                .iter()
                .filter_map(|it| Some(it.split_once('=')?.0.trim()));
            if let Some(key) = keys.find(|&it| experiment.set.contains_key(it)) {
                bail!(WrongCall(format!(
                    "--set {key}: that key is what sets {name} apart; choose other tables with --table"
                )));
            }
            let seeds = experiment.seeds.unwrap_or(1);
            let taken = if self.scale == Scale::Smoke {
                seeds.min(2)
            } else {
                seeds
            };
            for seed in 0..taken {
                let fifth = experiment.keeps_best_fifth.then(Selection::default);
                jobs.push(Job {
                    name: numbered(name, experiment, seed),
                    experiment: name.into(),
                    training: self.training(name, experiment, seed)?,
                    choice: Choice {
                        pick: fifth.map(|it| it.pick),
                        share: fifth.map(|it| it.share),
                        words: None,
                        blocked_ngram: fifth.map(|it| it.blocked_ngram),
                    },
                });
            }
        }
        Ok(jobs)
    }

    fn training(&self, name: &str, experiment: &Experiment, seed: u64) -> Result<Option<Training>> {
        let Some([full, cpu]) = &experiment.presets else {
            return Ok(None);
        };
        let preset = if self.scale == Scale::Full { full } else { cpu };
        let family = experiment.family.as_deref().unwrap_or("bart");
        let mut config = read_config(preset)?;
        for (key, value) in &experiment.set {
            config.set(key, &value.to_string())?;
        }
        if self.scale == Scale::Smoke {
            smoke::shrink(&mut config, family, &self.folder);
        }
        config.samples = 0;
        apply_changes(&mut config, &self.changes)?;
        config = config.for_topics();
        config.seed = config.seed.wrapping_add(seed);
        let run = numbered(experiment.run.as_deref().unwrap_or(name), experiment, seed);
        Ok(Some(Training {
            preset: preset.clone(),
            family: family.into(),
            config,
            run: self.folder.join("runs").join(run),
        }))
    }

    pub(super) fn vectors(&self) -> PathBuf {
        self.folder.join("vectors")
    }

    pub(super) fn with_request<T>(
        &self,
        training: &Training,
        act: impl FnOnce(Request<'_>) -> Result<T>,
    ) -> Result<T> {
        if self.scale == Scale::Smoke {
            self.claim_folder()?;
            smoke::write_models(&training.family, self.dataset(), &self.folder)?;
        }
        let config = TrainConfig {
            vector_cache: Some(self.vectors().display().to_string()),
            ..training.config.clone()
        };
        act(Request {
            config: &config,
            corpus: &self.corpus,
            output: &training.run,
            backend: self.backend,
            resume: true,
        })
    }
}

/// Only an experiment with several seeds numbers its jobs and runs.
fn numbered(name: &str, experiment: &Experiment, seed: u64) -> String {
    match experiment.seeds {
        Some(2..) => format!("{name}.{}", seed + 1),
        _ => name.to_owned(),
    }
}
