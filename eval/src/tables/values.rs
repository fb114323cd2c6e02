//! The tables as CSV.

use super::tables;
use crate::report::Spread;
use crate::{Grid, Report};

/// One value a line, unrounded and from 0 to 1.
pub fn csv(reports: &[Report]) -> String {
    let header = [
        "system",
        "table",
        "topic",
        "measure",
        "statistic",
        "value",
        "low",
        "high",
        "p_value",
    ];
    let mut rows = vec![header.map(String::from).to_vec()];
    let mut add = |names: [&str; 5], values: [Option<f64>; 4]| {
        let values = values.map(|it| {
            it.filter(|it| !it.is_nan())
                .map_or(String::new(), |it| it.to_string())
        });
        rows.push(names.map(String::from).into_iter().chain(values).collect());
    };
    for table in tables(reports) {
        for row in &table.rows {
            let Spread {
                interval, p_values, ..
            } = row.spread;
            let columns = [
                Some(row.scores),
                interval.map(|it| it.low),
                interval.map(|it| it.high),
                *p_values,
            ];
            let names = (row.scores.measures())
                .flat_map(|it| ["precision", "recall", "f1"].map(|statistic| (it.0, statistic)));
            for (at, (measure, statistic)) in names.enumerate() {
                add(
                    [row.system, table.kind, table.topic, measure, statistic],
                    columns.map(|it| it?.values().nth(at)),
                );
            }
        }
    }
    for (system, stats) in reports
        .iter()
        .filter_map(|it| Some((&it.system, it.decks?)))
    {
        let names = [
            "words",
            "bullets",
            "new_1grams",
            "new_2grams",
            "new_3grams",
            "new_numbers",
        ];
        let values = [stats.words, stats.bullets]
            .into_iter()
            .chain(stats.new_ngrams)
            .chain([stats.new_numbers]);
        for (name, value) in names.into_iter().zip(values) {
            add(
                [system, "Decks", "", name, "mean"],
                [Some(value), None, None, None],
            );
        }
    }
    Grid {
        rows,
        ..Grid::default()
    }
    .to_csv()
}
