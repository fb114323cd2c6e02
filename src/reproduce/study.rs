//! What all of a folder's jobs share.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use paperdeck_data::{Dataset, Split, Topic};
use paperdeck_files::resolved;
use paperdeck_model::BackendKind;
use paperdeck_train::Corpus;
use serde::{Deserialize, Serialize};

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
    pub(super) corpus: Corpus,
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
        let folder = resolved(&folder);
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

    pub(super) fn vectors(&self) -> PathBuf {
        self.folder.join("vectors")
    }
}
