use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use paperdeck_extract::Pick;
use paperdeck_model::BackendKind;
use paperdeck_systems::{Choice, Options, Purpose, System};

use super::flags::{DecodingFlags, PrecisionFlag, RulesFlag, SplitFlags};
use super::overwrite::Inputs;
use crate::prediction::predict_into;

/// Write a deck's text for each paper of a split. Run again, it goes on where it was stopped
#[derive(clap::Args)]
#[command(
    after_help = "Example: paperdeck predict --model lead --data sciduet --split test -o lead.jsonl"
)]
pub struct Args {
    /// A hub name, a Hugging Face folder, a run folder, or a built-in system
    #[arg(long, short, value_name = "M")]
    model: String,
    #[command(flatten)]
    papers: SplitFlags,
    /// The file to write
    #[arg(long, short, value_name = "PREDICTIONS")]
    output: PathBuf,
    /// How headings become topics [default: as in the model's training; thesis for `lead` and untrained
    /// networks; default for systems that are not neural]
    #[arg(long)]
    rules: Option<RulesFlag>,
    #[command(flatten)]
    precision: PrecisionFlag,
    #[command(flatten)]
    decoding: DecodingFlags,
    #[command(flatten)]
    picking: PickingFlags,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "Picking sentences (defaults are the model's own; these make `default` the ranker)"
)]
struct PickingFlags {
    /// How scores become a choice
    #[arg(long)]
    pick: Option<PickFlag>,
    /// The share of a paper's sentences to keep, above 0 and at most 1
    #[arg(long, value_name = "X", value_parser = share)]
    share: Option<f64>,
    /// Keep sentences until they reach this many words instead
    #[arg(long, value_name = "N", conflicts_with = "share")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    words: Option<u32>,
    /// Pass over a sentence that repeats N words in a row of a chosen one; 0 allows any
    #[arg(long, value_name = "N")]
    blocked_ngram: Option<usize>,
    /// Keep the encoder's sentence vectors in this folder, and reuse them
    #[arg(long, value_name = "DIR")]
    vector_cache: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum PickFlag {
    /// The highest scores
    Top,
    /// What adds most to the words that the high-scoring sentences share
    Coverage,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|&it| it > 0.0 && it <= 1.0);
    share.ok_or("it must be a number above 0 and at most 1")
}

impl Args {
    pub fn run(self, backend: BackendKind) -> Result<()> {
        let dataset = self.papers.load()?;
        let entries = dataset.split(self.papers.split);
        Inputs::new(dataset.files(&self.papers.data)).ensure_spared(&self.output)?;
        let options = Options {
            runtime: self.precision.on(backend),
            purpose: Purpose::Scoring,
            rules: self.rules.map(Into::into),
            decoding: (&self.decoding).into(),
            choice: Choice {
                pick: self.picking.pick.map(|flag| match flag {
                    PickFlag::Top => Pick::Top,
                    PickFlag::Coverage => Pick::Coverage,
                }),
                share: self.picking.share,
                words: self.picking.words.map(|it| it as usize),
                blocked_ngram: self.picking.blocked_ngram,
            },
            vector_cache: self.picking.vector_cache,
        };
        predict_into(&System::open(&self.model, options)?, entries, &self.output)
    }
}
