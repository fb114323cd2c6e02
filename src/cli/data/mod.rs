//! The `data` commands.

mod build;
mod crawl;
mod import;
mod stats;

use std::path::Path;

use anyhow::Result;
use paperdeck_data::Dataset;

use super::output::print;

#[derive(clap::Subcommand)]
pub enum Command {
    Import(import::Args),
    Crawl(crawl::Args),
    Build(build::Args),
    Stats(stats::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Import(args) => args.run(),
            Self::Crawl(args) => args.run(),
            Self::Build(args) => args.run(),
            Self::Stats(args) => args.run(),
        }
    }
}

fn save(dataset: &Dataset, output: &Path) -> Result<()> {
    dataset.save(output)?;
    let sizes: Vec<_> = dataset
        .sizes()
        .into_iter()
        .map(|(split, size)| format!("{size} {split}"))
        .collect();
    print(&format!(
        "{}: {} papers",
        output.display(),
        sizes.join(", ")
    ))
}
