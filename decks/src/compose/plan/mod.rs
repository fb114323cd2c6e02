//! Which bullets and figures go on which slide, within the length that was asked for.

mod illustrate;
mod pack;
mod sheets;
mod tidy;

use paperdeck_data::Topic;

use self::illustrate::needs_a_slide;
pub use self::pack::shortlist;
use self::sheets::is_named;
pub use self::sheets::{Plan, Sheet, Supply, fits};
use super::figures::Candidate;
use super::index::Index;
use super::length::Length;
use super::points::Point;

const USUAL_SLIDES: usize = 12;
/// Of a talk's slides, about as authors divide theirs. In the order that they are kept in.
const SHARES: [(Topic, f64); 4] = [
    (Topic::Introduction, 0.2),
    (Topic::Result, 0.34),
    (Topic::Conclusion, 0.1),
    (Topic::Method, 0.36),
];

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
}

/// How many bullets that stand alone the heading still has to offer, `point` among them.
fn waiting_in(all: &[Point], plan: &Plan<'_>, point: &Point, unit: usize) -> usize {
    let later = all.iter().skip_while(|it| !std::ptr::eq(*it, point));
    later
        .filter(|it| !it.leans_back && plan.index.sentences[it.sentence].unit == unit)
        .take(3)
        .count()
}
