//! How a caller wants a system run.

use std::path::PathBuf;

use paperdeck_checkpoints::Decoding;
use paperdeck_data::Rules;
use paperdeck_extract::Pick;
use paperdeck_model::Runtime;

/// What the decks are for. That decides how a paper is read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    /// By the default rules, with the abstract standing in for a missing introduction.
    #[default]
    Presenting,
    /// A network by the rules that it was trained with, or else the thesis's.
    Scoring,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub runtime: Runtime,
    pub purpose: Purpose,
    pub rules: Option<Rules>,
    pub decoding: Decoding,
    pub choice: Choice,
    pub vector_cache: Option<PathBuf>,
}

/// What the user changes of a system's own way to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Choice {
    pub pick: Option<Pick>,
    pub share: Option<f64>,
    pub words: Option<usize>,
    pub blocked_ngram: Option<usize>,
}
