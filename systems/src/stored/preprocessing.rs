//! How a model's input is made from a paper. It is stored beside the weights, so that the model
//! later reads papers as it did in training.

use std::path::Path;

use paperdeck_checkpoints::Description;
use paperdeck_data::{Document, Pair, Rules, Topic, cleaning};
use paperdeck_extract::{Pick, Pool, Ranker, Selection};
use paperdeck_files::{FileError, read_versioned, write_json};
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "paperdeck.json";

/// What a model reads at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputUnit {
    #[default]
    Topic,
    Section,
    /// The passages that were found for a slide's title.
    Slide,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preprocessing {
    format_version: u32,
    /// None for a model that serves any topic.
    pub topic: Option<Topic>,
    pub rules: Rules,
    pub use_abstract: bool,
    pub max_source_tokens: usize,
    /// Sentences with a larger share of symbols are dropped.
    pub symbol_threshold: Option<f64>,
    #[serde(default)]
    pub unit: InputUnit,
    /// Goes before the paper's text.
    #[serde(default)]
    pub prefix: String,
    /// Picks the sentences that the model reads. Without it, it reads them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortlist: Option<Ranker>,
}

impl Preprocessing {
    /// The thesis's.
    pub const MAX_SOURCE_TOKENS: usize = 8192;

    pub fn new(topic: Option<Topic>, unit: InputUnit) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            topic,
            rules: Rules::Default,
            use_abstract: true,
            max_source_tokens: Self::MAX_SOURCE_TOKENS,
            symbol_threshold: None,
            unit,
            prefix: String::new(),
            shortlist: None,
        }
    }

    pub fn shortlist(words: usize) -> Ranker {
        let mut ranker = Ranker::built_in();
        ranker.selection = Selection {
            pick: Pick::Coverage,
            words: Some(words),
            ..Selection::default()
        };
        ranker
    }

    /// The shortlist's sentences of `topic`, and at least its best few. None without a shortlist.
    pub fn picked(&self, paper: &Document, rules: Rules, topic: Topic) -> Option<Vec<String>> {
        const FEWEST: usize = 2;
        let (ranker, pool) = (self.shortlist.as_ref()?, Pool::of(paper, rules));
        let scores = ranker.scores(&pool);
        let picked = ranker.selection.choose(&pool, &scores).len();
        let ranking = ranker.selection.ranking(&pool, &scores).into_iter();
        let is_own = |&sentence: &usize| pool.sentences[sentence].topic == topic;
        let own_picks = ranking.clone().take(picked).filter(is_own).count();
        let mut summary = pool.summary(ranking.filter(is_own).take(own_picks.max(FEWEST)));
        Some(summary.bullets.remove(&topic).unwrap_or_default())
    }

    /// For a model that paperdeck did not train.
    pub fn usual(model: &Description) -> Self {
        Self {
            max_source_tokens: Self::MAX_SOURCE_TOKENS.min(model.usual_input()),
            prefix: Self::prefix_for(model).into(),
            ..Self::new(None, InputUnit::Topic)
        }
    }

    /// T5 learnt its tasks by name.
    pub fn prefix_for(model: &Description) -> &'static str {
        model.config.t5().map_or("", |_| "summarize: ")
    }

    /// None for a model that paperdeck did not train.
    pub fn load(folder: &Path) -> Result<Option<Self>, FileError> {
        let path = folder.join(FILE);
        let read = || read_versioned(&path, FORMAT_VERSION, "a model's input settings");
        path.exists().then(read).transpose()
    }

    pub fn save(&self, folder: &Path) -> Result<(), FileError> {
        write_json(&folder.join(FILE), self)
    }

    /// If cleaning would leave no sentence, all are kept.
    pub fn cleaned(&self, sentences: &[String]) -> String {
        let kept: Vec<_> = cleaning::keep(sentences, self.symbol_threshold).collect();
        if kept.is_empty() {
            sentences.join(" ")
        } else {
            kept.join(" ")
        }
    }

    /// `context` is the abstract, or a slide's query.
    pub fn pair(&self, sentences: &[String], context: &str) -> Pair {
        let text = self.cleaned(sentences);
        let (source, context) = match self.unit {
            InputUnit::Slide => (format!("question: {context} context: {text}"), ""),
            _ if self.use_abstract => (text, context.trim()),
            _ => (text, ""),
        };
        Pair {
            source: self.prefix.clone() + &source,
            context: context.to_owned(),
            target: String::new(),
        }
    }
}
