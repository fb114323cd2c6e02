use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Subcommand, ValueEnum};
use paperdeck_checkpoints::{Hub, Parts, Tokenizer};
use paperdeck_data::{Dataset, Stats, sciduet};
use paperdeck_files::{StagedFolder, ensure_vacant};

use super::flags::RulesFlag;
use super::output::{print, print_json};
use crate::builtin;

#[derive(Clone, Copy, ValueEnum)]
pub enum Published {
    /// SciDuet-ACL: 272 papers with their authors' slides
    Sciduet,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a dataset from a published one
    #[command(after_help = "Example: paperdeck data import sciduet -o sciduet")]
    Import {
        /// Which one
        name: Published,
        /// Read it from this folder instead of downloading it
        folder: Option<PathBuf>,
        /// A new folder
        #[arg(long, short, value_name = "DATASET")]
        output: PathBuf,
        /// Where the published folder is served
        #[arg(long, default_value = sciduet::URL, conflicts_with = "folder")]
        url: String,
    },
    /// Print a dataset's sizes and mean lengths
    #[command(after_help = "Example: paperdeck data stats sciduet")]
    Stats {
        /// A folder from `data import`
        dataset: PathBuf,
        /// Print JSON instead of a table
        #[arg(long)]
        json: bool,
        /// How headings become topics
        #[arg(long, default_value = "thesis")]
        rules: RulesFlag,
        /// The hub name or folder of the model whose tokens are counted
        #[arg(long, value_name = "M", default_value = "facebook/bart-base")]
        tokenizer: String,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Import {
                name: Published::Sciduet,
                folder,
                output,
                url,
            } => {
                ensure_vacant(&output)?;
                let dataset = match folder {
                    Some(folder) => sciduet::read(&folder)?,
                    None => download_sciduet(&url, &output)?,
                };
                dataset.save(&output)?;
                let sizes = dataset
                    .sizes()
                    .into_iter()
                    .map(|(split, size)| format!("{size} {split}"));
                print(&format!(
                    "{}: {} papers",
                    output.display(),
                    sizes.collect::<Vec<_>>().join(", ")
                ))
            }
            Self::Stats {
                dataset,
                json,
                rules,
                tokenizer,
            } => {
                let dataset = builtin::dataset(&dataset)?;
                let folder = Hub::from_environment().locate(&tokenizer, Parts::WithoutWeights)?;
                let tokenizer = Tokenizer::load(&folder)?;
                let count = |text: &str| tokenizer.ids(text).map(|ids| ids.len());
                let stats = Stats::measure(&dataset, rules.into(), count)?;
                if json {
                    print_json(&stats)
                } else {
                    print(&stats.to_string())
                }
            }
        }
    }
}

fn download_sciduet(url: &str, output: &Path) -> Result<Dataset> {
    // Never committed, so it is removed when this returns.
    let copy = StagedFolder::new(output)?;
    sciduet::download(url, copy.path()).context(
        "cannot download SciDuet; check the network, or get the folder SciDuet-ACL of the GitHub \
         repository IBM/document2slides and give its path",
    )?;
    Ok(sciduet::read(copy.path())?)
}
