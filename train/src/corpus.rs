//! From a dataset or a list of pairs to token ids.

use paperdeck_checkpoints::{Description, TextError};
use paperdeck_data::{Dataset, Pair, Split, Topic, bullets, cleaning};
use paperdeck_model::{Example, Source};
use rayon::prelude::*;

use crate::{Recipe, TrainConfig};

pub enum Corpus {
    /// One model for each of `topics`.
    Papers {
        dataset: Dataset,
        topics: Vec<Topic>,
    },
    /// One model.
    Pairs {
        train: Vec<Pair>,
        validation: Vec<Pair>,
    },
}

/// What one model learns from.
pub struct Lessons {
    pub recipe: Recipe,
    pub train: Vec<Pair>,
    pub validation: Vec<Pair>,
}

impl Corpus {
    pub(crate) fn lessons(&self, config: &TrainConfig) -> Vec<Lessons> {
        match self {
            Self::Papers { dataset, topics } => {
                (topics.iter().map(|&topic| of_topic(dataset, topic, config))).collect()
            }
            Self::Pairs { train, validation } => vec![Lessons {
                recipe: Recipe::new(config, None),
                train: train.clone(),
                validation: validation.clone(),
            }],
        }
    }
}

fn of_topic(dataset: &Dataset, topic: Topic, config: &TrainConfig) -> Lessons {
    let sides = |split| -> Vec<_> {
        (dataset.split(split).par_iter())
            .filter_map(|entry| {
                let sentences = entry.paper.sentences(config.rules, topic)?;
                let bullets = bullets::of_talk(&entry.talk, config.rules).remove(&topic)?;
                Some((sentences, bullets, &entry.paper.summary))
            })
            .collect()
    };
    let (train, validation) = (sides(Split::Train), sides(Split::Validation));
    let (mut recipe, mut bullet_threshold) = (Recipe::new(config, Some(topic)), None);
    if config.clean {
        let quantile = config.cleaning_quantile;
        recipe.symbol_threshold = Some(cleaning::threshold(
            train.iter().flat_map(|it| &it.0),
            quantile,
        ));
        bullet_threshold = Some(cleaning::threshold(
            train.iter().flat_map(|it| &it.1),
            quantile,
        ));
    }
    let [train, validation] = [train, validation].map(|sides| {
        let pairs = sides.iter().map(|(sentences, bullets, summary)| Pair {
            target: bullets::to_text(cleaning::keep(bullets, bullet_threshold)),
            ..recipe.pair(sentences, summary)
        });
        pairs.filter(|pair| !pair.target.is_empty()).collect()
    });
    Lessons {
        recipe,
        train,
        validation,
    }
}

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
#[derive(Clone, Copy, Debug)]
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
