//! How a job's result came about.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use paperdeck_data::Split;
use paperdeck_files::{read_versioned, write_json};
use paperdeck_train::{Effort, SystemKind, TrainConfig};
use serde::{Deserialize, Serialize};

use super::Study;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    format_version: u32,
    data: String,
    training_papers: usize,
    training: Option<Effort>,
    prediction_seconds: f64,
    commit: String,
    hardware: String,
    data_checksum: u32,
    /// As TOML. A built-in system has none.
    config: Option<String>,
}

impl Record {
    pub const COLUMNS: [&str; 10] = [
        "Job",
        "Model",
        "Data",
        "Steps",
        "Tokens read",
        "Epochs",
        "Seed",
        "Commit",
        "Hardware",
        "Seconds: steps + predicting",
    ];

    pub fn new(
        config: Option<&TrainConfig>,
        study: &Study,
        training: Option<Effort>,
        predicting: Duration,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            data: study.dataset().name.clone(),
            training_papers: training.map_or(0, |_| study.dataset().split(Split::Train).len()),
            training,
            prediction_seconds: predicting.as_secs_f64(),
            commit: env!("PAPERDECK_COMMIT").into(),
            hardware: format!(
                "{}, threads: {}, backend: {:?}",
                processor(),
                rayon::current_num_threads(),
                study.backend
            ),
            data_checksum: study.checksum,
            config: config.map(TrainConfig::to_toml),
        }
    }

    pub fn load(path: &Path) -> Result<Self> {
        Ok(read_versioned(path, FORMAT_VERSION, "a job's record")?)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(write_json(path, self)?)
    }

    pub fn config(&self) -> Result<Option<TrainConfig>> {
        Ok(self.config.as_deref().map(TrainConfig::parse).transpose()?)
    }

    /// All of `COLUMNS` but the first.
    pub fn cells(&self) -> Result<Vec<String>> {
        let (config, effort) = (self.config()?, self.training.unwrap_or_default());
        let model = config
            .as_ref()
            .map_or("built in".into(), |config| match config.system {
                SystemKind::Ranker => "linear".into(),
                SystemKind::Forecast => "boosted trees".into(),
                SystemKind::D2s => format!("{} and {}", config.retriever_model, config.model),
                _ => config.model.clone(),
            });
        Ok(vec![
            model,
            format!("{}, {} papers", self.data, self.training_papers),
            effort.steps.to_string(),
            effort.source_tokens.to_string(),
            effort.epochs.to_string(),
            config.map_or("-".into(), |it| it.seed.to_string()),
            self.commit.clone(),
            self.hardware.clone(),
            format!("{:.0} + {:.0}", effort.seconds, self.prediction_seconds),
        ])
    }
}

fn processor() -> String {
    let facts = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let line = facts.lines().find(|it| it.starts_with("model name"));
    let name = line.and_then(|it| it.split_once(':')).map(|it| it.1.trim());
    name.unwrap_or(std::env::consts::ARCH).to_owned()
}
