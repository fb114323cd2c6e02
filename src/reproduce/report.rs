//! Each published figure beside ours, as Markdown.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use paperdeck_data::{Topic, read_predictions};
use paperdeck_eval::statistics::{deviation, mean, paired_p_values};
use paperdeck_eval::tables::{SIGNIFICANCE, cells, p_value, percent};
use paperdeck_eval::{Grid, Rouge, Score, Scores, Variant, escape};
use paperdeck_files::write_atomically;

use super::catalogue::{Kind, Table};
use super::record::Record;
use super::{Catalogue, Job, Scale, Study};
use crate::scoring::Comparison;

const NOT_RUN: &str = "not run";

/// An experiment's scores in one table or topic: for each finished seed, those of each paper.
#[derive(Clone, Default)]
struct Seeds(Vec<Vec<Scores>>);

impl Seeds {
    fn means(&self) -> Vec<Scores> {
        self.0.iter().map(|it| mean(it)).collect()
    }

    /// Each paper's mean over the seeds.
    fn by_paper(&self) -> Vec<Scores> {
        let papers = 0..self.0.first().map_or(0, Vec::len);
        papers
            .map(|at| mean(&Vec::from_iter(self.0.iter().map(|it| it[at]))))
            .collect()
    }

    fn p_values(&self, other: &Self) -> Option<Scores> {
        (!other.0.is_empty()).then(|| paired_p_values(&self.by_paper(), &other.by_paper()))
    }
}

/// By experiment, and by topic's name. A table without topics has the one name "".
type Measured<'a> = HashMap<(&'a str, &'static str), Seeds>;

/// Returns the file's path.
pub fn write_report(catalogue: &Catalogue, jobs: &[Job], study: &Study) -> Result<PathBuf> {
    let (mut finished, mut rows) = (Vec::new(), vec![Record::COLUMNS.map(String::from).to_vec()]);
    for job in jobs {
        let record = job.record(study)?;
        let cells = record.as_ref().map(Record::cells).transpose()?;
        rows.push(filled(
            [
                vec![job.name.clone()],
                cells.unwrap_or(vec![NOT_RUN.into()]),
            ]
            .concat(),
            Record::COLUMNS.len(),
        ));
        finished.extend(record.map(|_| job));
    }
    let results = study.results();
    ensure!(
        !finished.is_empty(),
        "{}: no job of these tables has finished",
        results.display()
    );
    let (dataset, split) = (study.dataset(), study.split);
    let scale = match study.scale {
        Scale::Smoke => "tiny random models, so our figures mean nothing",
        Scale::Cpu => "the presets for a CPU",
        Scale::Full => "the sources' own set-up",
    };
    let mut text = format!(
        "# Published figures and ours\n\nOurs are on the {} {split} papers of {}, with {scale} (`{}`).\n",
        dataset.split(split).len(),
        escape::markdown(&dataset.name),
        study.flags()
    );
    for table in &catalogue.tables {
        let measured = measure(table, &finished, study)?;
        let grids = match table.kind {
            Kind::Recall => vec![recall_grid(table, &measured)],
            Kind::Overall => vec![thesis_grid(table, &measured, 0, "")],
            _ => (Topic::ALL.iter().enumerate())
                .map(|(at, it)| thesis_grid(table, &measured, at, it.name()))
                .collect(),
        };
        let grids: Vec<_> = grids.iter().map(Grid::to_markdown).collect();
        text += &format!("\n## {}\n\n{}", table.caption, grids.join("\n"));
    }
    let caption = "What is behind each of our rows.".into();
    text += &format!("\n## Jobs\n\n{}", Grid { caption, rows }.to_markdown());
    let path = results.join("report.md");
    write_atomically(&path, text.as_bytes())?;
    Ok(path)
}

fn measure<'a>(table: &Table, finished: &[&'a Job], study: &Study) -> Result<Measured<'a>> {
    let (entries, mut measured) = (study.dataset().split(study.split), Measured::new());
    let variant = if table.kind == Kind::Recall {
        Variant::Standard
    } else {
        Variant::Thesis
    };
    for job in finished
        .iter()
        .filter(|job| table.rows.iter().any(|it| it.experiment == job.experiment))
    {
        let predictions = read_predictions(&job.predictions(study), entries)?;
        let comparison = Comparison::new(&predictions, entries, Rouge::new(variant, true))?;
        let mut add = |topic, each| {
            measured
                .entry((&job.experiment, topic))
                .or_default()
                .0
                .push(each)
        };
        let topics = match table.kind {
            Kind::InterClass => comparison.interclass()?,
            Kind::IntraClass => comparison.intraclass()?,
            Kind::Overall | Kind::Recall => {
                add("", comparison.overall("").spread.each);
                continue;
            }
        };
        topics
            .into_iter()
            .for_each(|it| add(it.topic, it.spread.each));
    }
    Ok(measured)
}

