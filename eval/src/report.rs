//! A system's mean scores over papers, and tables of several systems.

use std::fmt::Write;

use serde::{Serialize, Serializer};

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
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_name")]
    pub intraclass: Vec<TopicReport>,
}

/// One topic of each deck against the same topic of its author's.
#[derive(Clone, Debug, Serialize)]
pub struct TopicReport {
    #[serde(skip)]
    pub topic: &'static str,
    pub scores: Scores,
    pub papers: usize,
}

fn by_name<S: Serializer>(topics: &[TopicReport], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(topics.iter().map(|report| (report.topic, report)))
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
            intraclass: Vec::new(),
        }
    }

    /// `parts` holds a prediction and a reference for each paper whose talk has the topic.
    pub fn add_topic(&mut self, topic: &'static str, parts: &[(&str, &str)]) {
        let scores = Rouge::new(self.variant, self.stemming).score_all(parts);
        self.intraclass.push(TopicReport {
            topic,
            scores: Scores::mean(&scores),
            papers: parts.len(),
        });
    }
}

/// The Overall table and any IntraClass ones, for reports on the same papers and topics.
pub fn table(reports: &[Report]) -> String {
    let Some(first) = reports.first() else {
        return String::new();
    };
    let caption = |measure: &str, unit: &str, papers: usize| {
        let stemming = if first.stemming { "on" } else { "off" };
        let plural = if papers == 1 { "" } else { "s" };
        format!(
            "{measure} ROUGE, {} variant, stemming {stemming}, one score a {unit}, mean over {papers} paper{plural}",
            first.variant
        )
    };
    let overall = caption("Overall", first.unit, first.papers);
    let mut tables = vec![render(&overall, reports, |report| report.overall)];
    for (index, part) in first.intraclass.iter().enumerate() {
        let caption = caption("IntraClass", &format!("deck's {}", part.topic), part.papers);
        tables.push(render(&caption, reports, |report| {
            report.intraclass[index].scores
        }));
    }
    tables.join("\n")
}

fn render(caption: &str, reports: &[Report], scores: impl Fn(&Report) -> Scores) -> String {
    let mut rows = vec![
        (String::new(), String::new()),
        ("System".into(), String::new()),
    ];
    for (name, _) in measures(scores(&reports[0])) {
        let _ = write!(rows[0].1, "  {name:>18}");
        let _ = write!(rows[1].1, "  {:>6}{:>6}{:>6}", "P", "R", "F1");
    }
    for report in reports {
        let cells = measures(scores(report)).map(|(_, score)| {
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
    let mut text = format!("{caption}\n\n");
    for (name, cells) in rows {
        let _ = writeln!(text, "{name:<width$}{cells}");
    }
    text
}

fn measures(scores: Scores) -> impl Iterator<Item = (&'static str, Score)> {
    let always = [
        ("ROUGE-1", scores.rouge1),
        ("ROUGE-2", scores.rouge2),
        ("ROUGE-L", scores.rouge_l),
    ];
    always
        .into_iter()
        .chain(scores.rouge_lsum.map(|score| ("ROUGE-Lsum", score)))
}

fn percent(share: f64) -> String {
    // Five characters at most, so that the columns stay apart.
    let decimals = if share >= 0.99995 { 1 } else { 2 };
    format!("{:.decimals$}", share * 100.0)
}
