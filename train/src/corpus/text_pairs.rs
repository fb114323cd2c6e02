//! From a dataset to the pairs that each encoder-decoder learns from.

use paperdeck_data::{Dataset, Entry, Pair, Split, Topic, bullets, cleaning, sentences};
use paperdeck_extract::{Collection, best_first};
use paperdeck_systems::{InputUnit, Preprocessing};
use rayon::prelude::*;

use super::raw_pair::RawPair;
use crate::TrainConfig;

/// What one encoder-decoder learns from.
pub struct TextPairs {
    pub preprocessing: Preprocessing,
    pub train: Vec<Pair>,
    pub validation: Vec<Pair>,
}

impl TextPairs {
    pub(crate) fn of_topics<'a>(
        dataset: &'a Dataset,
        topics: &[Topic],
        config: &TrainConfig,
    ) -> Vec<Self> {
        let restated = (config.rewrite_words > 0)
            .then(|| of_both_splits(dataset, |it| RawPair::restated(it, config.rules)));
        let restated = restated.filter(|[train, _]| {
            if train.is_empty() {
                log::warn!("no training slide draws on a sentence of its paper, so the models learn from whole topics");
            }
            !train.is_empty()
        });
        let shortlist = restated
            .as_ref()
            .map(|_| Preprocessing::shortlist(config.rewrite_words));
        let whole = of_both_splits(dataset, |it| RawPair::whole(it, config.rules));
        let [train, validation] = restated.as_ref().unwrap_or(&whole);
        let texts = topics.iter().map(|&topic| {
            let own = |all: &[(Topic, RawPair<'a>)]| -> Vec<_> {
                let own = all.iter().filter(|it| it.0 == topic);
                own.map(|it| it.1.clone()).collect()
            };
            let mut raw = [own(train), own(validation)];
            if raw[1].is_empty() {
                raw[1] = own(&whole[1]);
            }
            let config = &config.for_topic(Some(topic));
            let mut preprocessing = config.preprocessing(Some(topic), InputUnit::Topic);
            preprocessing.shortlist.clone_from(&shortlist);
            Self::cleaned(preprocessing, raw, config)
        });
        texts.collect()
    }

    /// Each slide goes to the section that is most like it. A section with no slide teaches nothing.
    pub(crate) fn of_sections(dataset: &Dataset, config: &TrainConfig) -> Self {
        let raw = of_both_splits(dataset, |entry| {
            let sections = entry
                .paper
                .sections
                .iter()
                .filter(|it| !it.text.trim().is_empty());
            let texts = Collection::of(
                sections
                    .clone()
                    .map(|it| format!("{} {}", it.heading, it.text)),
            );
            let mut raw: Vec<_> = sections
                .map(|section| RawPair {
                    sentences: sentences(&section.text),
                    bullets: Vec::new(),
                    context: entry.paper.summary.as_str().into(),
                })
                .collect();
            for (slide, bullets) in entry
                .talk
                .sections
                .iter()
                .zip(bullets::by_slide(&entry.talk))
            {
                let likeness = texts.cosines(&format!("{} {}", slide.heading, slide.text));
                if let Some(&nearest) = best_first(&likeness)
                    .first()
                    .filter(|&&it| likeness[it] > 0.0)
                {
                    raw[nearest].bullets.extend(bullets);
                }
            }
            raw
        });
        Self::cleaned(config.preprocessing(None, InputUnit::Section), raw, config)
    }

    pub(crate) fn cleaned(
        mut preprocessing: Preprocessing,
        raw: [Vec<RawPair<'_>>; 2],
        config: &TrainConfig,
    ) -> Self {
        let mut bullet_threshold = None;
        if config.clean {
            let (train, quantile) = (raw[0].iter(), config.cleaning_quantile);
            preprocessing.symbol_threshold = Some(cleaning::threshold(
                train.clone().flat_map(|it| &it.sentences),
                quantile,
            ));
            bullet_threshold = Some(cleaning::threshold(
                train.flat_map(|it| &it.bullets),
                quantile,
            ));
        }
        let [train, validation] = raw.map(|raw| {
            let pairs = raw.iter().map(|it| Pair {
                target: bullets::to_text(cleaning::keep(&it.bullets, bullet_threshold)),
                ..preprocessing.pair(&it.sentences, &it.context)
            });
            pairs.filter(|pair| !pair.target.is_empty()).collect()
        });
        Self {
            preprocessing,
            train,
            validation,
        }
    }
}

pub fn of_both_splits<'a, All: IntoParallelIterator>(
    dataset: &'a Dataset,
    raw: impl Fn(&'a Entry) -> All + Sync,
) -> [Vec<All::Item>; 2] {
    [Split::Train, Split::Validation]
        .map(|split| dataset.split(split).par_iter().flat_map(&raw).collect())
}
