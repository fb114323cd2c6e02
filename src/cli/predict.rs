use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use paperdeck_data::{Entry, Prediction, Summary, Topic};
use paperdeck_files::{FileError, Journal, StagedFile, write_json_lines};
use paperdeck_model::BackendKind;
use serde::{Deserialize, Serialize};

use super::flags::{DecodingFlags, PrecisionFlag, RulesFlag, SplitFlags};
use crate::summariser::{Options, Purpose, System};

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
    /// How headings become topics [default: as in the model's training; thesis for `lead` and untrained models]
    #[arg(long)]
    rules: Option<RulesFlag>,
    #[command(flatten)]
    precision: PrecisionFlag,
    #[command(flatten)]
    decoding: DecodingFlags,
}

/// One topic of one paper, in the journal that is kept beside the output until that is whole.
#[derive(Serialize, Deserialize)]
struct Finished {
    /// Of the model, options and papers: the work of a different call is not reused.
    fingerprint: u64,
    paper: usize,
    topic: Topic,
    bullets: Vec<String>,
}

impl Args {
    pub fn run(self, backend: BackendKind) -> Result<()> {
        let dataset = self.papers.load()?;
        let entries = dataset.split(self.papers.split);
        let target = fs::canonicalize(&self.output).ok();
        let is_input = |file: PathBuf| fs::canonicalize(file).is_ok_and(|it| Some(it) == target);
        ensure!(
            !dataset.files(&self.papers.data).any(is_input),
            "{}: is part of the dataset; choose another name",
            self.output.display()
        );
        let options = Options {
            runtime: self.precision.on(backend),
            purpose: Purpose::Scoring,
            rules: self.rules.map(Into::into),
            decoding: (&self.decoding).into(),
        };
        let system = System::open(&self.model, options)?;
        // An output that cannot be written is found out now, not after the work.
        drop(StagedFile::new(&self.output)?);

        let fingerprint = fingerprint(&system, entries)?;
        let journal_path = self.output.with_added_extension("partial");
        let mut parts = read_journal(&journal_path, fingerprint);
        parts.retain(|part| part.paper < entries.len());
        let done: HashSet<_> = parts.iter().map(|part| (part.paper, part.topic)).collect();
        if !done.is_empty() {
            log::info!(
                "resuming after {} finished parts in {}",
                done.len(),
                journal_path.display()
            );
        }
        let mut journal = None;
        let papers: Vec<_> = entries.iter().map(|entry| &entry.paper).collect();
        system.write(
            &papers,
            |part| done.contains(&part),
            |(paper, topic), bullets| {
                let journal = match &mut journal {
                    Some(journal) => journal,
                    None => {
                        // Written anew, without any line that was cut off or is stale.
                        write_json_lines(&journal_path, &parts)?;
                        journal.insert(Journal::append_to(&journal_path)?)
                    }
                };
                let part = Finished {
                    fingerprint,
                    paper,
                    topic,
                    bullets,
                };
                journal.push(&part)?;
                parts.push(part);
                Ok(())
            },
        )?;

        let blank = || vec![Summary::default(); entries.len()];
        let mut decks = system.picks(entries).unwrap_or_else(blank);
        for part in parts {
            decks[part.paper].bullets.insert(part.topic, part.bullets);
        }
        let predictions = entries
            .iter()
            .zip(&decks)
            .map(|(it, deck)| Prediction::new(&it.id, deck));
        write_json_lines(&self.output, predictions)?;
        if journal_path.exists() {
            fs::remove_file(&journal_path).map_err(|it| FileError::writing(&journal_path, it))?;
        }
        log::info!("{}: {} decks", self.output.display(), decks.len());
        Ok(())
    }
}

fn fingerprint(system: &System, entries: &[Entry]) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    format!("{system:?}{entries:?}").hash(&mut hasher);
    for folder in system.folders() {
        let stamps = fs::read_dir(folder).and_then(|files| {
            let stamp = |path: PathBuf| Ok((fs::metadata(&path)?.modified()?, path));
            files
                .map(|file| stamp(file?.path()))
                .collect::<std::io::Result<Vec<_>>>()
        });
        let mut stamps = stamps.map_err(|cause| FileError::reading(folder, &cause))?;
        // Predictions may be kept in the model's own folder.
        stamps.retain(|(_, path)| {
            path.extension()
                .is_none_or(|it| it != "jsonl" && it != "partial")
        });
        stamps.sort();
        stamps.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

fn read_journal(path: &Path, fingerprint: u64) -> Vec<Finished> {
    let bytes = fs::read(path).unwrap_or_default();
    let lines = bytes.split(|&byte| byte == b'\n');
    let parts = lines.filter_map(|line| serde_json::from_slice::<Finished>(line).ok());
    let (ours, others): (Vec<_>, Vec<_>) = parts.partition(|part| part.fingerprint == fingerprint);
    if !others.is_empty() {
        log::warn!(
            "{}: is from another model, split or setting; starting afresh",
            path.display()
        );
    }
    ours
}
