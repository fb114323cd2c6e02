//! From a dataset to the pairs that each writer learns from.

mod encoding;
mod sides;

use paperdeck_data::{Dataset, Entry, Pair, Split, Topic, bullets, cleaning, sentences};
use paperdeck_extract::{Collection, best_first};
use rayon::prelude::*;

use crate::{Recipe, TrainConfig, Unit};
pub use encoding::{Cuts, Limits, encode_examples, encode_sources};
pub(crate) use sides::Sides;

pub enum Corpus {
    /// With `topics`, for a system that has a model for each.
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

/// What one writer learns from.
pub struct Lessons {
    pub recipe: Recipe,
    pub train: Vec<Pair>,
    pub validation: Vec<Pair>,
}

impl Lessons {
    pub(crate) fn of_topics<'a>(
        dataset: &'a Dataset,
        topics: &[Topic],
        config: &TrainConfig,
    ) -> Vec<Self> {
        let restated = (config.rewrite_words > 0)
            .then(|| of_both_splits(dataset, |it| Sides::restated(it, config.rules)));
        let restated = restated.filter(|[train, _]| {
            if train.is_empty() {
                log::warn!("no training slide draws on a sentence of its paper, so the models learn from whole topics");
            }
            !train.is_empty()
        });
        let shortlist = restated
            .as_ref()
            .map(|_| Recipe::shortlist(config.rewrite_words));
        let whole = of_both_splits(dataset, |it| Sides::whole(it, config.rules));
        let [train, validation] = restated.as_ref().unwrap_or(&whole);
        let lessons = topics.iter().map(|&topic| {
            let own = |all: &[(Topic, Sides<'a>)]| -> Vec<_> {
                let own = all.iter().filter(|it| it.0 == topic);
                own.map(|it| it.1.clone()).collect()
            };
            let mut sides = [own(train), own(validation)];
            if sides[1].is_empty() {
                sides[1] = own(&whole[1]);
            }
            let config = &config.for_topic(Some(topic));
            let mut recipe = Recipe::new(config, Some(topic), Unit::Topic);
            recipe.shortlist.clone_from(&shortlist);
            Self::cleaned(recipe, sides, config)
        });
        lessons.collect()
    }

    /// Each slide goes to the section that is most like it. A section with no slide teaches nothing.
    pub(crate) fn of_sections(dataset: &Dataset, config: &TrainConfig) -> Self {
        let sides = of_both_splits(dataset, |entry| {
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
            let mut sides: Vec<_> = sections
                .map(|section| Sides {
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
                    sides[nearest].bullets.extend(bullets);
                }
            }
            sides
        });
        Self::cleaned(Recipe::new(config, None, Unit::Section), sides, config)
    }

    pub(crate) fn cleaned(
        mut recipe: Recipe,
        sides: [Vec<Sides<'_>>; 2],
        config: &TrainConfig,
    ) -> Self {
        let mut bullet_threshold = None;
        if config.clean {
            let (train, quantile) = (sides[0].iter(), config.cleaning_quantile);
            recipe.symbol_threshold = Some(cleaning::threshold(
                train.clone().flat_map(|it| &it.sentences),
                quantile,
            ));
            bullet_threshold = Some(cleaning::threshold(
                train.flat_map(|it| &it.bullets),
                quantile,
            ));
        }
        let [train, validation] = sides.map(|sides| {
            let pairs = sides.iter().map(|it| Pair {
                target: bullets::to_text(cleaning::keep(&it.bullets, bullet_threshold)),
                ..recipe.pair(&it.sentences, &it.context)
            });
            pairs.filter(|pair| !pair.target.is_empty()).collect()
        });
        Self {
            recipe,
            train,
            validation,
        }
    }
}

fn of_both_splits<'a, All: IntoParallelIterator>(
    dataset: &'a Dataset,
    sides: impl Fn(&'a Entry) -> All + Sync,
) -> [Vec<All::Item>; 2] {
    [Split::Train, Split::Validation]
        .map(|split| dataset.split(split).par_iter().flat_map(&sides).collect())
}
