//! The figures that could be shown, and which part of the text each belongs to.

use std::collections::HashSet;
use std::sync::LazyLock;

use kurbo::Size;
use paperdeck_data::shortening::without_citations;
use paperdeck_data::{Document, Figure, FigureKind, Topic, sentences};
use regex::Regex;

use super::index::{Index, Terms};
use crate::deck::{Picture, Source};

const LONGEST_CAPTION: usize = 24;

pub struct Candidate<'a> {
    pub figure: &'a Figure,
    pub size: Size,
    pub caption: String,
    pub terms: Terms,
    pub topic: Topic,
    /// The sentences that name it; never empty. The first is where it belongs.
    pub mentions: Vec<usize>,
}

/// Those that the four topics' text concerns, the most mentioned first.
pub fn candidates<'a>(paper: &'a Document, index: &Index) -> Vec<Candidate<'a>> {
    let named: Vec<_> = index
        .sentences
        .iter()
        .map(|it| named_in(&it.text))
        .collect();
    let mut seen = HashSet::new();
    let figures = paper
        .figures
        .iter()
        .filter(|it| seen.insert((it.kind, &it.number)));
    let mut candidates: Vec<_> = figures
        .filter_map(|figure| {
            let [left, top, right, bottom] = figure.region?;
            let terms = Terms::of(&figure.caption);
            let kept = (0..named.len()).filter(|&it| index.unit_of(it).topic.is_some());
            let mut mentions: Vec<_> = kept
                .clone()
                .filter(|&it| named[it].contains(&(figure.kind, &*figure.number)))
                .collect();
            if mentions.is_empty() {
                let near = kept.filter(|&it| index.sentences[it].page == figure.page);
                let likeness = |&it: &usize| terms.share_in(&index.sentences[it].terms);
                mentions.extend(
                    near.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
                        .filter(|it| likeness(it) >= 0.3),
                );
            }
            // An earlier section may only point ahead to it.
            let distance = |it: usize| {
                index.sentences[it]
                    .page
                    .zip(figure.page)
                    .map_or(0, |(a, b)| a.abs_diff(b))
            };
            mentions.sort_by_key(|&it| distance(it).max(1));
            let topic = index.unit_of(*mentions.first()?).topic?;
            let size = Size::new(right - left, bottom - top);
            let caption = short_caption(&label(figure), &figure.caption);
            (size.min_side() >= 20.0).then_some(Candidate {
                figure,
                size,
                caption,
                terms,
                topic,
                mentions,
            })
        })
        .collect();
    candidates.sort_by_key(|it| std::cmp::Reverse(it.mentions.len().min(3)));
    candidates
}

fn named_in(sentence: &str) -> Vec<(FigureKind, &str)> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(?:([Ff]ig)(?:ure)?|[Tt]ab(?:le)?)s?\.? ?([A-Z]?\d+|[IVX]+\b)(?:(?:, | and | & )(\d+))?").unwrap()
    });
    let found = MENTION.captures_iter(sentence).flat_map(|found| {
        let kind = if found.get(1).is_some() {
            FigureKind::Figure
        } else {
            FigureKind::Table
        };
        [found.get(2), found.get(3)]
            .into_iter()
            .flatten()
            .map(move |it| (kind, it.as_str()))
    });
    found.collect()
}

fn label(figure: &Figure) -> String {
    format!("{:?} {}", figure.kind, figure.number)
        .trim_end()
        .to_owned()
}

/// Its first sentence; the notes have the rest.
fn short_caption(label: &str, caption: &str) -> String {
    let first = sentences(caption).into_iter().next().unwrap_or_default();
    let first = without_citations(&first);
    let words: Vec<_> = first.split(' ').collect();
    if words.len() <= LONGEST_CAPTION {
        return if first.is_empty() {
            label.into()
        } else {
            format!("{label}: {first}")
        };
    }
    let pause = (5..LONGEST_CAPTION)
        .rfind(|&it| words[it].ends_with([',', ';', ':']) || words[it + 1].starts_with('('));
    let kept = words[..=pause.unwrap_or(LONGEST_CAPTION - 1)].join(" ");
    format!("{label}: {} …", kept.trim_end_matches([',', ';', ':']))
}

impl Candidate<'_> {
    pub fn label(&self) -> String {
        label(self.figure)
    }

    pub fn picture(&self, png: Vec<u8>) -> Picture {
        let source = Source {
            sentence: self.figure.caption.clone(),
            section: self.label(),
            page: self.figure.page,
        };
        Picture {
            caption: self.caption.clone(),
            source: Some(source),
            width: Some(self.size.width.round()),
            png,
        }
    }
}
