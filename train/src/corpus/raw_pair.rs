//! What a paper and its talk give each topic to learn from.

use std::borrow::Cow;

use paperdeck_data::shortening::tidied;
use paperdeck_data::{Entry, PerTopic, Rules, bullets};
use paperdeck_extract::{Pool, restatements};

/// A pair before it is cleaned.
#[derive(Clone, Default)]
pub(crate) struct RawPair<'a> {
    pub sentences: Vec<String>,
    pub bullets: Vec<String>,
    /// What `Preprocessing::pair` takes beside the sentences.
    pub context: Cow<'a, str>,
}

impl RawPair<'_> {
    /// The topic's text, and the slides of that topic.
    pub fn whole(entry: &Entry, rules: Rules) -> PerTopic<RawPair<'_>> {
        let slides = bullets::of_talk(&entry.talk, rules).into_iter();
        let raw = slides.filter_map(|(topic, bullets)| {
            let raw = RawPair {
                sentences: entry.paper.sentences(rules, topic)?,
                bullets,
                context: entry.paper.summary.as_str().into(),
            };
            Some((topic, raw))
        });
        raw.collect()
    }

    /// The topic's sentences that any slide draws on, in the paper's order. One that no line
    /// restates is its own bullet, or the model would learn to stop early.
    pub fn restated(entry: &Entry, rules: Rules) -> PerTopic<RawPair<'_>> {
        let (pool, mut all) = (
            Pool::of(&entry.paper, rules),
            PerTopic::<RawPair<'_>>::new(),
        );
        let lines = bullets::by_slide(&entry.talk).concat();
        for (at, line) in restatements(&pool, &lines) {
            let raw = all.entry(pool.sentences[at].topic).or_default();
            raw.sentences.push(pool.sentences[at].text.clone());
            raw.bullets
                .push(line.map_or_else(|| tidied(&pool.sentences[at].text), Into::into));
            raw.context = entry.paper.summary.as_str().into();
        }
        all
    }
}
