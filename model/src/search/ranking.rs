//! The few next tokens of one hypothesis that the search could keep.

use super::{Settings, Unrankable};
use crate::kernels::cpu::math::{log_sum_exp, maximum};
use crate::kernels::cpu::simd::vectorised;

#[derive(Clone, Copy)]
pub struct Choice {
    pub token: u32,
    pub log_probability: f32,
}

/// Twice as many as there are beams, best first: even if half of them end, every beam goes on.
pub fn best_tokens(
    logits: &mut [f32],
    history: &[u32],
    settings: &Settings,
) -> Result<Vec<Choice>, Unrankable> {
    // Before any token is banned: `transformers` does not renormalise.
    let normaliser = vectorised!(log_sum_exp(logits));
    if !normaliser.is_finite() {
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
    if history.len() < settings.min_length {
        logits[settings.end as usize] = f32::NEG_INFINITY;
    }
    for token in repeating(history, settings.no_repeat_ngram) {
        logits[token as usize] = f32::NEG_INFINITY;
    }
    let best = vectorised!(largest(logits, 2 * settings.beams));
    let choices = best.into_iter().map(|(logit, token)| Choice {
        token,
        log_probability: logit - normaliser,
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

/// The `count` largest finite values with their indices, largest first, without sorting the rest.
#[inline(always)]
fn largest(values: &[f32], count: usize) -> Vec<(f32, u32)> {
    const BLOCK: usize = 128;
    let mut best: Vec<(f32, u32)> = Vec::with_capacity(count + 1);
    let mut floor = f32::NEG_INFINITY;
    for (block, values) in values.chunks(BLOCK).enumerate() {
        if maximum(values) <= floor {
            continue;
        }
        for (offset, &value) in values.iter().enumerate() {
            if value > floor {
                let rank = best.partition_point(|&(other, _)| other >= value);
                best.insert(rank, (value, (block * BLOCK + offset) as u32));
                best.truncate(count);
                floor = best.get(count - 1).map_or(floor, |&(last, _)| last);
            }
        }
    }
    best
}
