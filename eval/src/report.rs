//! A system's mean scores over papers, and a table of several systems.

use std::fmt::Write;

use serde::Serialize;

use crate::{Rouge, Score, Scores, Variant};

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub system: String,
    /// Each whole deck against its author's, as a mean over papers.
    pub overall: Scores,
    pub variant: Variant,
    pub stemming: bool,
    pub unit: &'static str,
    pub papers: usize,
}

impl Report {
    /// `decks` holds a prediction and a reference for each paper.
    pub fn overall(system: &str, decks: &[(&str, &str)], rouge: Rouge) -> Self {
        Self {
            system: system.to_owned(),
            overall: Scores::mean(&rouge.score_all(decks)),
            variant: rouge.variant(),
            stemming: rouge.stems(),
            unit: "deck",
            papers: decks.len(),
        }
    }
}

/// Reports on the same papers with the same settings, a row each.
pub fn table(reports: &[Report]) -> String {
    let Some(first) = reports.first() else {
        return String::new();
    };
    let measures = |scores: &Scores| -> Vec<(&str, Score)> {
        let always = [
            ("ROUGE-1", scores.rouge1),
            ("ROUGE-2", scores.rouge2),
            ("ROUGE-L", scores.rouge_l),
        ];
        let by_line = scores.rouge_lsum.map(|score| ("ROUGE-Lsum", score));
        always.into_iter().chain(by_line).collect()
    };
    let mut rows = vec![
        (String::new(), String::new()),
        ("System".into(), String::new()),
    ];
    for (name, _) in measures(&first.overall) {
        let _ = write!(rows[0].1, "  {name:>18}");
        let _ = write!(rows[1].1, "  {:>6}{:>6}{:>6}", "P", "R", "F1");
    }
    for report in reports {
        let cells = measures(&report.overall).into_iter().map(|(_, score)| {
            let [precision, recall, f1] = [score.precision, score.recall, score.f1].map(percent);
            format!("  {precision:>6}{recall:>6}{f1:>6}")
        });
        rows.push((report.system.clone(), cells.collect()));
    }
    let width = rows
        .iter()
        .map(|row| row.0.chars().count())
        .max()
        .unwrap_or(0);
    let mut text = format!(
        "Overall ROUGE, {} variant, stemming {}, one score a {}, mean over {} paper{}\n\n",
        first.variant,
        if first.stemming { "on" } else { "off" },
        first.unit,
        first.papers,
        if first.papers == 1 { "" } else { "s" },
    );
    for (name, cells) in rows {
        let _ = writeln!(text, "{name:<width$}{cells}");
    }
    text
}

fn percent(share: f64) -> String {
    // Five characters at most, so that the columns stay apart.
    let decimals = if share >= 0.99995 { 1 } else { 2 };
    format!("{:.decimals$}", share * 100.0)
}
