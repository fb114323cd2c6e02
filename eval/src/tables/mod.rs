//! Several systems' reports, on the same papers, side by side.

mod bars;
mod values;

use std::fmt::Write;

pub use self::bars::plot;
pub use self::values::csv;
use crate::report::Spread;
use crate::{Grid, Report, Scores};

/// The thesis stars a difference that is significant at this level.
pub const SIGNIFICANCE: f64 = 0.05;

/// Overall, or one topic's InterClass or IntraClass scores.
struct Table<'a> {
    kind: &'static str,
    topic: &'static str,
    caption: String,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    system: &'a str,
    scores: Scores,
    spread: &'a Spread,
}

fn tables(reports: &[Report]) -> Vec<Table<'_>> {
    let mut tables: Vec<Table<'_>> = Vec::new();
    let against = reports.iter().find_map(|it| it.against.as_ref());
    for report in reports {
        let topics = [
            ("InterClass", &report.interclass),
            ("IntraClass", &report.intraclass),
        ];
        let topics = (topics.into_iter()).flat_map(|(kind, all)| {
            all.iter()
                .map(move |it| (kind, it.topic, it.papers, it.scores, &it.spread))
        });
        let overall = ("Overall", "", report.papers, report.overall, &report.spread);
        for (at, (kind, topic, papers, scores, spread)) in
            [overall].into_iter().chain(topics).enumerate()
        {
            if at == tables.len() {
                let unit = match kind {
                    "Overall" => report.unit.to_owned(),
                    "InterClass" => format!("deck against its talk's {topic}"),
                    _ => format!("deck's {topic}"),
                };
                let slides = match report.unit {
                    "slide" => format!("{} slides of ", spread.each.len()),
                    _ => String::new(),
                };
                let mut caption = format!(
                    "{kind} ROUGE, {} variant, stemming {}, one score a {unit}, mean over {slides}{papers} paper{}",
                    report.variant,
                    if report.stemming { "on" } else { "off" },
                    if papers == 1 { "" } else { "s" },
                );
                if let Some(system) = against {
                    let _ = write!(
                        caption,
                        ". A star: differs from {system} by a paired t-test, p < {SIGNIFICANCE}"
                    );
                }
                let rows = Vec::new();
                tables.push(Table {
                    kind,
                    topic,
                    caption,
                    rows,
                });
            }
            let system = &report.system;
            tables[at].rows.push(Row {
                system,
                scores,
                spread,
            });
        }
    }
    tables
}

/// Precision, recall and F1 of each measure in per cent, starred where `p_values` are significant.
pub fn cells(scores: Scores, p_values: Option<Scores>) -> Vec<String> {
    let mut p_values = p_values.into_iter().flat_map(Scores::values);
    let cell = |value| match p_values.next() {
        Some(p) if p < SIGNIFICANCE => percent(value) + "*",
        _ => percent(value),
    };
    scores.values().map(cell).collect()
}

pub fn percent(share: f64) -> String {
    // Five characters at most, so that the columns stay apart.
    let decimals = if share >= 0.99995 { 1 } else { 2 };
    format!("{:.decimals$}", share * 100.0)
}

pub fn p_value(p: f64) -> String {
    match p {
        ..0.001 => format!("{p:.0e}"),
        0.001.. => format!("{p:.3}"),
        _ => "-".into(),
    }
}

