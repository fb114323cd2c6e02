//! Which bullets and figures go on which slide, within the length that was asked for.

mod illustrate;
mod pack;
mod tidy;

use paperdeck_data::Topic;

use self::illustrate::needs_a_slide;
pub use self::pack::shortlist;
use super::Length;
use super::figures::Candidate;
use super::index::{Index, Terms};
use crate::layout::{FRAME, LEGIBLE};

const USUAL_SLIDES: usize = 12;
/// Of a talk's slides, about as authors divide theirs. In the order that they are kept in.
const SHARES: [(Topic, f64); 4] = [
    (Topic::Introduction, 0.2),
    (Topic::Result, 0.34),
    (Topic::Conclusion, 0.1),
    (Topic::Method, 0.36),
];
/// Without a figure, and with one. A ranking could always fill a slide to the brim.
const COMFORTABLE_WORDS: [usize; 2] = [76, 54];
/// A figure's 8-point labels are then 9.5 points on a slide.
const LEAST_SCALE: f64 = 1.18;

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
    index: &'a Index,
    most_bullets: usize,
    supply: Supply,
}

impl<'a> Plan<'a> {
    pub fn make(
        points: &'a [Point],
        figures: &'a [Candidate<'a>],
        index: &'a Index,
        length: Length,
        supply: Supply,
    ) -> Self {
        let is_ranking = supply != Supply::Summary;
        let most = length
            .slides
            .or(is_ranking.then_some(USUAL_SLIDES))
            .map_or(usize::MAX, |it| it.saturating_sub(1));
        let mut plan = Self {
            sheets: Vec::new(),
            index,
            most_bullets: length.bullets,
            supply,
        };
        let mut waiting: Vec<_> = points.iter().collect();
        for (topic, _) in SHARES {
            let usable = waiting
                .iter()
                .enumerate()
                .filter(|it| it.1.topic == topic && !it.1.leans_back);
            let best = usable
                .min_by_key(|it| !(is_ranking && is_named(index, it.1.sentence, topic)))
                .map(|it| it.0);
            if let Some(best) = best.filter(|_| plan.sheets.len() < most) {
                plan.open(waiting.remove(best));
            }
        }
        if is_ranking {
            // Slides are kept back for figures too large to share one.
            let large = figures
                .iter()
                .filter(|it| it.topic == Topic::Result && needs_a_slide(it))
                .count();
            let for_text = most - large.min(most / 6);
            if supply == Supply::Shortlist {
                plan.pack(&mut waiting, for_text);
            } else {
                plan.fill(&mut waiting, points, for_text, true);
            }
            plan.add_figures(figures, &waiting, most);
            waiting.retain(|point| !plan.shows(point));
        }
        plan.fill(&mut waiting, points, most, false);
        plan.sort();
        plan.join_lone_bullets();
        if !is_ranking {
            plan.add_figures(figures, &[], most);
            plan.sort();
        }
        plan.even_out();
        plan
    }

    fn is_ranking(&self) -> bool {
        self.supply != Supply::Summary
    }

    fn shows(&self, point: &Point) -> bool {
        let mut shown = self.sheets.iter().flat_map(|it| &it.points);
        shown.any(|it| std::ptr::eq(*it, point))
    }

    fn open(&mut self, point: &'a Point) {
        let unit = self.index.sentences[point.sentence].unit;
        self.sheets.push(Sheet {
            topic: point.topic,
            unit,
            points: vec![point],
            figure: None,
        });
    }

    /// Takes from `waiting` what finds room on `most` slides.
    fn fill(
        &mut self,
        waiting: &mut Vec<&'a Point>,
        all: &[Point],
        most: usize,
        keeps_shares: bool,
    ) {
        let index = self.index;
        let unit_of = |point: &Point| index.sentences[point.sentence].unit;
        waiting.retain(|&point| {
            let previous = point.sentence.wrapping_sub(1);
            let is_home = |sheet: &Sheet<'_>| match point.leans_back {
                true => sheet.points.iter().any(|it| {
                    it.sentence == previous || !self.is_ranking() && it.sentence == point.sentence
                }),
                false => sheet.unit == unit_of(point),
            };
            let on_topic =
                || (0..self.sheets.len()).filter(|&it| self.sheets[it].topic == point.topic);
            let with_room = || on_topic().filter(|&it| self.has_room(&self.sheets[it], point));
            let share = SHARES
                .iter()
                .find(|it| it.0 == point.topic)
                .map_or(0.0, |it| it.1);
            let is_due = !keeps_shares || (on_topic().count() as f64 + 0.5) < share * most as f64;
            // A slide of its own needs something to put beside it, and a second slide more.
            let company = waiting_in(all, self, point, unit_of(point));
            let is_worthy = !self.is_ranking()
                || company
                    >= self
                        .most_bullets
                        .min(2 + usize::from(on_topic().any(|it| is_home(&self.sheets[it]))));
            let home = with_room().find(|&it| is_home(&self.sheets[it]));
            let may_open = self.sheets.len() < most && is_due && is_worthy && !point.leans_back;
            match home.or_else(|| {
                with_room()
                    .next()
                    .filter(|_| !may_open && !self.is_ranking() && !point.leans_back)
            }) {
                Some(home) => self.sheets[home].points.push(point),
                None if may_open => self.sheets.push(Sheet {
                    topic: point.topic,
                    unit: unit_of(point),
                    points: vec![point],
                    figure: None,
                }),
                None => return true,
            }
            false
        });
    }

    fn has_room(&self, sheet: &Sheet<'_>, point: &Point) -> bool {
        let points: Vec<_> = sheet.points.iter().copied().chain([point]).collect();
        let is_for_figure = sheet.points.is_empty();
        !is_for_figure
            && points.len() <= self.most_bullets
            && self.is_airy(&points, sheet.figure.is_some())
            && fits(&points, sheet.figure)
    }

    fn is_airy(&self, points: &[&Point], has_figure: bool) -> bool {
        let words: usize = points.iter().map(|it| it.text.split(' ').count()).sum();
        !self.is_ranking()
            || points.len() <= 2
            || words <= COMFORTABLE_WORDS[usize::from(has_figure)]
    }
}

/// The section called "Results" or "Conclusion" is never the one to be left out.
fn is_named(index: &Index, sentence: usize, topic: Topic) -> bool {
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

/// How many bullets that stand alone the heading still has to offer, `point` among them.
fn waiting_in(all: &[Point], plan: &Plan<'_>, point: &Point, unit: usize) -> usize {
    let later = all.iter().skip_while(|it| !std::ptr::eq(*it, point));
    later
        .filter(|it| !it.leans_back && plan.index.sentences[it.sentence].unit == unit)
        .take(3)
        .count()
}

fn scale(bullets: &[&str], figure: &Candidate<'_>) -> f64 {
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
