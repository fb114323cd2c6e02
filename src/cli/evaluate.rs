use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use paperdeck_data::{Entry, read_predictions};
use paperdeck_eval::{Grid, Report, Rouge, Variant, tables};

use super::WrongCall;
use super::flags::{RougeFlags, SplitFlags};
use super::output::{print, print_json};
use super::rouge::warn_of_blind_spots;
use crate::scoring::Comparison;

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
    /// Also score the whole deck against each topic of the talk
    #[arg(long)]
    interclass: bool,
    /// Also score each topic against the same topic of the talk
    #[arg(long)]
    intraclass: bool,
    /// Add this system's row, and compare the others with it by paired t-tests
    #[arg(long, value_name = "PREDICTIONS")]
    against: Option<PathBuf>,
    /// Add 95% bootstrap intervals
    #[arg(long)]
    intervals: bool,
    /// Of the bootstrap
    #[arg(long, value_name = "N", default_value_t = 42, requires = "intervals")]
    seed: u64,
    /// Add the decks' length, and how much of them their papers lack
    #[arg(long)]
    decks: bool,
    /// What to print
    #[arg(long, default_value = "table")]
    format: Notation,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Notation {
    Table,
    Markdown,
    Latex,
    Csv,
    Json,
    Svg,
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        let rouge = Rouge::from(&self.rouge);
        ensure!(
            rouge.variant() != Variant::D2s || !(self.interclass || self.intraclass),
            WrongCall(
                "the d2s variant scores slides, not topics; drop --interclass and --intraclass"
                    .into()
            )
        );
        let dataset = self.papers.load()?;
        let entries = dataset.split(self.papers.split);
        let canonical = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let control = self.against.take().map(|path| {
            self.predictions
                .iter()
                .position(|it| canonical(it) == canonical(&path))
                .unwrap_or_else(|| {
                    self.predictions.push(path);
                    self.predictions.len() - 1
                })
        });
        let reports = self
            .predictions
            .iter()
            .map(|path| self.report(path, entries, rouge));
        let mut reports = reports.collect::<Result<Vec<_>>>()?;
        if let Some((control, other)) = control.map(|it| (it, reports[it].clone())) {
            let others = reports.iter_mut().enumerate().filter(|it| it.0 != control);
            others.for_each(|(_, report)| report.compare_with(other.clone()));
        }
        let grids = |write: fn(&Grid) -> String| {
            tables::grids(&reports)
                .iter()
                .map(write)
                .collect::<Vec<_>>()
                .join("\n")
        };
        print(&match if self.json {
            Notation::Json
        } else {
            self.format
        } {
            Notation::Table => tables::table(&reports),
            Notation::Markdown => grids(Grid::to_markdown),
            Notation::Latex => grids(Grid::to_latex),
            Notation::Csv => tables::csv(&reports),
            Notation::Svg => tables::plot(&reports),
            Notation::Json => return print_json(&reports),
        })
    }

    fn report(&self, path: &Path, entries: &[Entry], rouge: Rouge) -> Result<Report> {
        let predictions = read_predictions(path, entries)?;
        let is_namesake = |other: &&PathBuf| other.file_stem() == path.file_stem();
        let name = match self.predictions.iter().filter(is_namesake).count() {
            1 => Path::new(path.file_stem().unwrap_or_default()),
            _ => path,
        };
        let file = || path.display().to_string();
        let comparison = Comparison::new(&predictions, entries, rouge).with_context(file)?;
        warn_of_blind_spots(name, &comparison.pairs(), rouge);
        let mut report = comparison.overall(&name.to_string_lossy());
        if self.interclass {
            report.interclass = comparison.interclass()?;
        }
        if self.intraclass {
            report.intraclass = comparison.intraclass().with_context(file)?;
        }
        if self.intervals {
            report.add_intervals(self.seed);
        }
        report.decks = self.decks.then(|| comparison.deck_stats());
        Ok(report)
    }
}
