//! Lines of words, and the joining of a line's fragments.

use std::collections::BTreeMap;

use kurbo::Rect;

use super::fonts::Face;
use super::geometry::{along, commonest};

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub left: f64,
    pub right: f64,
    /// Of its largest letter, so that small capitals have their initial's.
    pub size: f64,
    pub face: Face,
    /// A raised mark stood before it, as at the start of a footnote.
    pub starts_with_mark: bool,
}

/// Never empty.
#[derive(Clone, Debug)]
pub struct Line {
    pub words: Vec<Word>,
    pub bounds: Rect,
    pub baseline: f64,
    /// Those of most of its characters.
    pub size: f64,
    pub face: Face,
}

impl Line {
    pub fn new(words: Vec<Word>, baseline: f64) -> Option<Self> {
        let size = if words.iter().any(|it| it.text.contains(char::is_lowercase)) {
            commonest(words.iter().map(|it| (it.size, it.text.len())), 0.1)?
        } else {
            words.iter().map(|it| it.size).reduce(f64::max)?
        };
        let left = words.iter().map(|it| it.left).reduce(f64::min)?;
        let right = words.iter().map(|it| it.right).reduce(f64::max)?;
        Some(Self {
            bounds: Rect::new(left, baseline - 0.78 * size, right, baseline + 0.24 * size),
            face: commonest_face(&words)?,
            words,
            baseline,
            size,
        })
    }

    pub fn text(&self) -> String {
        let words: Vec<_> = self.words.iter().map(|it| it.text.as_str()).collect();
        words.join(" ")
    }

    pub fn letters(&self) -> usize {
        let characters = self.words.iter().flat_map(|it| it.text.chars());
        characters.filter(|it| it.is_alphabetic()).count()
    }

    pub fn has_size(&self, size: f64) -> bool {
        (self.size - size).abs() <= 0.045 * size
    }

    /// The share of its characters that are in words of ordinary language.
    pub fn wordiness(&self) -> f64 {
        let length = |word: &Word| word.text.chars().count();
        let is_plain = |word: &&Word| {
            let core = word.text.trim_matches(|it: char| !it.is_alphanumeric());
            let is_spelt = core
                .chars()
                .all(|it| it.is_alphabetic() || "-'’/".contains(it));
            !word.face.is_symbolic && core.len() >= 2 && is_spelt
        };
        let plain: usize = self.words.iter().filter(is_plain).map(length).sum();
        plain as f64 / self.words.iter().map(length).sum::<usize>().max(1) as f64
    }

    /// Whether `self` could be the line after `above` in a paragraph set with `leading` ems.
    pub fn follows(&self, above: &Self, leading: f64) -> bool {
        let step = (self.baseline - above.baseline) / above.size;
        (0.5..leading).contains(&step)
            && self.has_size(above.size)
            && super::geometry::across(self.bounds, above.bounds) > 0.0
    }
}

pub fn commonest_face<'a>(words: impl IntoIterator<Item = &'a Word>) -> Option<Face> {
    let mut weights = BTreeMap::<_, usize>::new();
    for word in words {
        *weights.entry(word.face).or_default() += word.text.len();
    }
    weights.into_iter().max_by_key(|it| it.1).map(|it| it.0)
}

/// Joins neighbours on a baseline where `may_join(left, right, drawn one after the other)`. Each
/// line takes the place of its last fragment in the order of drawing.
pub fn join(fragments: Vec<Line>, may_join: impl Fn(&Line, &Line, bool) -> bool) -> Vec<Line> {
    let mut fragments: Vec<_> = fragments.into_iter().enumerate().collect();
    fragments.sort_by(|a, b| a.1.baseline.total_cmp(&b.1.baseline));
    let mut joined: Vec<(usize, Line)> = Vec::new();
    while let Some(lowest) = fragments.last().map(|it| it.1.bounds) {
        let is_level = |it: &(usize, Line)| {
            along(it.1.bounds, lowest) > 0.6 * it.1.bounds.height().min(lowest.height())
        };
        let start = fragments
            .iter()
            .rposition(|it| !is_level(it))
            .map_or(0, |it| it + 1);
        let mut row = fragments.split_off(start.min(fragments.len() - 1));
        row.sort_by(|a, b| a.1.bounds.x0.total_cmp(&b.1.bounds.x0));
        let row_start = joined.len();
        for (order, right) in row {
            match joined[row_start..].last_mut() {
                Some((_, left)) if is_shadow(left, &right) => {}
                Some((last, left))
                    if stands_before(left, &right)
                        && may_join(left, &right, order.abs_diff(*last) <= 2) =>
                {
                    left.append(right);
                    *last = order;
                }
                _ => joined.push((order, right)),
            }
        }
    }
    joined.sort_by_key(|it| it.0);
    joined.into_iter().map(|it| it.1).collect()
}

fn is_shadow(a: &Line, b: &Line) -> bool {
    (a.bounds.origin() - b.bounds.origin()).hypot() < 0.25 * a.size && a.text() == b.text()
}

fn stands_before(left: &Line, right: &Line) -> bool {
    /// No real line has as many, and joining is quadratic in them.
    const MOST_WORDS: usize = 400;
    right.bounds.x0 > left.bounds.x1 - left.size && left.words.len() < MOST_WORDS
}

impl Line {
    fn append(&mut self, right: Self) {
        let baseline = if right.bounds.width() > self.bounds.width() {
            right.baseline
        } else {
            self.baseline
        };
        let (mut words, mut more) = (
            std::mem::take(&mut self.words),
            right.words.into_iter().peekable(),
        );
        if let Some(last) = words.last_mut()
            && let Some(rest) = more.next_if(|it| (it.left - last.right).abs() < 0.1 * it.size)
        {
            last.text += &rest.text;
            last.right = rest.right;
        }
        words.extend(more);
        *self = Self::new(words, baseline).expect("both lines had words");
    }

    /// The gap to a line on its right, in ems.
    pub fn gap_to(&self, right: &Self) -> f64 {
        (right.bounds.x0 - self.bounds.x1) / self.size.max(right.size)
    }
}
