//! A dataset's figures, as in the thesis's Tables 3.1, 3.2 and 4.1 to 4.4, and its Figure 3.4.

mod tables;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use crate::cleaning::symbol_share;
use crate::{Dataset, Document, Entry, Kind, PerTopic, Rules, Split, Topic, sentences};

#[derive(Debug, Serialize)]
pub struct Stats {
    pub name: String,
    pub rules: Rules,
    pub papers: BTreeMap<Split, usize>,
    pub splits: BTreeMap<Split, SplitStats>,
    pub sections_per_paper: f64,
    pub sentences_per_section: f64,
    pub tokens_per_section: f64,
    pub slides_per_paper: f64,
    pub sentences_per_slide: f64,
    pub tokens_per_slide: f64,
    pub abstract_tokens: f64,
    pub topics: PerTopic<TopicStats>,
}

#[derive(Debug, Serialize)]
pub struct SplitStats {
    pub slides: usize,
    pub tokens_per_slide: f64,
}

/// Means of tokens are over all papers, uncleaned, with a missing topic counted as 0.
#[derive(Debug, Serialize)]
pub struct TopicStats {
    pub paper_tokens: f64,
    pub slide_tokens: f64,
    /// The papers with text for this topic in both the paper and the talk.
    pub pairs: BTreeMap<Split, usize>,
    /// Over the papers, and the talks, that have the topic.
    pub paper_symbol_share: f64,
    pub slide_symbol_share: f64,
}

impl Stats {
    pub fn measure<E: Send>(
        dataset: &Dataset,
        rules: Rules,
        count_tokens: impl Fn(&str) -> Result<usize, E> + Sync,
    ) -> Result<Self, E> {
        let entries: Vec<_> = dataset.entries().collect();
        let per_paper = |count: &(dyn Fn(&Entry) -> Result<usize, E> + Sync)| {
            let total: Result<usize, E> = entries.par_iter().map(|entry| count(entry)).sum();
            Ok(ratio(total?, entries.len()))
        };
        let text = |entry: &Entry, kind: Kind, topic: Topic| {
            let mut texts = side(entry, kind).texts(rules, kind);
            texts.remove(&topic).unwrap_or_default().join(" ")
        };
        let shares = [Kind::Paper, Kind::Talk].map(|kind| symbol_shares(dataset, rules, kind));
        let mut topics = PerTopic::new();
        for topic in Topic::ALL {
            let is_pair = |entry: &&Entry| {
                [Kind::Paper, Kind::Talk]
                    .iter()
                    .all(|&kind| !text(entry, kind, topic).is_empty())
            };
            let [paper_symbol_share, slide_symbol_share] = shares
                .each_ref()
                .map(|shares| mean(shares.get(&topic).into_iter().flatten().copied()));
            let stats = TopicStats {
                paper_tokens: per_paper(&|entry| count_tokens(&text(entry, Kind::Paper, topic)))?,
                slide_tokens: per_paper(&|entry| count_tokens(&text(entry, Kind::Talk, topic)))?,
                pairs: (dataset.sizes().into_keys())
                    .map(|split| (split, dataset.split(split).iter().filter(is_pair).count()))
                    .collect(),
                paper_symbol_share,
                slide_symbol_share,
            };
            topics.insert(topic, stats);
        }
        let (mut papers, mut talks, mut splits) =
            (Totals::default(), Totals::default(), BTreeMap::new());
        for split in dataset.sizes().into_keys() {
            let totals = |kind| Totals::of(dataset.split(split), kind, &count_tokens);
            let own = totals(Kind::Talk)?;
            let tokens_per_slide = ratio(own.tokens, own.sections);
            splits.insert(
                split,
                SplitStats {
                    slides: own.sections,
                    tokens_per_slide,
                },
            );
            (papers, talks) = (papers.plus(totals(Kind::Paper)?), talks.plus(own));
        }
        Ok(Self {
            name: dataset.name.clone(),
            rules,
            papers: dataset.sizes(),
            splits,
            sections_per_paper: ratio(papers.sections, entries.len()),
            sentences_per_section: ratio(papers.sentences, papers.sections),
            tokens_per_section: ratio(papers.tokens, papers.sections),
            slides_per_paper: ratio(talks.sections, entries.len()),
            sentences_per_slide: ratio(talks.sentences, talks.sections),
            tokens_per_slide: ratio(talks.tokens, talks.sections),
            abstract_tokens: per_paper(&|entry| count_tokens(&entry.paper.summary))?,
            topics,
        })
    }
}

/// For each paper (or talk) that has a topic, the mean symbol share of the topic's sentences.
pub fn symbol_shares(dataset: &Dataset, rules: Rules, kind: Kind) -> PerTopic<Vec<f64>> {
    let mut shares = PerTopic::<Vec<_>>::new();
    for entry in dataset.entries() {
        for (topic, texts) in side(entry, kind).texts(rules, kind) {
            let units = texts.into_iter().flat_map(|text| units(text, kind));
            let share = mean(units.map(|it| symbol_share(&it)));
            shares.entry(topic).or_default().push(share);
        }
    }
    shares
}

#[derive(Clone, Copy, Default)]
struct Totals {
    sections: usize,
    sentences: usize,
    tokens: usize,
}

impl Totals {
    fn of<E: Send>(
        entries: &[Entry],
        kind: Kind,
        count_tokens: &(impl Fn(&str) -> Result<usize, E> + Sync),
    ) -> Result<Self, E> {
        (entries
            .par_iter()
            .flat_map(|entry| &side(entry, kind).sections))
        .map(|section| {
            Ok(Self {
                sections: 1,
                sentences: units(&section.text, kind).len(),
                tokens: count_tokens(&section.text.replace('\n', " "))?,
            })
        })
        .try_reduce(Self::default, |a, b| Ok(a.plus(b)))
    }

    fn plus(self, other: Self) -> Self {
        Self {
            sections: self.sections + other.sections,
            sentences: self.sentences + other.sentences,
            tokens: self.tokens + other.tokens,
        }
    }
}

fn side(entry: &Entry, kind: Kind) -> &Document {
    match kind {
        Kind::Paper => &entry.paper,
        Kind::Talk => &entry.talk,
    }
}

/// A slide's sentences are its lines.
fn units(text: &str, kind: Kind) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    match kind {
        Kind::Paper => sentences(text),
        Kind::Talk => lines.map(str::to_owned).collect(),
    }
}

fn ratio(total: usize, count: usize) -> f64 {
    total as f64 / count.max(1) as f64
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}
