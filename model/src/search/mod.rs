//! Beam search, defined as `transformers` defines it. Lengths count the decoder's start token.

pub use self::settings::{EarlyStopping, Settings, Unrankable};

mod beams;
mod ranking;
mod settings;
#[cfg(test)]
mod tests;

use crate::kernels::Ranking;
use beams::Beams;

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
