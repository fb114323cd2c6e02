//! One experiment with one seed: its training, and its predictions.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use paperdeck_files::FileError;
use paperdeck_model::Runtime;
use paperdeck_systems::{Choice, Options, Purpose, System};
use paperdeck_train::{Effort, Request, Stop, TrainConfig};

use super::record::Record;
use super::{Scale, Study, smoke};
use crate::prediction::predict_into;

pub struct Job {
    pub name: String,
    pub experiment: String,
    /// None for a built-in system.
    pub training: Option<Training>,
    pub(super) choice: Choice,
}

pub struct Training {
    pub preset: String,
    pub(super) family: String,
    pub(super) config: TrainConfig,
    pub(super) run: PathBuf,
}

impl Job {
    pub fn predictions(&self, study: &Study) -> PathBuf {
        study.results().join(format!("{}.jsonl", self.name))
    }

    fn record_path(&self, study: &Study) -> PathBuf {
        study.results().join(format!("{}.json", self.name))
    }

    /// None if it has not finished.
    pub fn record(&self, study: &Study) -> Result<Option<Record>> {
        let path = self.record_path(study);
        if !path.exists() || !self.predictions(study).exists() {
            return Ok(None);
        }
        Record::load(&path).map(Some)
    }

    /// A job that finished under a preset that has changed since is an error.
    pub fn is_left(&self, study: &Study) -> Result<bool> {
        let Some(record) = self.record(study)? else {
            return Ok(true);
        };
        let path = self.record_path(study);
        let then = record
            .config()
            .with_context(|| path.display().to_string())?;
        let differences = then
            .zip(self.training.as_ref())
            .map(|(then, now)| then.differences(&now.config));
        let differences = differences.unwrap_or_default();
        ensure!(
            differences.is_empty(),
            "{}: was run in another way: {}. Undo that, choose another folder with -o, or add --report for what is there",
            path.display(),
            differences.join("; ")
        );
        Ok(false)
    }

    /// Of training from the start.
    pub fn estimated_seconds(&self, study: &Study) -> Result<f64> {
        let estimate = |it| study.with_request(it, |request| Ok(request.estimate()?));
        let estimates = self.training.as_ref().map(estimate).transpose()?;
        Ok(estimates
            .iter()
            .flatten()
            .fold(0.0, |sum, it| sum + it.seconds))
    }

    pub fn run(&self, study: &Study, stop: &Stop) -> Result<()> {
        study.claim_folder()?;
        let mut model = self.experiment.clone();
        if let Some(training) = &self.training {
            study.with_request(training, |request| Ok(request.train(stop, drop)?))?;
            model = training.run.display().to_string();
        }
        let options = Options {
            runtime: Runtime {
                backend: study.backend,
                ..Runtime::default()
            },
            purpose: Purpose::Scoring,
            choice: self.choice,
            vector_cache: Some(study.vectors()),
            ..Options::default()
        };
        let (results, start) = (study.results(), Instant::now());
        fs::create_dir_all(&results).map_err(|it| FileError::writing(&results, it))?;
        predict_into(
            &System::open(&model, options)?,
            study.dataset().split(study.split),
            &self.predictions(study),
        )?;
        let effort = self.training.as_ref().map(|it| Effort::of(&it.run));
        let config = self.training.as_ref().map(|it| &it.config);
        Record::new(config, study, effort, start.elapsed()).save(&self.record_path(study))
    }
}

impl Study {
    fn with_request<T>(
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