impl Table<'_> {
    /// With each measure's name over its three columns.
    fn to_text(&self) -> String {
        let has_stars = self.rows.iter().any(|it| it.spread.p_values.is_some());
        let padded = |cell: &str| match has_stars && !cell.ends_with('*') {
            true => format!("{cell:>6} "),
            false => format!("{cell:>0$}", 6 + usize::from(has_stars)),
        };
        let line = |cells: &[String]| -> String {
            let measures = cells
                .chunks(3)
                .map(|it| it.iter().map(|it| padded(it)).collect::<String>());
            measures.map(|it| format!("  {it}")).collect()
        };
        let names = self.rows[0].scores.measures().map(|it| it.0);
        let (over, under): (String, Vec<_>) = names
            .map(|name| {
                (
                    format!("  {name:>0$}", if has_stars { 21 } else { 18 }),
                    ["P", "R", "F1"].map(String::from),
                )
            })
            .unzip();
        let mut lines = vec![("", over), ("System", line(&under.concat()))];
        lines.extend(
            (self.rows.iter()).map(|it| (it.system, line(&cells(it.scores, it.spread.p_values)))),
        );
        let width = lines
            .iter()
            .map(|it| it.0.chars().count())
            .max()
            .unwrap_or(0);
        let mut text = format!("{}\n\n", self.caption);
        for (name, cells) in lines {
            let _ = writeln!(text, "{name:<width$}{}", cells.trim_end());
        }
        text
    }

    fn scores(&self) -> Grid {
        let names = self.rows[0].scores.measures();
        let header = names.flat_map(|(name, _)| {
            ["P", "R", "F1"].map(|it| format!("{} {it}", name.replace("OUGE", "")))
        });
        self.grid(self.caption.clone(), header, |row| {
            cells(row.scores, row.spread.p_values)
        })
    }

    /// Each F1's interval and p-value, as far as they have been worked out.
    fn certainty(&self) -> Option<Grid> {
        let has_intervals = self.rows[0].spread.interval.is_some();
        let has_tests = self.rows.iter().any(|it| it.spread.p_values.is_some());
        let kinds = [
            has_intervals.then_some("95% interval"),
            has_tests.then_some("p"),
        ];
        let names = || self.rows[0].scores.measures().map(|it| it.0);
        let header = (kinds.iter().flatten())
            .flat_map(|kind| names().map(move |name| format!("{name} {kind}")));
        let cells = |row: &Row<'_>| {
            let ends = row
                .spread
                .interval
                .into_iter()
                .flat_map(|it| it.low.measures().zip(it.high.measures()));
            let mut cells: Vec<_> = ends
                .map(|(low, high)| format!("{} to {}", percent(low.1.f1), percent(high.1.f1)))
                .collect();
            let mut tests = row.spread.p_values.into_iter().flat_map(Scores::measures);
            cells.extend(
                names()
                    .filter(|_| has_tests)
                    .map(|_| p_value(tests.next().map_or(f64::NAN, |it| it.1.f1))),
            );
            cells
        };
        let caption = format!("{} F1: how certain", self.title());
        (has_intervals || has_tests).then(|| self.grid(caption, header, cells))
    }

    fn grid(
        &self,
        caption: String,
        header: impl Iterator<Item = String>,
        cells: impl Fn(&Row<'_>) -> Vec<String>,
    ) -> Grid {
        let mut rows = vec![["System".to_owned()].into_iter().chain(header).collect()];
        rows.extend(
            self.rows
                .iter()
                .map(|row| [vec![row.system.to_owned()], cells(row)].concat()),
        );
        Grid { caption, rows }
    }

    fn title(&self) -> String {
        format!("{} {}", self.kind, self.topic)
            .trim_end()
            .to_owned()
    }
}

fn deck_grid(reports: &[Report]) -> Option<Grid> {
    let header = [
        "System",
        "Words",
        "Bullets",
        "New words",
        "New pairs",
        "New triples",
        "New numbers",
    ];
    let mut rows = vec![header.map(String::from).to_vec()];
    for report in reports {
        let stats = report.decks?;
        let mut row = vec![
            report.system.clone(),
            format!("{:.0}", stats.words),
            format!("{:.1}", stats.bullets),
        ];
        row.extend(
            stats
                .new_ngrams
                .into_iter()
                .chain([stats.new_numbers])
                .map(percent),
        );
        rows.push(row);
    }
    let caption =
        "A deck's mean length, and the per cent of its n-grams and numbers that its paper lacks"
            .into();
    Some(Grid { caption, rows })
}

/// For a terminal.
pub fn table(reports: &[Report]) -> String {
    let tables = tables(reports);
    let texts =
        (tables.iter()).flat_map(|it| [Some(it.to_text()), it.certainty().map(|it| it.to_text())]);
    let texts: Vec<_> = texts
        .chain([deck_grid(reports).map(|it| it.to_text())])
        .flatten()
        .collect();
    texts.join("\n")
}

pub fn grids(reports: &[Report]) -> Vec<Grid> {
    let tables = tables(reports);
    let grids = tables
        .iter()
        .flat_map(|it| [Some(it.scores()), it.certainty()]);
    grids.chain([deck_grid(reports)]).flatten().collect()
}
