use std::path::PathBuf;

use anyhow::Result;
use paperdeck_files::ensure_vacant;
use paperdeck_readers::collect::build;

use crate::cli::flags::GrobidFlag;

/// Make a dataset from a folder of papers and their talks
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck data build pairs -o appred")]
pub struct Args {
    /// Holds papers/ID.pdf and slides/ID.pdf, or other formats that `parse` reads
    folder: PathBuf,
    /// A new folder
    #[arg(long, short, value_name = "DATASET")]
    output: PathBuf,
    /// Decides which papers are for training, validation and the test
    #[arg(long, value_name = "N", default_value_t = 42)]
    seed: u64,
    #[command(flatten)]
    grobid: GrobidFlag,
}

impl Args {
    pub fn run(self) -> Result<()> {
        ensure_vacant(&self.output)?;
        let name = self
            .output
            .file_name()
            .map_or("pairs".into(), |it| it.to_string_lossy());
        super::save::save(
            &build(&self.folder, &name, self.seed, &self.grobid.reader())?,
            &self.output,
        )
    }
}
