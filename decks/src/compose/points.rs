//! A summariser's bullets, checked against the paper and traced to its sentences.

use paperdeck_data::shortening::{clipped, polish};
use paperdeck_data::{RankedBullets, Topic};

use super::facts::Facts;
use super::index::{Index, Terms};

#[derive(Clone, Debug)]
pub struct Point {
    pub topic: Topic,
    pub text: String,
    pub terms: Terms,
    pub leans_back: bool,
    /// The sentence in whose place it stands, and the one that it is from.
    pub sentence: usize,
    pub source: usize,
}

impl Point {
    /// The abstract and the text say one thing in other words, so less overlap will do there.
    pub fn repeats(&self, other: &Self) -> bool {
        let are_twins = self.sentence == other.sentence && self.source != other.source;
        self.terms.repeats(&other.terms) || are_twins && self.terms.share_in(&other.terms) >= 0.4
    }
}

/// The bullets that can stand on a slide, best first, each with its source.
pub fn points(
    ranked: &RankedBullets,
    index: &Index,
    facts: &Facts,
    warnings: &mut Vec<String>,
) -> Vec<Point> {
    /// No deck needs more, and looking for repeats is quadratic.
    const MOST_POINTS: usize = 1500;
    let (mut points, mut rough): (Vec<Point>, Vec<Point>) = Default::default();
    for (topic, text) in &ranked.best_first {
        let source = ranked.sources.get(text).unwrap_or(text);
        let Some((sentence, likeness)) = index.trace(source, *topic) else {
            continue;
        };
        let text = match facts.invented(text) {
            None => text,
            Some(invented) => {
                let has_source = likeness >= 0.5;
                let outcome = if has_source {
                    "replaced by its source"
                } else {
                    "dropped"
                };
                warnings.push(format!(
                    "{topic}: the paper lacks “{invented}”, so this bullet is {outcome}: {text}"
                ));
                if !has_source {
                    continue;
                }
                &index.sentences[sentence].text
            }
        };
        let heading = index.unit_of(sentence).headings.last();
        let after_heading = text
            .split_once(": ")
            .filter(|it| heading.is_some_and(|heading| it.0.ends_with(heading)));
        let polished = polish(after_heading.map_or(text, |it| it.1));
        let moved = ranked.spreads_abstract.then(|| index.in_the_body(sentence));
        let (place, topic) = moved.flatten().unwrap_or((sentence, *topic));
        let point = Point {
            topic,
            terms: Terms::of(&polished.text),
            text: polished.text,
            leans_back: polished.leans_back,
            sentence: place,
            source: sentence,
        };
        let is_heading = heading.is_some_and(|it| it.ends_with(text.trim_end_matches('.')));
        if !polished.is_whole || is_heading {
            rough.extend(Some(point).filter(|it| it.text.contains(char::is_alphabetic)));
        } else if !points.iter().any(|other| other.repeats(&point)) {
            points.push(point);
        }
        if points.len() == MOST_POINTS {
            break;
        }
    }
    // A rough bullet is better than a missing part.
    for topic in Topic::ALL {
        if !points.iter().any(|it| it.topic == topic && !it.leans_back) {
            match points.iter_mut().find(|it| it.topic == topic) {
                Some(point) => point.leans_back = false,
                None => points.extend(rough.iter().find(|it| it.topic == topic).map(|it| Point {
                    text: clipped(&it.text),
                    leans_back: false,
                    ..it.clone()
                })),
            }
        }
    }
    points
}
