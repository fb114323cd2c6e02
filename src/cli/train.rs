use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use paperdeck_data::{Entry, Rules, Split, Summary, Topic};
use paperdeck_decks::{Format, Length, compose};
use paperdeck_eval::{Rouge, Variant, tables::table};
use paperdeck_model::{BackendKind, Runtime};
use paperdeck_systems::{Options, Purpose, System};
use paperdeck_train::{Corpus, Outcome, Request, TrainConfig};

use super::fresh_folder::FreshFolder;
use super::output::{print, print_json};
use super::{WrongCall, estimate, signals};
use crate::prediction::predict;
use crate::scoring::Comparison;
use crate::training::{apply_changes, read_config, read_corpus};

/// Train a system on a dataset, or one model on a PAIRS file
#[derive(clap::Args)]
#[command(
    after_help = "Example: paperdeck train thesis --data sciduet --topic conclusion --set epochs=1"
)]
pub struct Args {
    /// A TOML file, or a preset such as quick, cpu, thesis, scibertsum or d2s
    config: String,
    /// A folder from `data import`, or JSON Lines of {"source", "context"?, "target"}
    #[arg(long, value_name = "DATASET|PAIRS")]
    data: Option<String>,
    /// A new folder, or the one to resume [default: a fresh one under runs/]
    #[arg(long, short, value_name = "RUN")]
    output: Option<PathBuf>,
    /// Train only this topic's model: introduction, method, result or conclusion
    #[arg(long)]
    topic: Option<Topic>,
    /// Change a key of the config; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Go on from the run's last checkpoint; finished topics are passed over, and new ones started
    #[arg(long, requires = "output")]
    resume: bool,
    /// Print examples, tokens, truncations, and estimated time and memory, and train nothing
    #[arg(long)]
    dry_run: bool,
    /// With --dry-run, print JSON
    #[arg(long, requires = "dry_run")]
    json: bool,
}

impl Args {
    pub fn run(self, backend: BackendKind) -> Result<()> {
        let config = self.resolve_config()?;
        let corpus = read_corpus(&config, self.topic)?;
        let mut fresh = None;
        let output = match self.output {
            Some(folder) => folder,
            None if self.dry_run => FreshFolder::next(&self.config),
            None => fresh.insert(FreshFolder::claim(&self.config)?).path.clone(),
        };
        let request = Request {
            config: &config,
            corpus: &corpus,
            output: &output,
            backend,
            resume: self.resume,
        };
        match (self.dry_run, self.json) {
            (true, true) => return print_json(&request.estimate()?),
            (true, false) => return print(&estimate::table(&request.estimate()?)),
            _ => {}
        }
        // A closed stdout is no reason to leave the other topics untrained.
        let (stop, mut printed) = (signals::stop_on_signal()?, Ok(()));
        request.train(&stop, |outcome| printed = print(&summary(&outcome)))?;
        printed?;
        match &corpus {
            Corpus::Papers { dataset, .. } if config.preview && !stop.is_requested() => {
                let entries = dataset.split(Split::Validation);
                preview(
                    &output,
                    &entries[..entries.len().min(PREVIEW_PAPERS)],
                    backend,
                )
            }
            _ => Ok(()),
        }
    }

    fn resolve_config(&self) -> Result<TrainConfig> {
        let mut config = read_config(&self.config)?;
        apply_changes(&mut config, &self.set)?;
        config.data = self.data.clone().or(config.data);
        if config.data.is_none() {
            bail!(WrongCall(format!(
                "{} names no data; add --data DATASET or --data PAIRS",
                self.config
            )));
        }
        Ok(config)
    }
}

const PREVIEW_PAPERS: usize = 4;

fn summary(outcome: &Outcome) -> String {
    let validation = outcome.validation.map_or(String::new(), |(before, after)| {
        format!(
            "; validation loss {before} before, {after} at step {}",
            outcome.best_step
        )
    });
    format!(
        "{}: {} steps{validation}",
        outcome.model.display(),
        outcome.steps
    )
}

/// Prints the first paper's deck, and the run's scores on all of `entries` beside `lead`'s.
fn preview(run: &Path, entries: &[Entry], backend: BackendKind) -> Result<()> {
    if entries.is_empty() {
        log::warn!("no preview: the dataset has no validation papers");
        return Ok(());
    }
    let options = Options {
        runtime: Runtime {
            backend,
            ..Runtime::default()
        },
        purpose: Purpose::Scoring,
        ..Options::default()
    };
    // With `./`, a run that is called `lead` is not taken for the built-in system.
    let trained = System::open(&Path::new(".").join(run).to_string_lossy(), options.clone())?;
    let [trained, lead] = [trained, System::open("lead", options)?].map(|it| predict(&it, entries));
    let (trained, mut reports) = (trained?, Vec::new());
    for (name, decks) in [(&*run.to_string_lossy(), &trained), ("lead", &lead?)] {
        reports.push(
            Comparison::new(decks, entries, Rouge::new(Variant::Standard, true))?.overall(name),
        );
    }
    let topics = trained[0].topics.iter().flatten();
    let summary = Summary {
        bullets: topics
            .map(|(&topic, text)| (topic, text.lines().map(String::from).collect()))
            .collect(),
    };
    let first = compose(
        &entries[0].paper,
        &summary.into(),
        Rules::Default,
        Length::default(),
        None,
    );
    first
        .warnings
        .iter()
        .for_each(|warning| log::warn!("{warning}"));
    let slides = first.deck.to_text(Format::Markdown).unwrap_or_default();
    print(&format!("\n{slides}\n{}", table(&reports)))
}
