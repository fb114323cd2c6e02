//! From pairs to token ids.

use paperdeck_checkpoints::{Description, TextError};
use paperdeck_data::Pair;
use paperdeck_model::{Example, Source};
use rayon::prelude::*;

/// In tokens, special ones included. A model's own positions limit them further.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub source: usize,
    pub target: usize,
}

/// `label` names the pairs in a warning about those that were cut.
pub fn encode_sources(
    pairs: &[Pair],
    model: &Description,
    limit: usize,
    label: &str,
) -> Result<Vec<Source>, TextError> {
    Ok(sources_with_cuts(pairs, model, limit, label)?.0)
}

fn sources_with_cuts(
    pairs: &[Pair],
    model: &Description,
    limit: usize,
    label: &str,
) -> Result<(Vec<Source>, usize), TextError> {
    let texts: Vec<_> = (pairs.iter())
        .map(|pair| (&*pair.source, &*pair.context))
        .collect();
    let limit = limit.min(model.config.encoder.positions);
    let (ids, cuts) = encode(&texts, model, limit, (label, "sources"))?;
    Ok((ids.into_iter().map(Source::new).collect(), cuts))
}

/// How many texts were truncated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cuts {
    pub sources: usize,
    pub targets: usize,
}

pub fn encode_examples(
    pairs: &[Pair],
    model: &Description,
    limits: Limits,
    label: &str,
) -> Result<(Vec<Example>, Cuts), TextError> {
    let (sources, cut_sources) = sources_with_cuts(pairs, model, limits.source, label)?;
    let texts: Vec<_> = pairs.iter().map(|pair| (&*pair.target, "")).collect();
    let limit = limits.target.min(model.config.decoder.positions);
    let (labels, cut_targets) = encode(&texts, model, limit, (label, "targets"))?;
    let examples =
        (sources.into_iter().zip(labels)).map(|(source, labels)| Example { source, labels });
    Ok((
        examples.collect(),
        Cuts {
            sources: cut_sources,
            targets: cut_targets,
        },
    ))
}

fn encode(
    texts: &[(&str, &str)],
    model: &Description,
    limit: usize,
    (label, side): (&str, &str),
) -> Result<(Vec<Vec<u32>>, usize), TextError> {
    let encoded = (texts.par_iter())
        .map(|(text, context)| model.tokenizer.encode(text, context, limit, &model.config))
        .collect::<Result<Vec<_>, _>>()?;
    let cuts = encoded.iter().map(|it| it.cut).filter(|&cut| cut > 0);
    let (count, all) = (cuts.clone().count(), texts.len());
    if let Some(most) = cuts.max() {
        log::warn!(
            "{label}: {count} of {all} {side} cut to {limit} tokens (truncated by up to {most})"
        );
    }
    Ok((encoded.into_iter().map(|it| it.ids).collect(), count))
}
