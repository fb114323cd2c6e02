//! The paper's sentences, each with its place, so that a bullet can be traced to one.

use std::collections::{BTreeSet, HashMap};

use paperdeck_data::shortening::run_in_heading;
use paperdeck_data::{Document, Kind, Rules, Section, Topic, printable, sentences};

use super::spellings::Spellings;
use crate::deck::Source;

const STOP_WORDS: &str = "the and for are was were with that this these those from which our its their \
    has have had been can not but also each all such than then into over between both when while \
    more most other they use used using only";

/// A text's words that carry meaning, roughly stemmed.
#[derive(Clone, Debug, Default)]
pub struct Terms(BTreeSet<String>);

impl Terms {
    pub fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let words = text.split(|it: char| !it.is_alphanumeric());
        let telling = words.filter(|word| {
            word.len() > 2 && !STOP_WORDS.split(' ').any(|it| it == *word)
                || word.starts_with(char::is_numeric)
        });
        Self(
            telling
                .map(|word| word.trim_end_matches('s').chars().take(7).collect())
                .collect(),
        )
    }

    /// The share of these terms that `other` has too.
    pub fn share_in(&self, other: &Self) -> f64 {
        self.0.intersection(&other.0).count() as f64 / self.0.len().max(1) as f64
    }

    /// As `share_in`, and a little more for an `other` that has few terms beside these.
    fn likeness(&self, other: &Self) -> f64 {
        self.share_in(other) + 0.2 * other.share_in(self)
    }

    /// Two statements of different figures are never the same one.
    pub fn repeats(&self, other: &Self) -> bool {
        let (a, b) = (self.share_in(other), other.share_in(self));
        let adds_figure = || {
            other
                .0
                .difference(&self.0)
                .any(|it| it.starts_with(char::is_numeric))
        };
        a.max(b) >= 0.7 && a.min(b) >= 0.4 && !adds_figure()
    }
}

/// The text under one heading, be it a heading that only starts a paragraph.
#[derive(Clone, Debug)]
pub struct Unit {
    /// From the section's down to its own.
    pub headings: Vec<String>,
    pub topic: Option<Topic>,
    /// As a note cites it.
    name: String,
}

pub struct Sentence {
    pub text: String,
    pub unit: usize,
    pub page: Option<usize>,
    pub terms: Terms,
}

#[derive(Default)]
pub struct Index {
    pub sentences: Vec<Sentence>,
    pub units: Vec<Unit>,
    by_text: HashMap<String, Vec<usize>>,
}

impl Index {
    pub fn of(paper: &Document, rules: Rules) -> Self {
        let (mut index, spellings) = (Self::default(), Spellings::of(paper));
        let summary = Section {
            text: paper.summary.clone(),
            ..Section::default()
        };
        let unit = Unit {
            headings: Vec::new(),
            topic: None,
            name: "Abstract".into(),
        };
        index.add(&summary, unit);
        let mut open: Vec<(u8, String)> = Vec::new();
        for (section, topic) in paper.sections.iter().zip(paper.topics(rules, Kind::Paper)) {
            let name = printable(&format!("{} {}", section.number, section.heading));
            let number = name.split(' ').next().filter(|it| {
                it.starts_with(char::is_numeric)
                    && it.chars().all(|it| it.is_numeric() || it == '.')
            });
            let level = section
                .level
                .unwrap_or(number.map_or(1, |it| it.split_terminator('.').take(9).count() as u8));
            let words = number
                .filter(|_| section.number.is_empty())
                .map_or(&*section.heading, |it| &name[it.len()..]);
            // A section with no text of its own may not be listed.
            let is_orphan = level > 1
                && number.is_some_and(|it| it.ends_with(".1"))
                && section.level.is_none()
                && !index.units.last().is_some_and(|last| {
                    number.is_some_and(|it| {
                        last.name.split(['.', ' ']).next() == it.split('.').next()
                    })
                });
            open.retain(|it| it.0 < level && !is_orphan);
            open.push((
                level,
                spellings.title(printable(words).trim_end_matches(':')),
            ));
            let headings = open
                .iter()
                .map(|it| it.1.clone())
                .filter(|it| !it.is_empty())
                .collect();
            index.add(
                section,
                Unit {
                    headings,
                    topic,
                    name,
                },
            );
        }
        index
    }

    fn add(&mut self, section: &Section, unit: Unit) {
        self.units.push(unit.clone());
        let mut word = 0;
        for whole in section.text.split("\n\n") {
            let paragraph = sentences(whole);
            // The PDF reader gives a bold heading a line of its own.
            let own_line = whole.split_once(".\n").filter(|it| {
                !it.0.contains('\n') && !it.1.contains('\n') && !section.pages.is_empty()
            });
            let guessed = paragraph
                .first()
                .filter(|_| paragraph.len() > 1)
                .and_then(|it| run_in_heading(it));
            if let Some(heading) = own_line.map(|it| it.0).or(guessed) {
                let mut inner = unit.clone();
                inner.headings.push(heading.to_owned());
                self.units.push(inner);
            }
            for text in paragraph {
                self.by_text
                    .entry(text.clone())
                    .or_default()
                    .push(self.sentences.len());
                let (page, unit) = (section.page_of(word), self.units.len() - 1);
                word += text.split(' ').count();
                self.sentences.push(Sentence {
                    terms: Terms::of(&text),
                    text,
                    unit,
                    page,
                });
            }
        }
    }

    /// The sentence that `text` is most like, and the share of its terms that it has.
    pub fn trace(&self, text: &str, topic: Topic) -> Option<(usize, f64)> {
        let is_on_topic = |sentence: usize| self.unit_of(sentence).topic == Some(topic);
        if let Some(copies) = self.by_text.get(text) {
            return Some((
                copies
                    .iter()
                    .copied()
                    .find(|&it| is_on_topic(it))
                    .unwrap_or(copies[0]),
                1.0,
            ));
        }
        let terms = Terms::of(text);
        let merit = |at: usize| {
            terms.likeness(&self.sentences[at].terms) + if is_on_topic(at) { 0.15 } else { 0.0 }
        };
        let scored = (0..self.sentences.len()).map(|at| (at, merit(at)));
        let (best, _) = scored.rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((best, terms.share_in(&self.sentences[best].terms)))
    }

    /// For a sentence of the abstract, the most similar one under a topic, and that topic. A paper
    /// with no introduction keeps its abstract for one.
    pub fn in_the_body(&self, sentence: usize) -> Option<(usize, Topic)> {
        let own = Some(&self.sentences[sentence]).filter(|it| it.unit == 0)?;
        let body = (0..self.sentences.len()).filter_map(|at| Some((at, self.unit_of(at).topic?)));
        let opening = body.clone().find(|it| it.1 == Topic::Introduction)?;
        let likeness = |at: usize| own.terms.likeness(&self.sentences[at].terms);
        let nearest = body.max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0)));
        Some(
            nearest
                .filter(|it| likeness(it.0) >= 0.4)
                .unwrap_or(opening),
        )
    }

    pub fn unit_of(&self, sentence: usize) -> &Unit {
        &self.units[self.sentences[sentence].unit]
    }

    pub fn source(&self, index: usize) -> Source {
        let sentence = &self.sentences[index];
        let is_summary = sentence.unit == 0 && self.sentences.iter().any(|it| it.page.is_some());
        Source {
            sentence: sentence.text.clone(),
            section: self.unit_of(index).name.clone(),
            page: sentence.page.or(is_summary.then_some(1)),
        }
    }
}
