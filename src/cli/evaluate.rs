use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use paperdeck_data::{Entry, Prediction, Topic, read_predictions};
use paperdeck_eval::{Report, Rouge, table};

use super::flags::{RougeFlags, SplitFlags};
use super::output::{print, print_json};
use super::rouge::warn_of_blind_spots;

/// Score predicted decks against their authors' slides
#[derive(clap::Args)]
#[command(
    after_help = "Example: paperdeck evaluate led.jsonl lead.jsonl --data sciduet --split test"
)]
pub struct Args {
    /// JSON Lines of {"id", "text"}; each file is a row, named after it
    #[arg(required = true)]
    predictions: Vec<PathBuf>,
    #[command(flatten)]
    papers: SplitFlags,
    #[command(flatten)]
    rouge: RougeFlags,
    /// Also score each topic against the same topic of the talk
    #[arg(long)]
    intraclass: bool,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let dataset = self.papers.load()?;
        let entries = dataset.split(self.papers.split);
        let mut reports = Vec::new();
        for path in &self.predictions {
            let predictions = read_predictions(path, entries)?;
            let texts: Vec<_> = predictions.iter().map(|it| it.text.clone()).collect();
            let is_namesake = |other: &&PathBuf| other.file_stem() == path.file_stem();
            let name = match self.predictions.iter().filter(is_namesake).count() {
                1 => Path::new(path.file_stem().unwrap_or_default()),
                _ => path,
            };
            let mut report = report(name, &texts, entries, (&self.rouge).into());
            if self.intraclass {
                add_topics(&mut report, &predictions, entries)
                    .with_context(|| path.display().to_string())?;
            }
            reports.push(report);
        }
        if self.json {
            print_json(&reports)
        } else {
            print(&table(&reports))
        }
    }
}

/// `texts` holds a deck's text for each of `entries`.
pub fn report(name: &Path, texts: &[String], entries: &[Entry], rouge: Rouge) -> Report {
    let references: Vec<_> = entries.iter().map(|entry| entry.talk.reference()).collect();
    let decks: Vec<_> = texts
        .iter()
        .zip(&references)
        .map(|(a, b)| (&**a, &**b))
        .collect();
    warn_of_blind_spots(name, &decks, rouge);
    Report::overall(&name.to_string_lossy(), &decks, rouge)
}

fn add_topics(report: &mut Report, predictions: &[Prediction], entries: &[Entry]) -> Result<()> {
    let references: Vec<_> = entries
        .iter()
        .map(|entry| entry.talk.references())
        .collect();
    for topic in Topic::ALL {
        let mut parts = Vec::new();
        for (prediction, references) in predictions.iter().zip(&references) {
            let topics = (prediction.topics.as_ref()).with_context(|| {
                format!(
                    "paper {} has no `topics`, which --intraclass needs",
                    prediction.id
                )
            })?;
            let predicted = topics.get(&topic).map_or("", String::as_str);
            parts.extend(
                references
                    .get(&topic)
                    .map(|reference| (predicted, reference.as_str())),
            );
        }
        if !parts.is_empty() {
            report.add_topic(topic.name(), &parts);
        }
    }
    Ok(())
}
