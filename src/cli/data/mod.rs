//! The `data` commands.

mod build;
mod crawl;
mod import;
mod save;
mod stats;

use anyhow::Result;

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
