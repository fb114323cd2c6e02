//! How a model's input is made from a paper. It is stored beside the weights, so that the model
//! later reads papers as it did in training.

use std::path::Path;

use paperdeck_data::{Pair, Rules, Topic, cleaning};
use paperdeck_files::{FileError, read_versioned, write_json};
use serde::{Deserialize, Serialize};

use crate::TrainConfig;

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "paperdeck.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    format_version: u32,
    /// None for a model that was trained on pairs.
    pub topic: Option<Topic>,
    pub rules: Rules,
    pub use_abstract: bool,
    pub max_source_tokens: usize,
    /// Sentences with a larger share of symbols are dropped.
    pub symbol_threshold: Option<f64>,
}

impl Recipe {
    pub fn new(config: &TrainConfig, topic: Option<Topic>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            topic,
            rules: config.rules,
            use_abstract: config.use_abstract,
            max_source_tokens: config.max_source_tokens,
            symbol_threshold: None,
        }
    }

    /// None for a model that paperdeck did not train.
    pub fn load(folder: &Path) -> Result<Option<Self>, FileError> {
        let path = folder.join(FILE);
        let read = || read_versioned(&path, FORMAT_VERSION, "a model's input recipe");
        path.exists().then(read).transpose()
    }

    pub fn save(&self, folder: &Path) -> Result<(), FileError> {
        write_json(&folder.join(FILE), self)
    }

    /// The input for a topic's sentences. If cleaning would leave none, all are kept.
    pub fn pair(&self, sentences: &[String], summary: &str) -> Pair {
        let kept: Vec<_> = cleaning::keep(sentences, self.symbol_threshold).collect();
        Pair {
            source: if kept.is_empty() {
                sentences.join(" ")
            } else {
                kept.join(" ")
            },
            context: if self.use_abstract {
                summary.trim().to_owned()
            } else {
                String::new()
            },
            target: String::new(),
        }
    }
}
