//! Which bullets and figures go on which slide, within the length that was asked for.

use paperdeck_data::Topic;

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
/// A figure's 8-point labels are then 9.5 points on a slide; alone on one, it may be as on paper.
const LEAST_SCALE: f64 = 1.18;
const LEAST_SCALE_ALONE: f64 = 0.95;

#[derive(Clone, Debug)]
pub struct Point {
    pub topic: Topic,
    pub text: String,
    pub terms: Terms,
    pub leans_back: bool,
    pub sentence: usize,
}

#[derive(Clone)]
pub struct Sheet<'a> {
    pub topic: Topic,
    pub unit: usize,
    pub points: Vec<&'a Point>,
    pub figure: Option<&'a Candidate<'a>>,
}

pub struct Plan<'a> {
    pub sheets: Vec<Sheet<'a>>,
    index: &'a Index,
    most_bullets: usize,
    is_ranking: bool,
}

impl<'a> Plan<'a> {
    pub fn make(
        points: &'a [Point],
        figures: &'a [Candidate<'a>],
        index: &'a Index,
        length: Length,
        is_ranking: bool,
    ) -> Self {
        let most = length
            .slides
            .or(is_ranking.then_some(USUAL_SLIDES))
            .map_or(usize::MAX, |it| it.saturating_sub(1));
        let mut plan = Self {
            sheets: Vec::new(),
            index,
            most_bullets: length.bullets,
            is_ranking,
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
            plan.fill(&mut waiting, points, most - large.min(most / 6), true);
            plan.add_figures(figures, &waiting, most);
            waiting.retain(|point| {
                !plan
                    .sheets
                    .iter()
                    .any(|it| it.points.iter().any(|shown| std::ptr::eq(*shown, *point)))
            });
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
                    it.sentence == previous || !self.is_ranking && it.sentence == point.sentence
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
            let is_worthy = !self.is_ranking
                || company
                    >= self
                        .most_bullets
                        .min(2 + usize::from(on_topic().any(|it| is_home(&self.sheets[it]))));
            let home = with_room().find(|&it| is_home(&self.sheets[it]));
            let may_open = self.sheets.len() < most && is_due && is_worthy && !point.leans_back;
            match home.or_else(|| {
                with_room()
                    .next()
                    .filter(|_| !may_open && !self.is_ranking && !point.leans_back)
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
        !self.is_ranking || points.len() <= 2 || words <= COMFORTABLE_WORDS[usize::from(has_figure)]
    }

    fn add_figures(&mut self, figures: &'a [Candidate<'a>], waiting: &[&'a Point], most: usize) {
        let mut left = self.sheets.len().div_ceil(2) + 1;
        // Beside bullets where it can be; a slide of its own only after that.
        let homeless: Vec<_> = figures
            .iter()
            .filter(|figure| left == 0 || !self.put_beside(figure).then(|| left -= 1).is_some())
            .collect();
        let mut homeless: Vec<_> = homeless
            .into_iter()
            .filter(|it| scale(&[], it) >= LEAST_SCALE_ALONE)
            .collect();
        homeless.sort_by_key(|it| {
            (
                it.topic != Topic::Result,
                !is_named(self.index, it.mentions[0], it.topic),
            )
        });
        for figure in homeless.into_iter().take(left.max(1)) {
            if self.sheets.len() < most && self.sheets.iter().any(|it| it.topic == figure.topic) {
                let unit = self.index.sentences[figure.mentions[0]].unit;
                let mut points: Vec<_> = (waiting.iter().copied())
                    .filter(|it| {
                        self.index.sentences[it.sentence].unit == unit
                            && !it.leans_back
                            && it.topic == figure.topic
                    })
                    .filter(|it| {
                        !self
                            .sheets
                            .iter()
                            .any(|sheet| sheet.points.iter().any(|shown| std::ptr::eq(*shown, *it)))
                    })
                    .collect();
                points.sort_by_key(|it| it.sentence.abs_diff(figure.mentions[0]));
                points.truncate(self.most_bullets.min(2));
                while !fits(&points, Some(figure)) && points.pop().is_some() {}
                self.sheets.push(Sheet {
                    topic: figure.topic,
                    unit,
                    points,
                    figure: Some(figure),
                });
            }
        }
    }

    /// On the slide whose bullets concern it most. A ranking gives up its weakest bullets for it.
    fn put_beside(&mut self, figure: &'a Candidate<'a>) -> bool {
        let concern = |sheet: &Sheet<'_>| {
            let is_named_here = figure
                .mentions
                .iter()
                .any(|&it| self.index.sentences[it].unit == sheet.unit);
            let said: String = sheet
                .points
                .iter()
                .map(|it| format!("{} ", it.text))
                .collect();
            let is_named_by_bullet = sheet
                .points
                .iter()
                .any(|it| figure.mentions.contains(&it.sentence));
            let section = |unit: usize| self.index.units[unit].headings.first();
            let is_near =
                section(sheet.unit) == section(self.index.sentences[figure.mentions[0]].unit);
            let signs = [
                (is_named_here, 0.5),
                (is_named_by_bullet, 0.5),
                (is_near, 0.25),
            ];
            let evidence: f64 = signs.iter().filter(|it| it.0).map(|it| it.1).sum();
            evidence + figure.terms.share_in(&Terms::of(&said))
        };
        let free = self
            .sheets
            .iter()
            .enumerate()
            .filter(|it| it.1.figure.is_none() && it.1.topic == figure.topic);
        let mut homes: Vec<_> = free
            .map(|(index, sheet)| (index, concern(sheet)))
            .filter(|it| it.1 >= 0.5)
            .collect();
        homes.sort_by(|a, b| b.1.total_cmp(&a.1));
        homes.into_iter().any(|(home, _)| {
            let sheet = &self.sheets[home];
            let fewest = if self.is_ranking {
                sheet.points.len().min(2)
            } else {
                sheet.points.len()
            };
            let Some(count) = (fewest..=sheet.points.len()).rfind(|&it| {
                self.is_airy(&sheet.points[..it], true) && fits(&sheet.points[..it], Some(figure))
            }) else {
                return false;
            };
            self.sheets[home].points.truncate(count);
            self.sheets[home].figure = Some(figure);
            true
        })
    }

    fn sort(&mut self) {
        let start = |sheet: &Sheet<'_>| sheet.points.iter().map(|it| it.sentence).min();
        self.sheets
            .sort_by_key(|it| (it.topic, it.unit, it.points.is_empty(), start(it)));
    }

    /// One bullet with no figure joins a neighbour of its topic.
    fn join_lone_bullets(&mut self) {
        let mut index = 0;
        while let Some(sheet) = self.sheets.get(index) {
            let lone = sheet
                .points
                .first()
                .copied()
                .filter(|_| sheet.points.len() == 1 && sheet.figure.is_none());
            let host = lone.and_then(|point| {
                let takes = |&it: &usize| {
                    self.sheets
                        .get(it)
                        .is_some_and(|host| host.topic == point.topic && self.has_room(host, point))
                };
                [index.wrapping_sub(1), index + 1].into_iter().find(takes)
            });
            if let (Some(point), Some(host)) = (lone, host) {
                self.sheets[host].points.push(point);
                self.sheets.remove(index);
            } else {
                index += 1;
            }
        }
    }

    /// Puts the bullets in the paper's order, and shares them evenly among one heading's slides.
    fn even_out(&mut self) {
        for run in self
            .sheets
            .chunk_by_mut(|a, b| (a.topic, a.unit) == (b.topic, b.unit))
        {
            let mut points: Vec<_> = run.iter().flat_map(|it| it.points.clone()).collect();
            points.sort_by_key(|it| it.sentence);
            let edge = |index: usize| (index * points.len()).div_ceil(run.len());
            let even: Vec<_> = (0..run.len()).map(|it| edge(it + 1) - edge(it)).collect();
            let present: Vec<_> = run.iter().map(|it| it.points.len()).collect();
            let dealt = [even, present].into_iter().map(|counts| {
                let mut rest = &points[..];
                counts
                    .into_iter()
                    .map(|count| rest.split_off(..count).unwrap_or_default().to_vec())
                    .collect::<Vec<_>>()
            });
            let is_sound = |hands: &Vec<Vec<&Point>>| {
                run.iter().zip(hands).all(|(sheet, hand)| {
                    fits(hand, None)
                        && sheet.figure.is_none()
                        && !hand.first().is_some_and(|it| it.leans_back)
                })
            };
            let hands = dealt.collect::<Vec<_>>().into_iter().find(is_sound);
            for (position, sheet) in run.iter_mut().enumerate() {
                match &hands {
                    Some(hands) => sheet.points.clone_from(&hands[position]),
                    None => sheet.points.sort_by_key(|it| it.sentence),
                }
            }
        }
    }
}

/// The section called "Results" or "Conclusion" is never the one to be left out.
fn is_named(index: &Index, sentence: usize, topic: Topic) -> bool {
    let heading = index.unit_of(sentence).headings.last();
    topic != Topic::Method && heading.is_some_and(|it| it.to_lowercase().contains(topic.name()))
}

/// How many bullets that stand alone the heading still has to offer, `point` among them.
fn waiting_in(all: &[Point], plan: &Plan<'_>, point: &Point, unit: usize) -> usize {
    let later = all.iter().skip_while(|it| !std::ptr::eq(*it, point));
    later
        .filter(|it| !it.leans_back && plan.index.sentences[it.sentence].unit == unit)
        .take(3)
        .count()
}

fn needs_a_slide(figure: &Candidate<'_>) -> bool {
    let two_bullets = ["An ordinary bullet runs to about this many words, and so takes up nearly two whole lines of a slide.";
        2];
    (LEAST_SCALE_ALONE..).contains(&scale(&[], figure)) && scale(&two_bullets, figure) < LEAST_SCALE
}

fn scale(bullets: &[&str], figure: &Candidate<'_>) -> f64 {
    let arranged = FRAME.arrange(bullets, Some((figure.size, &figure.caption)));
    arranged
        .figure
        .filter(|_| arranged.size >= LEGIBLE)
        .map_or(0.0, |it| it.scale)
}

fn fits(points: &[&Point], figure: Option<&Candidate<'_>>) -> bool {
    let texts: Vec<_> = points.iter().map(|it| it.text.as_str()).collect();
    match figure {
        None => FRAME.arrange(&texts, None).size >= LEGIBLE,
        Some(figure) => texts.is_empty() || scale(&texts, figure) >= LEAST_SCALE,
    }
}
