//! Fits a shortlist onto few slides, and keeps each heading's bullets together where it can.

use paperdeck_data::PerTopic;
use paperdeck_data::shortening::words;

use super::sheets::{Plan, Sheet};
use crate::compose::points::Point;

/// The most words that a deck's bullets have on average.
const MEAN_WORDS: usize = 18;

/// The best `most_words` of `points`, with two bullets of each topic among them.
pub fn shortlist(mut points: Vec<Point>, most_words: usize) -> Vec<Point> {
    points.retain(|it| !it.leans_back);
    let mut seen = PerTopic::<usize>::new();
    let is_owed = points.iter().map(|point| {
        let count = seen.entry(point.topic).or_default();
        *count += 1;
        *count <= 2
    });
    let mut is_kept: Vec<_> = is_owed.collect();
    let owed = points.iter().zip(&is_kept).filter(|it| *it.1);
    let mut lengths: Vec<_> = owed.map(|it| words(&it.0.text)).collect();
    for (point, is_kept) in points.iter().zip(&mut is_kept).filter(|it| !*it.1) {
        let (own, before) = (words(&point.text), lengths.iter().sum::<usize>());
        if before + own > most_words {
            break;
        }
        // The best bullets tend to be long, and the later ones make up for a few of them.
        let is_late = 2 * before > most_words;
        *is_kept = own <= MEAN_WORDS || !is_late || before + own <= MEAN_WORDS * lengths.len();
        lengths.extend(is_kept.then_some(own));
    }
    let kept = points.into_iter().zip(is_kept).filter(|it| it.1);
    kept.map(|it| it.0).collect()
}

impl<'a> Plan<'a> {
    /// Leaves in `waiting` what finds no room on `most` slides.
    pub(super) fn pack(&mut self, waiting: &mut Vec<&'a Point>, most: usize) {
        waiting.retain(|&point| !self.place(point, most));
    }

    fn place(&mut self, point: &'a Point, most: usize) -> bool {
        let unit = self.index.sentences[point.sentence].unit;
        let is_home = |sheet: &Sheet<'_>| {
            let mut units = (sheet.points.iter()).map(|it| self.index.sentences[it.sentence].unit);
            sheet.topic == point.topic && units.any(|it| it == unit) && self.has_room(sheet, point)
        };
        if let Some(home) = self.sheets.iter().position(is_home) {
            self.sheets[home].points.push(point);
            return true;
        }
        let before = self.sheets.clone();
        self.open(point);
        if self.sheets.len() > most && !self.join_nearest() {
            self.sheets = before;
            return false;
        }
        true
    }

    /// Makes one slide of the two neighbours that share the most headings, if any two fit on one.
    fn join_nearest(&mut self) -> bool {
        self.sort();
        let joins = self.sheets.windows(2).enumerate().filter_map(|(at, pair)| {
            let (last, others) = pair[1].points.split_last()?;
            let mut joined = pair[0].clone();
            joined.points.extend(others);
            let [a, b] = [&pair[0], &pair[1]].map(|it| &self.index.units[it.unit].headings);
            let shared = a.iter().zip(b).take_while(|it| it.0 == it.1).count();
            (pair[0].topic == pair[1].topic && self.has_room(&joined, last)).then_some((
                std::cmp::Reverse(shared),
                joined.points.len(),
                at,
            ))
        });
        let Some((.., at)) = joins.min() else {
            return false;
        };
        let second = self.sheets.remove(at + 1);
        self.sheets[at].points.extend(second.points);
        true
    }
}
