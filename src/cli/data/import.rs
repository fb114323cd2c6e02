use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use paperdeck_data::{Dataset, sciduet};
use paperdeck_files::{StagedFolder, ensure_vacant};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Published {
    /// SciDuet-ACL: 272 papers with their authors' slides
    Sciduet,
}

/// Make a dataset from a published one
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck data import sciduet -o sciduet")]
pub struct Args {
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
}

impl Args {
    pub fn run(self) -> Result<()> {
        ensure_vacant(&self.output)?;
        let dataset = match (self.name, self.folder) {
            (Published::Sciduet, Some(folder)) => sciduet::read(&folder)?,
            (Published::Sciduet, None) => download_sciduet(&self.url, &self.output)?,
        };
        super::save::save(&dataset, &self.output)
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
