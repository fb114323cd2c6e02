//! A sentence scorer's folder: a BERT's, with the layers above it and their settings.

use std::path::{Path, PathBuf};

use paperdeck_checkpoints::{
    Base, BertDescription, Hub, Parts, checksum_of, read_tensors, write_tensors,
};
use paperdeck_data::Document;
use paperdeck_extract::{Pool, Selection};
use paperdeck_files::{FileError, read_versioned, write_json};
use paperdeck_model::{BackendKind, ScorerConfig, ScoringEngine, Weights};
use serde::{Deserialize, Serialize};

use super::{Reading, VectorCache};
use crate::SystemError;

const FORMAT_VERSION: u32 = 1;
const HEAD: &str = "scorer.safetensors";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredScorer {
    format_version: u32,
    pub network: ScorerConfig,
    pub reading: Reading,
    pub selection: Selection,
    /// A frozen encoder is named, and not copied.
    pub encoder: Option<Base>,
}

impl StoredScorer {
    pub const FILE: &str = "scorer.json";

    pub fn new(network: ScorerConfig, reading: Reading, selection: Selection) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            network,
            reading,
            selection,
            encoder: None,
        }
    }

    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let path = folder.join(Self::FILE);
        let stored: Self = read_versioned(&path, FORMAT_VERSION, "a sentence scorer's settings")?;
        match stored.network.is_sound() {
            true => Ok(stored),
            false => Err(FileError::new(
                &path,
                "has a size in `network` that no run can have; restore the file",
            )),
        }
    }

    /// `encoder` is needed only if none is named.
    pub fn save(
        &self,
        bert: &BertDescription,
        encoder: impl FnOnce() -> Weights,
        head: &Weights,
        folder: &Path,
    ) -> Result<(), FileError> {
        bert.save(self.encoder.is_none().then(encoder).as_ref(), folder)?;
        write_tensors(
            &folder.join(HEAD),
            head.iter().map(|(path, it)| (path.clone(), it.into())),
        )?;
        write_json(&folder.join(Self::FILE), self)
    }

    /// Copies the scorer in `folder`, with its encoder's weights in any case.
    pub fn export(folder: &Path, target: &Path) -> Result<(), FileError> {
        let (stored, bert) = (Self::load(folder)?, BertDescription::load(folder)?);
        let [encoder, head] = stored.weights(&bert, folder)?;
        let whole = Self {
            encoder: None,
            ..stored
        };
        whole.save(&bert, || encoder, &head, target)
    }

    /// The encoder's, and the head's.
    fn weights(&self, bert: &BertDescription, folder: &Path) -> Result<[Weights; 2], FileError> {
        let head = read_tensors(&folder.join(HEAD))?;
        let shapes = head
            .iter()
            .map(|(path, it)| (path.clone(), it.shape.clone()));
        if !shapes.eq(self.network.shapes(&bert.config)) {
            let problem = format!("does not hold the tensors that {} describes", Self::FILE);
            return Err(FileError::new(&folder.join(HEAD), problem));
        }
        let Some(Base { name, checksum }) = &self.encoder else {
            return Ok([bert.weights(folder)?, head]);
        };
        let refuse = |problem: &str| {
            let problem = format!(
                "its encoder {name} {problem}. Set `encoder.name` to the model that it was trained on"
            );
            FileError::new(&folder.join(Self::FILE), problem)
        };
        let found = Hub::from_environment().locate(name, Parts::All);
        let encoder =
            bert.weights(&found.map_err(|it| refuse(&format!("was not found: {it}")))?)?;
        if checksum_of(&encoder) != *checksum {
            return Err(refuse("has other weights now"));
        }
        Ok([encoder, head])
    }
}

/// A scorer, loaded.
pub struct SentenceScorer {
    folder: PathBuf,
    stored: StoredScorer,
    bert: BertDescription,
    engine: Box<dyn ScoringEngine>,
    cache: Option<VectorCache>,
}

impl SentenceScorer {
    pub fn load(
        folder: &Path,
        backend: BackendKind,
        cache: Option<&Path>,
    ) -> Result<Self, SystemError> {
        let (stored, bert) = (StoredScorer::load(folder)?, BertDescription::load(folder)?);
        let (network, weights) = (stored.network, stored.weights(&bert, folder)?);
        let cache = (cache.is_some() && network.has_fixed_vectors()).then(|| {
            VectorCache::new(
                cache,
                checksum_of(&weights[0]),
                &bert.config,
                network.chunking,
            )
        });
        Ok(Self {
            folder: folder.to_owned(),
            engine: backend.scorer(&network, &bert.config, weights)?,
            stored,
            bert,
            cache,
        })
    }

    /// A logit for each of the pool's sentences.
    pub fn scores(&self, paper: &Document, pool: &Pool) -> Result<Vec<f64>, SystemError> {
        let mut scores = Vec::new();
        for mut window in self.stored.reading.windows(paper, pool, &self.bert)?.0 {
            if let Some(cache) = &self.cache {
                window.vectors = Some(cache.vectors(&window, &*self.engine)?);
            }
            scores.extend(self.engine.scores(&window).into_iter().map(f64::from));
        }
        match scores.iter().all(|it| it.is_finite()) {
            true => Ok(scores),
            false => Err(FileError::new(
                &self.folder,
                "gives scores that are not numbers; the weights are damaged",
            )
            .into()),
        }
    }
}
