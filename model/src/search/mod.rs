//! Beam search, defined as `transformers` defines it. Lengths count the decoder's start token.

mod beams;
mod ranking;
#[cfg(test)]
mod tests;

use crate::kernels::Ranking;
use crate::{Source, batches};
use beams::Beams;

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

/// A hypothesis of the previous step with one more token.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    pub source: usize,
    /// Its index among the previous step's extensions; none on the first step.
    pub parent: Option<usize>,
    pub token: u32,
}

/// What the search asks of a model.
pub trait Continuations {
    /// The `count` best next tokens of each extension, leaving out its `banned` ones. Extensions
    /// come ordered by source.
    fn rank(&mut self, extensions: &[Extension], banned: &[Vec<u32>], count: usize)
    -> Vec<Ranking>;
}

#[derive(Debug, thiserror::Error)]
#[error("the model's output is not a number; its weights are damaged or its training diverged")]
pub struct Unrankable;

/// The best hypothesis for each of `sources` inputs.
pub fn run(
    model: &mut impl Continuations,
    sources: usize,
    settings: &Settings,
) -> Result<Vec<Vec<u32>>, Unrankable> {
    let mut searches: Vec<_> = (0..sources).map(|_| Beams::new(settings)).collect();
    loop {
        let running: Vec<_> = (searches.iter().enumerate())
            .flat_map(|(source, search)| search.running().iter().map(move |beam| (source, beam)))
            .collect();
        if running.is_empty() {
            return Ok(searches.into_iter().map(Beams::best).collect());
        }
        let extensions: Vec<_> = (running.iter())
            .map(|&(source, beam)| Extension {
                source,
                parent: beam.parent,
                token: beam.tokens[beam.tokens.len() - 1],
            })
            .collect();
        let banned: Vec<_> = (running.iter())
            .map(|(_, beam)| ranking::banned(&beam.tokens, settings))
            .collect();
        // Twice as many as there are beams: even if half of them end, every beam goes on.
        let rankings = model.rank(&extensions, &banned, 2 * settings.beams);
        let choices = (rankings.into_iter().zip(running))
            .map(|(ranking, (_, beam))| ranking::choices(ranking, &beam.tokens, settings))
            .collect::<Result<Vec<_>, _>>()?;
        let mut first = 0;
        for search in &mut searches {
            let count = search.running().len();
            if count > 0 {
                search.advance(&choices[first..first + count], first);
            }
            first += count;
        }
    }
}
