use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use paperdeck_data::Deck;
use paperdeck_files::{StagedFile, names_a_folder, write_atomically};
use paperdeck_model::BackendKind;

use super::WrongCall;
use super::flags::{DecodingFlags, PrecisionFlag, RulesFlag};
use super::output::print;
use crate::summariser::{Options, Purpose, System, ensure_bullets, read_paper};

/// Make a deck from a paper
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck slides examples/papers/compost.json -o talk.md")]
pub struct Args {
    /// Papers, in the thesis's JSON or in SciDuet's
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A hub name, a Hugging Face folder, a run folder, or `lead`
    #[arg(long, short, value_name = "M", default_value = "default")]
    model: String,
    /// A Markdown file, or a folder for several papers [default: standard output]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// How headings become topics
    #[arg(long, default_value = "default")]
    rules: RulesFlag,
    #[command(flatten)]
    precision: PrecisionFlag,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Args {
    pub fn run(self, backend: BackendKind) -> Result<()> {
        let targets = self.targets()?;
        let (mut jobs, mut failures) = (Vec::new(), Vec::new());
        for (input, target) in self.inputs.iter().zip(targets) {
            match read_paper(input) {
                Ok(paper) => jobs.push((paper, input, target)),
                Err(error) => failures.push(error),
            }
        }
        if !jobs.is_empty() {
            // An output that cannot be written is found out now, not after the work.
            for target in jobs.iter().flat_map(|job| &job.2) {
                StagedFile::new(target)?;
            }
            let options = Options {
                runtime: self.precision.on(backend),
                purpose: Purpose::Presenting,
                rules: Some(self.rules.into()),
                decoding: (&self.decoding).into(),
            };
            let papers: Vec<_> = jobs.iter().map(|job| &job.0).collect();
            let decks = System::open(&self.model, options)?.decks(&papers)?;
            let mut printed = Vec::new();
            for (deck, (_, input, target)) in decks.iter().zip(&jobs) {
                let written = deliver(deck, target.as_deref(), &mut printed);
                failures.extend(written.with_context(|| input.display().to_string()).err());
            }
            if !printed.is_empty() {
                print(&printed.join("\n---\n\n"))?;
            }
        }
        if self.inputs.len() == 1 || failures.is_empty() {
            return failures.pop().map_or(Ok(()), Err);
        }
        failures.iter().for_each(|error| log::error!("{error:#}"));
        bail!(
            "{} of {} papers got no deck",
            failures.len(),
            self.inputs.len()
        )
    }

    /// Each input's file; none for standard output.
    fn targets(&self) -> Result<Vec<Option<PathBuf>>> {
        let Some(output) = &self.output else {
            return Ok(vec![None; self.inputs.len()]);
        };
        let extension = output
            .extension()
            .map(|it| it.to_string_lossy().to_lowercase());
        let is_markdown = matches!(extension.as_deref(), Some("md" | "markdown"));
        let wrong = |problem: &str| WrongCall(format!("{}: {problem}", output.display()));
        let targets: Vec<_> = match self.inputs.len() {
            count if names_a_folder(output) || count > 1 && extension.is_none() => {
                (self.inputs.iter())
                    .map(|input| {
                        output
                            .join(input.file_name().unwrap_or_default())
                            .with_extension("md")
                    })
                    .collect()
            }
            1 if is_markdown => vec![output.clone()],
            1 => bail!(wrong("unknown deck format; the supported extension is .md")),
            _ => bail!(wrong("several papers need a folder as their output")),
        };
        let inputs: HashSet<_> = self.inputs.iter().flat_map(fs::canonicalize).collect();
        let mut seen = HashSet::new();
        for target in &targets {
            let (name, is_input) = (
                target.display(),
                fs::canonicalize(target).is_ok_and(|it| inputs.contains(&it)),
            );
            ensure!(
                !is_input,
                "{name}: is an input, and will not be overwritten"
            );
            ensure!(
                seen.insert(target),
                "{name}: two papers would get this name; rename one"
            );
        }
        Ok(targets.into_iter().map(Some).collect())
    }
}

fn deliver(deck: &Deck, target: Option<&Path>, printed: &mut Vec<String>) -> Result<()> {
    ensure_bullets(deck)?;
    match target {
        Some(target) => write_atomically(target, deck.to_markdown().as_bytes())?,
        None => printed.push(deck.to_markdown()),
    }
    Ok(())
}
