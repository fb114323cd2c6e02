//! Puts the planned slides and their bullets in order.

use super::sheets::{Plan, Sheet, fits};
use crate::compose::points::Point;

impl Plan<'_> {
    pub(super) fn sort(&mut self) {
        let start = |sheet: &Sheet<'_>| sheet.points.iter().map(|it| it.sentence).min();
        self.sheets
            .sort_by_key(|it| (it.topic, it.unit, it.points.is_empty(), start(it)));
    }

    /// One bullet with no figure joins a neighbour of its topic.
    pub(super) fn join_lone_bullets(&mut self) {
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
    pub(super) fn even_out(&mut self) {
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
