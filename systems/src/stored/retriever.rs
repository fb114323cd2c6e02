//! D2S's retriever: its folder, which is a BERT's, and its search.

use std::path::Path;

use paperdeck_checkpoints::{BertDescription, TextError};
use paperdeck_data::sentences;
use paperdeck_extract::{Passages, best_first};
use paperdeck_files::{FileError, read_versioned, write_json};
use paperdeck_model::{BackendKind, Lookup, RetrievalEngine, Text, Weights};
use serde::{Deserialize, Serialize};

use crate::SystemError;

const FORMAT_VERSION: u32 = 1;
/// That the generator reads for a slide.
const PASSAGES: usize = 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StoredRetriever {
    format_version: u32,
    max_passage_tokens: usize,
}

impl StoredRetriever {
    pub const FILE: &str = "retriever.json";

    pub fn new(max_passage_tokens: usize) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            max_passage_tokens,
        }
    }

    pub fn export(folder: &Path, target: &Path) -> Result<(), FileError> {
        let (stored, bert) = Self::load(folder)?;
        stored.save(&bert, &bert.weights(folder)?, target)
    }

    fn load(folder: &Path) -> Result<(Self, BertDescription), FileError> {
        let stored = read_versioned(
            &folder.join(Self::FILE),
            FORMAT_VERSION,
            "a retriever's settings",
        )?;
        Ok((stored, BertDescription::load(folder)?))
    }

    pub fn save(
        &self,
        bert: &BertDescription,
        weights: &Weights,
        folder: &Path,
    ) -> Result<(), FileError> {
        bert.save(Some(weights), folder)?;
        write_json(&folder.join(Self::FILE), self)
    }

    /// Also counts the texts that were cut.
    pub fn lookup(
        &self,
        bert: &BertDescription,
        passages: &Passages,
        queries: &[String],
    ) -> Result<(Lookup, usize), TextError> {
        let texts = queries
            .iter()
            .chain(&passages.texts)
            .chain(&passages.headings);
        let encoded = (texts.map(|it| bert.encode(it, self.max_passage_tokens)))
            .collect::<Result<Vec<_>, _>>()?;
        let cuts = encoded.iter().filter(|it| it.cut > 0).count();
        let lookup = Lookup {
            texts: encoded
                .into_iter()
                .map(|it| Text {
                    ids: it.ids,
                    section: 0,
                })
                .collect(),
            queries: queries.len(),
            headings: passages.under.iter().map(|&it| it as u32).collect(),
            answers: Vec::new(),
        };
        Ok((lookup, cuts))
    }
}

/// What was found for a slide's title.
pub struct Found {
    pub query: String,
    /// Best first.
    pub passages: Vec<usize>,
}

impl Found {
    fn new(query: String, relevance: &[f64]) -> Self {
        let mut passages = best_first(relevance);
        passages.truncate(PASSAGES);
        Self { query, passages }
    }

    /// By BM25, with no neural network.
    pub fn by_words(passages: &Passages, titles: &[&str]) -> Vec<Self> {
        let collection = passages.collection();
        let queries = titles.iter().map(|it| passages.query(it));
        queries
            .map(|query| Self::new(query.clone(), &collection.bm25(&query)))
            .collect()
    }

    pub fn sentences(&self, passages: &Passages) -> Vec<String> {
        self.passages
            .iter()
            .flat_map(|&it| sentences(&passages.texts[it]))
            .collect()
    }
}

/// A retriever, loaded.
pub struct Retriever {
    stored: StoredRetriever,
    bert: BertDescription,
    engine: Box<dyn RetrievalEngine>,
}

impl Retriever {
    pub fn load(folder: &Path, backend: BackendKind) -> Result<Self, SystemError> {
        let (stored, bert) = StoredRetriever::load(folder)?;
        let engine = backend.retriever(&bert.config, bert.weights(folder)?)?;
        Ok(Self {
            stored,
            bert,
            engine,
        })
    }

    pub fn find(&self, passages: &Passages, titles: &[&str]) -> Result<Vec<Found>, TextError> {
        if titles.is_empty() || passages.texts.is_empty() {
            return Ok(Found::by_words(passages, titles));
        }
        let queries: Vec<_> = titles.iter().map(|it| passages.query(it)).collect();
        let (lookup, _) = self.stored.lookup(&self.bert, passages, &queries)?;
        let relevance: Vec<_> = self
            .engine
            .relevance(&lookup)
            .values
            .into_iter()
            .map(f64::from)
            .collect();
        let rows = queries
            .into_iter()
            .zip(relevance.chunks(passages.texts.len()));
        Ok(rows.map(|(query, row)| Found::new(query, row)).collect())
    }
}
