//! A dataset's figures, as in the thesis's Tables 4.2 to 4.4.

use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;
use serde::Serialize;

use crate::{Dataset, Entry, Kind, PerTopic, Rules, Split, Topic};

#[derive(Debug, Serialize)]
pub struct Stats {
    pub name: String,
    pub rules: Rules,
    pub papers: BTreeMap<Split, usize>,
    pub sections_per_paper: f64,
    pub slides_per_paper: f64,
    pub abstract_tokens: f64,
    pub topics: PerTopic<TopicStats>,
}

/// Means are over all papers, uncleaned, with a missing topic counted as 0.
#[derive(Debug, Serialize)]
pub struct TopicStats {
    pub paper_tokens: f64,
    pub slide_tokens: f64,
    /// The papers with text for this topic in both the paper and the talk.
    pub pairs: BTreeMap<Split, usize>,
}

impl Stats {
    pub fn measure<E: Send>(
        dataset: &Dataset,
        rules: Rules,
        count_tokens: impl Fn(&str) -> Result<usize, E> + Sync,
    ) -> Result<Self, E> {
        let entries: Vec<_> = dataset.entries().collect();
        let mean = |count: &(dyn Fn(&Entry) -> Result<usize, E> + Sync)| {
            let total: Result<usize, E> = entries.par_iter().map(|entry| count(entry)).sum();
            Ok(total? as f64 / entries.len().max(1) as f64)
        };
        let text = |entry: &Entry, kind: Kind, topic: Topic| {
            let document = if kind == Kind::Paper {
                &entry.paper
            } else {
                &entry.talk
            };
            document
                .texts(rules, kind)
                .remove(&topic)
                .unwrap_or_default()
                .join(" ")
        };
        let mut topics = PerTopic::new();
        for topic in Topic::ALL {
            let is_pair = |entry: &&Entry| {
                [Kind::Paper, Kind::Talk]
                    .iter()
                    .all(|&kind| !text(entry, kind, topic).is_empty())
            };
            let stats = TopicStats {
                paper_tokens: mean(&|entry| count_tokens(&text(entry, Kind::Paper, topic)))?,
                slide_tokens: mean(&|entry| count_tokens(&text(entry, Kind::Talk, topic)))?,
                pairs: (dataset.sizes().into_keys())
                    .map(|split| (split, dataset.split(split).iter().filter(is_pair).count()))
                    .collect(),
            };
            topics.insert(topic, stats);
        }
        Ok(Self {
            name: dataset.name.clone(),
            rules,
            papers: dataset.sizes(),
            sections_per_paper: mean(&|entry| Ok(entry.paper.sections.len()))?,
            slides_per_paper: mean(&|entry| Ok(entry.talk.sections.len()))?,
            abstract_tokens: mean(&|entry| count_tokens(&entry.paper.summary))?,
            topics,
        })
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_split = |counts: &BTreeMap<Split, usize>| {
            counts
                .values()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(" / ")
        };
        let splits: Vec<_> = self.papers.keys().map(Split::to_string).collect();
        let rules = format!("{:?}", self.rules).to_lowercase();
        writeln!(
            out,
            "{}: {} papers ({})",
            self.name,
            by_split(&self.papers),
            splits.join(" / ")
        )?;
        writeln!(out, "Sections a paper: {:.2}", self.sections_per_paper)?;
        writeln!(out, "Slides a paper: {:.2}", self.slides_per_paper)?;
        writeln!(
            out,
            "\nMean tokens by the {rules} rules, uncleaned, a missing topic counted as 0\n"
        )?;
        writeln!(out, "{:<12} {:>8} {:>8}   Pairs", "", "Paper", "Slides")?;
        writeln!(out, "{:<12} {:>8.1}", "Abstract", self.abstract_tokens)?;
        for (topic, stats) in &self.topics {
            let (paper, slides) = (stats.paper_tokens, stats.slide_tokens);
            writeln!(
                out,
                "{:<12} {paper:>8.1} {slides:>8.1}   {}",
                topic.heading(),
                by_split(&stats.pairs)
            )?;
        }
        Ok(())
    }
}
