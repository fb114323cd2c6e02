//! Predictions against their authors' slides.

use anyhow::{Context, Result};
use paperdeck_data::{Document, Entry, Prediction, Topic};
use paperdeck_eval::{DeckStats, Report, Rouge, TopicReport, Variant};

/// Each text beside the one that it is scored against.
pub struct Comparison<'a> {
    predictions: &'a [Prediction],
    entries: &'a [Entry],
    rouge: Rouge,
    pairs: Vec<(&'a str, String)>,
}

impl<'a> Comparison<'a> {
    /// `predictions` holds one for each of `entries`.
    pub fn new(predictions: &'a [Prediction], entries: &'a [Entry], rouge: Rouge) -> Result<Self> {
        let mut pairs = Vec::new();
        for (prediction, Entry { talk, .. }) in predictions.iter().zip(entries) {
            if rouge.variant() != Variant::D2s {
                pairs.push((&*prediction.text, talk.reference()));
                continue;
            }
            let (id, count) = (&prediction.id, talk.sections.len());
            let slides = prediction.slides.as_ref().filter(|it| it.len() == count).with_context(|| {
                format!("paper {id} needs `slides`, a text for each of its talk's {count} slides, for the d2s variant; a D2S model writes them")
            })?;
            let slides = slides
                .iter()
                .zip(&talk.sections)
                .filter(|it| !it.1.text.trim().is_empty());
            pairs.extend(slides.map(|(text, slide)| (&**text, slide.text.clone())));
        }
        Ok(Self {
            predictions,
            entries,
            rouge,
            pairs,
        })
    }

    pub fn pairs(&self) -> Vec<(&str, &str)> {
        self.pairs
            .iter()
            .map(|(text, reference)| (*text, &**reference))
            .collect()
    }

    pub fn overall(&self, name: &str) -> Report {
        let mut report = Report::overall(name, &self.pairs(), self.rouge);
        if self.rouge.variant() == Variant::D2s {
            (report.unit, report.papers) = ("slide", self.entries.len());
        }
        report
    }

    /// The whole deck against each topic of the talk.
    pub fn interclass(&self) -> Result<Vec<TopicReport>> {
        self.by_topic(|prediction, _| Ok(&prediction.text))
    }

    /// Each topic of the deck against the same topic of the talk.
    pub fn intraclass(&self) -> Result<Vec<TopicReport>> {
        self.by_topic(|prediction, topic| {
            let topics = (prediction.topics.as_ref()).with_context(|| {
                format!(
                    "paper {} has no `topics`, which --intraclass needs",
                    prediction.id
                )
            })?;
            Ok(topics.get(&topic).map_or("", String::as_str))
        })
    }

    fn by_topic(
        &self,
        text: impl Fn(&Prediction, Topic) -> Result<&str>,
    ) -> Result<Vec<TopicReport>> {
        let references: Vec<_> = self.entries.iter().map(|it| it.talk.references()).collect();
        let mut reports = Vec::new();
        for topic in Topic::ALL {
            let mut parts = Vec::new();
            for (prediction, references) in self.predictions.iter().zip(&references) {
                let text = text(prediction, topic)?;
                parts.extend(references.get(&topic).map(|it| (text, it.as_str())));
            }
            reports.extend(
                (!parts.is_empty()).then(|| TopicReport::new(topic.name(), &parts, self.rouge)),
            );
        }
        Ok(reports)
    }

    pub fn deck_stats(&self) -> DeckStats {
        let papers: Vec<_> = self
            .entries
            .iter()
            .map(|it| whole_text(&it.paper))
            .collect();
        let decks = self.predictions.iter().zip(&papers);
        DeckStats::of(
            &decks
                .map(|(deck, paper)| (&*deck.text, &**paper))
                .collect::<Vec<_>>(),
        )
    }
}

fn whole_text(paper: &Document) -> String {
    let sections = paper
        .sections
        .iter()
        .flat_map(|it| [&*it.heading, &it.text]);
    let texts = [&*paper.title, &paper.summary].into_iter().chain(sections);
    texts
        .chain(paper.figures.iter().map(|it| &*it.caption))
        .collect::<Vec<_>>()
        .join("\n")
}
