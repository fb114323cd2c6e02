//! What a search is asked to do, and how it can fail.

use crate::{Source, batches};

/// When to stop while some beams are still running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlyStopping {
    /// As soon as there are as many finished hypotheses as beams (`true`).
    WhenFull,
    /// When the best running beam, at its present length, would not be among them (`false`).
    Unlikely,
    /// When it could not be among them at any length (`"never"`).
    Impossible,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub beams: usize,
    pub min_length: usize,
    /// At least 2, and at most the decoder's positions.
    pub max_length: usize,
    /// A finished hypothesis scores its log-probability over its length to this power.
    pub length_penalty: f64,
    /// No n-gram of this size occurs twice; 0 allows any.
    pub no_repeat_ngram: usize,
    pub early_stopping: EarlyStopping,
    pub start: u32,
    pub end: u32,
    /// Always the first token after `start`.
    pub forced_first: Option<u32>,
    /// The last token of a hypothesis that reaches `max_length`.
    pub forced_last: Option<u32>,
}

impl Settings {
    /// Sources are decoded together, so that a step reads the weights once for all of them. A batch
    /// is bounded by the rows that the decoding kernels are tuned for, and by memory.
    pub fn batches<'a>(
        &self,
        sources: &'a [Source],
    ) -> impl Iterator<Item = &'a [Source]> + use<'a> {
        const MOST_ROWS: usize = 32;
        const MOST_TOKENS: usize = 16_384;
        batches(sources, MOST_ROWS / self.beams, MOST_TOKENS, |it| {
            it.ids.len()
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the model's output is not a number; its weights are damaged or its training diverged")]
pub struct Unrankable;
