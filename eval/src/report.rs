//! A system's scores over papers.

use serde::{Serialize, Serializer};

use crate::statistics::{Interval, bootstrap, mean, paired_p_values};
use crate::{DeckStats, Rouge, Scores, Variant};

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub system: String,
    /// Each whole deck against its author's, as a mean over papers.
    pub overall: Scores,
    pub variant: Variant,
    pub stemming: bool,
    pub unit: &'static str,
    pub papers: usize,
    #[serde(flatten)]
    pub spread: Spread,
    /// The system that the p-values compare this one with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decks: Option<DeckStats>,
    /// The whole deck against each topic of its author's.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_name")]
    pub interclass: Vec<TopicReport>,
    /// Each topic of the deck against the same topic of its author's.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_name")]
    pub intraclass: Vec<TopicReport>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TopicReport {
    #[serde(skip)]
    pub topic: &'static str,
    pub scores: Scores,
    pub papers: usize,
    #[serde(flatten)]
    pub spread: Spread,
}

/// The scores behind a mean, and what has been worked out from them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Spread {
    #[serde(skip)]
    pub each: Vec<Scores>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_values: Option<Scores>,
}

impl From<Vec<Scores>> for Spread {
    fn from(each: Vec<Scores>) -> Self {
        Self {
            each,
            ..Self::default()
        }
    }
}

fn by_name<S: Serializer>(topics: &[TopicReport], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(topics.iter().map(|report| (report.topic, report)))
}

impl TopicReport {
    /// `parts` holds a prediction and a reference for each paper whose talk has the topic.
    pub fn new(topic: &'static str, parts: &[(&str, &str)], rouge: Rouge) -> Self {
        let each = rouge.score_all(parts);
        Self {
            topic,
            scores: mean(&each),
            papers: parts.len(),
            spread: each.into(),
        }
    }
}

impl Report {
    /// `decks` holds a prediction and a reference for each paper.
    pub fn overall(system: &str, decks: &[(&str, &str)], rouge: Rouge) -> Self {
        let each = rouge.score_all(decks);
        Self {
            system: system.to_owned(),
            overall: mean(&each),
            variant: rouge.variant(),
            stemming: rouge.stems(),
            unit: "deck",
            papers: decks.len(),
            spread: each.into(),
            against: None,
            decks: None,
            interclass: Vec::new(),
            intraclass: Vec::new(),
        }
    }

    pub fn add_intervals(&mut self, seed: u64) {
        (self.spreads()).for_each(|it| it.interval = Some(bootstrap(&it.each, seed)));
    }

    /// `other` is of the same papers and tables.
    pub fn compare_with(&mut self, mut other: Self) {
        for (own, other) in self.spreads().zip(other.spreads()) {
            own.p_values = Some(paired_p_values(&own.each, &other.each));
        }
        self.against = Some(other.system);
    }

    fn spreads(&mut self) -> impl Iterator<Item = &mut Spread> {
        let topics = self.interclass.iter_mut().chain(&mut self.intraclass);
        [&mut self.spread]
            .into_iter()
            .chain(topics.map(|it| &mut it.spread))
    }
}
