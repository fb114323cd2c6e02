//! The tables as bar plots.

use super::tables;
use crate::plot::{Bar, bar_plots};
use crate::{Report, Scores};

/// Each table's F1 as a row of panels, with any intervals as whiskers.
pub fn plot(reports: &[Report]) -> String {
    let tables = tables(reports);
    let panels = tables.iter().map(|table| {
        let measures = table.rows[0]
            .scores
            .measures()
            .enumerate()
            .map(|(at, (name, _))| {
                let f1 =
                    |scores: Scores| scores.measures().nth(at).map_or(0.0, |it| 100.0 * it.1.f1);
                let bars = table.rows.iter().map(|row| Bar {
                    name: row.system,
                    value: f1(row.scores),
                    range: row.spread.interval.map(|it| [f1(it.low), f1(it.high)]),
                });
                (format!("{}: {name} F1", table.title()), bars.collect())
            });
        measures.collect()
    });
    bar_plots(&panels.collect::<Vec<_>>())
}
