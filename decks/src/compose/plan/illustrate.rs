//! Finds each figure a slide.

use paperdeck_data::Topic;

use super::sheets::{LEAST_SCALE, Plan, Sheet, Supply, fits, is_named, scale};
use crate::compose::figures::Candidate;
use crate::compose::index::{Index, Terms};
use crate::compose::length::Length;
use crate::compose::points::Point;

/// Alone on a slide, a figure may be about as small as on paper.
const LEAST_SCALE_ALONE: f64 = 0.95;

impl<'a> Plan<'a> {
    /// `sheets` with figures beside their bullets, and no slide more.
    pub fn illustrated(
        sheets: Vec<Sheet<'a>>,
        figures: &'a [Candidate<'a>],
        index: &'a Index,
        length: Length,
    ) -> Vec<Sheet<'a>> {
        let mut plan = Self {
            sheets,
            index,
            most_bullets: length.bullets,
            supply: Supply::Ranking,
        };
        plan.add_figures(figures, &[], 0);
        plan.sheets
    }

    pub(super) fn add_figures(
        &mut self,
        figures: &'a [Candidate<'a>],
        waiting: &[&'a Point],
        most: usize,
    ) {
        let mut left = self.sheets.len().div_ceil(2) + 1;
        // Beside bullets where it can be; a slide of its own only after that.
        let mut homeless = Vec::new();
        for figure in figures {
            if left > 0 && self.put_beside(figure) {
                left -= 1;
            } else if scale(&[], figure) >= LEAST_SCALE_ALONE {
                homeless.push(figure);
            }
        }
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
                    .filter(|it| !self.shows(it))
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
            let fewest = if self.is_ranking() {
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
}

pub(super) fn needs_a_slide(figure: &Candidate<'_>) -> bool {
    let two_bullets = ["An ordinary bullet runs to about this many words, and so takes up nearly two whole lines of a slide.";
        2];
    (LEAST_SCALE_ALONE..).contains(&scale(&[], figure)) && scale(&two_bullets, figure) < LEAST_SCALE
}