fn filled(mut cells: Vec<String>, columns: usize) -> Vec<String> {
    cells.resize(columns, String::new());
    cells
}

/// The control's label and scores.
fn control<'a>(table: &'a Table, measured: &Measured<'_>, topic: &'static str) -> (&'a str, Seeds) {
    let row = table.rows.iter().find(|it| it.experiment == table.against);
    let seeds = measured.get(&(&*table.against, topic)).cloned();
    (row.map_or("", |it| &it.label), seeds.unwrap_or_default())
}

fn thesis_grid(table: &Table, measured: &Measured<'_>, at: usize, topic: &'static str) -> Grid {
    let header = [
        "System",
        "Figures",
        "R-1 P",
        "R",
        "F1",
        "R-2 P",
        "R",
        "F1",
        "R-L P",
        "R",
        "F1",
        "p of R-1 F1",
    ];
    let ((name, control), mut rows) = (
        control(table, measured, topic),
        vec![header.map(String::from).to_vec()],
    );
    for row in &table.rows {
        let published = row
            .published
            .get(at)
            .map(|it| it.iter().map(|it| format!("{it:.2}")).collect());
        let ours = measured
            .get(&(&*row.experiment, topic))
            .map_or(vec![NOT_RUN.into()], |seeds| {
                let p_values = seeds.p_values(&control);
                [
                    cells(mean(&seeds.means()), p_values),
                    vec![p_value(p_values.map_or(f64::NAN, |it| it.rouge1.f1))],
                ]
                .concat()
            });
        for (whose, cells) in published
            .map(|it| ("published", it))
            .into_iter()
            .chain([("ours", ours)])
        {
            rows.push(filled(
                [vec![row.label.clone(), whose.into()], cells].concat(),
                header.len(),
            ));
        }
    }
    let place = if topic.is_empty() {
        String::new()
    } else {
        format!("Topic: {topic}. ")
    };
    let caption = format!(
        "{place}The thesis variant. A star: differs from our {name} by a paired t-test, p < {SIGNIFICANCE}."
    );
    Grid { caption, rows }
}

fn recall_grid(table: &Table, measured: &Measured<'_>) -> Grid {
    let header = [
        "System",
        "Published recall",
        "Our recall",
        "Deviation",
        "p",
        "Our F1",
        "Seeds",
    ];
    let ((name, control), mut rows) = (
        control(table, measured, ""),
        vec![header.map(String::from).to_vec()],
    );
    let three = |scores: Scores, value: fn(Score) -> f64| {
        let measures = [
            scores.rouge1,
            scores.rouge2,
            scores.rouge_lsum.unwrap_or(scores.rouge_l),
        ];
        measures.map(|it| percent(value(it))).join(" / ")
    };
    for row in &table.rows {
        let published: Vec<_> = row
            .published
            .iter()
            .flatten()
            .map(|it| format!("{it:.2}"))
            .collect();
        let ours = measured
            .get(&(&*row.experiment, ""))
            .map_or(vec![NOT_RUN.into()], |seeds| {
                let means = seeds.means();
                vec![
                    three(mean(&means), |it| it.recall),
                    if means.len() > 1 {
                        percent(deviation(&means).rouge1.recall)
                    } else {
                        "-".into()
                    },
                    p_value(
                        seeds
                            .p_values(&control)
                            .map_or(f64::NAN, |it| it.rouge1.recall),
                    ),
                    three(mean(&means), |it| it.f1),
                    means.len().to_string(),
                ]
            });
        rows.push(filled(
            [vec![row.label.clone(), published.join(" / ")], ours].concat(),
            header.len(),
        ));
    }
    let caption = format!(
        "ROUGE-1 / ROUGE-2 / ROUGE-Lsum, standard variant, as a mean over seeds. The standard deviation between seeds and p are of ROUGE-1 recall; p is from a paired t-test against our {name}."
    );
    Grid { caption, rows }
}
