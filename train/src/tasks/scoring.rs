//! A sentence scorer, and papers whose sentences the oracle has labelled.

use std::path::Path;

use paperdeck_checkpoints::{BertDescription, TextError};
use paperdeck_data::{Dataset, Entry, Split};
use paperdeck_extract::{Pool, oracle};
use paperdeck_files::FileError;
use paperdeck_model::{Chunking, Design, ScorerConfig, Window};
use paperdeck_systems::{ModelKind, Reading, StoredScorer};
use rayon::prelude::*;

use super::examples::Splits;
use crate::{TrainConfig, TrainError};

/// The source's best.
const WINDOW: usize = 50;

pub struct SentenceScoring {
    pub bert: BertDescription,
    pub stored: StoredScorer,
    pub windows: Splits<Window>,
    /// Training sentences that were too long for the encoder.
    pub cuts: usize,
    /// Each validation paper, with the text of its talk.
    pub references: Vec<(Pool, String)>,
}

/// The BERT that training starts from, with the config's changes.
pub fn describe_bert(start: &Path, config: &TrainConfig) -> Result<BertDescription, FileError> {
    if ModelKind::of(start) == ModelKind::Scorer {
        return Err(FileError::new(
            start,
            "is a trained scorer, and training starts from a BERT; set `model` to one",
        ));
    }
    let mut bert = BertDescription::load(start)?;
    bert.config.half = config.precision.half();
    if let Some(dropout) = config.dropout {
        bert.config.dropout = dropout as f32;
        bert.config.attention_dropout = bert.config.attention_dropout.min(dropout as f32);
    }
    Ok(bert)
}

impl SentenceScoring {
    pub fn new(
        config: &TrainConfig,
        design: Design,
        start: &Path,
        dataset: &Dataset,
    ) -> Result<Self, TrainError> {
        let bert = describe_bert(start, config)?;
        let network = ScorerConfig {
            design,
            chunking: Chunking {
                texts: config.chunk_sentences,
                pooling: config.pooling,
            },
            freezes_encoder: config.freeze_encoder || design == Design::SummaRunner,
            layers: config.sentence_layers,
            window: config.attention_window.unwrap_or(WINDOW),
            hidden: config.hidden_size,
            dropout: bert.config.dropout,
        };
        let reading = Reading {
            rules: config.rules,
            use_abstract: config.use_abstract,
            max_sentences: config.max_sentences,
            global_share: config.global_share,
            seed: config.seed,
        };
        let label = |entries: &[Entry]| -> Result<Vec<_>, TextError> {
            let papers = entries
                .par_iter()
                .filter_map(|it| Labelled::of(it, reading, &bert).transpose());
            papers.collect()
        };
        let train = label(dataset.split(Split::Train))?;
        let mut validation = label(dataset.split(Split::Validation))?;
        validation.truncate(config.max_validation_examples.unwrap_or(usize::MAX));
        let cuts = train.iter().map(|it| it.cuts).sum();
        if cuts > 0 {
            log::warn!(
                "{cuts} training sentences are cut to the encoder's {} tokens",
                bert.config.stack.positions
            );
        }
        let (windows, references): (Vec<_>, _) = validation
            .into_iter()
            .map(|it| (it.windows, it.reference))
            .unzip();
        Ok(Self {
            stored: StoredScorer::new(network, reading, config.selection()),
            windows: Splits {
                train: train.into_iter().flat_map(|it| it.windows).collect(),
                validation: windows.concat(),
            },
            bert,
            cuts,
            references,
        })
    }
}

struct Labelled {
    windows: Vec<Window>,
    cuts: usize,
    reference: (Pool, String),
}

impl Labelled {
    /// None if no sentence of the paper has anything in common with its talk.
    fn of(
        entry: &Entry,
        reading: Reading,
        bert: &BertDescription,
    ) -> Result<Option<Self>, TextError> {
        let (pool, reference) = (
            Pool::of(&entry.paper, reading.rules),
            entry.talk.reference(),
        );
        let chosen = oracle(&pool, &reference);
        let (mut windows, cuts) = reading.windows(&entry.paper, &pool, bert)?;
        for window in &mut windows {
            window.labels = (window
                .positions
                .iter()
                .map(|it| f32::from(chosen.contains(&it.in_paper))))
            .collect();
        }
        Ok((!chosen.is_empty()).then_some(Self {
            windows,
            cuts,
            reference: (pool, reference),
        }))
    }
}
