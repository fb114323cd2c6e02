//! The few next tokens of one hypothesis that the search could keep.

use super::settings::{Settings, Unrankable};
use crate::kernels::Ranking;

#[derive(Clone, Copy)]
pub struct Choice {
    pub token: u32,
    pub log_probability: f32,
}

/// The tokens that may not follow `history`.
pub fn banned(history: &[u32], settings: &Settings) -> Vec<u32> {
    let too_early = (history.len() < settings.min_length).then_some(settings.end);
    (repeating(history, settings.no_repeat_ngram).chain(too_early)).collect()
}

pub fn choices(
    ranking: Ranking,
    history: &[u32],
    settings: &Settings,
) -> Result<Vec<Choice>, Unrankable> {
    if !ranking.normaliser.is_finite() {
        return Err(Unrankable);
    }
    let forced = (settings.forced_last)
        .filter(|_| history.len() + 1 == settings.max_length)
        .or(settings.forced_first.filter(|_| history.len() == 1));
    if let Some(token) = forced {
        return Ok(vec![Choice {
            token,
            log_probability: 0.0,
        }]);
    }
    let choices = ranking.best.into_iter().map(|(logit, token)| Choice {
        token,
        log_probability: logit - ranking.normaliser,
    });
    Ok(choices.collect())
}

/// The tokens that would complete an n-gram which `history` already holds.
fn repeating(history: &[u32], size: usize) -> impl Iterator<Item = u32> {
    let grams = history.windows(size.max(1)).filter(move |_| size > 0);
    grams
        .filter(move |gram| history.ends_with(&gram[..size - 1]))
        .map(move |gram| gram[size - 1])
}
