//! The slides of a plan so far, and whether one has room for more.

use paperdeck_data::Topic;

use crate::compose::figures::Candidate;
use crate::compose::index::Index;
use crate::compose::points::Point;
use crate::layout::{FRAME, LEGIBLE};

/// Without a figure, and with one. A ranking could always fill a slide to the brim.
const COMFORTABLE_WORDS: [usize; 2] = [76, 54];
/// A figure's 8-point labels are then 9.5 points on a slide.
pub(super) const LEAST_SCALE: f64 = 1.18;

#[derive(Clone)]
pub struct Sheet<'a> {
    pub topic: Topic,
    pub unit: usize,
    pub points: Vec<&'a Point>,
    pub figure: Option<&'a Candidate<'a>>,
}

/// What the points are.
#[derive(Clone, Copy, PartialEq)]
pub enum Supply {
    /// All of them are shown.
    Summary,
    /// There are more than any deck has room for.
    Ranking,
    /// The top of a ranking: as many as possible are shown.
    Shortlist,
}

pub struct Plan<'a> {
    pub sheets: Vec<Sheet<'a>>,
    pub(super) index: &'a Index,
    pub(super) most_bullets: usize,
    pub(super) supply: Supply,
}

impl<'a> Plan<'a> {
    pub(super) fn is_ranking(&self) -> bool {
        self.supply != Supply::Summary
    }

    pub(super) fn shows(&self, point: &Point) -> bool {
        let mut shown = self.sheets.iter().flat_map(|it| &it.points);
        shown.any(|it| std::ptr::eq(*it, point))
    }

    pub(super) fn open(&mut self, point: &'a Point) {
        let unit = self.index.sentences[point.sentence].unit;
        self.sheets.push(Sheet {
            topic: point.topic,
            unit,
            points: vec![point],
            figure: None,
        });
    }

    pub(super) fn has_room(&self, sheet: &Sheet<'_>, point: &Point) -> bool {
        let points: Vec<_> = sheet.points.iter().copied().chain([point]).collect();
        let is_for_figure = sheet.points.is_empty();
        !is_for_figure
            && points.len() <= self.most_bullets
            && self.is_airy(&points, sheet.figure.is_some())
            && fits(&points, sheet.figure)
    }

    pub(super) fn is_airy(&self, points: &[&Point], has_figure: bool) -> bool {
        let words: usize = points.iter().map(|it| it.text.split(' ').count()).sum();
        !self.is_ranking()
            || points.len() <= 2
            || words <= COMFORTABLE_WORDS[usize::from(has_figure)]
    }
}

/// The section called "Results" or "Conclusion" is never the one to be left out.
pub(super) fn is_named(index: &Index, sentence: usize, topic: Topic) -> bool {
    let mut headings = index
        .unit_of(sentence)
        .headings
        .iter()
        .rev()
        .map(|it| it.to_lowercase());
    let is_named = headings.next().is_some_and(|it| it.contains(topic.name()))
        || headings.any(|it| it.trim_end_matches('s') == topic.name());
    topic != Topic::Method && is_named
}

pub(super) fn scale(bullets: &[&str], figure: &Candidate<'_>) -> f64 {
    let arranged = FRAME.arrange(bullets, Some((figure.size, &figure.caption)));
    arranged
        .figure
        .filter(|_| arranged.size >= LEGIBLE)
        .map_or(0.0, |it| it.scale)
}

pub fn fits(points: &[&Point], figure: Option<&Candidate<'_>>) -> bool {
    let texts: Vec<_> = points.iter().map(|it| it.text.as_str()).collect();
    match figure {
        None => FRAME.arrange(&texts, None).size >= LEGIBLE,
        Some(figure) => texts.is_empty() || scale(&texts, figure) >= LEAST_SCALE,
    }
}
