use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use paperdeck_data::Kind;
use paperdeck_readers::Source;

use super::flags::{GrobidFlag, RulesFlag};
use super::output::print_json;

#[derive(Clone, Copy, ValueEnum)]
enum KindFlag {
    Paper,
    Slides,
}

/// Print a paper or a talk as JSON, with each section's topic
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck parse examples/paper.pdf")]
pub struct Args {
    /// A PDF, GROBID's TEI, a PPTX, Markdown, text or JSON; or an address, an arXiv id or an ACL Anthology id
    file: PathBuf,
    /// What the file holds [default: what its format or the shape of its pages says, else a paper]
    #[arg(long = "as")]
    kind: Option<KindFlag>,
    /// How headings become topics
    #[arg(long, default_value = "default")]
    rules: RulesFlag,
    #[command(flatten)]
    grobid: GrobidFlag,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let asked = self.kind.map(|kind| match kind {
            KindFlag::Paper => Kind::Paper,
            KindFlag::Slides => Kind::Talk,
        });
        let mut loaded = self
            .grobid
            .reader()
            .read(&Source::locate(&self.file), asked)?;
        loaded.document.classify(self.rules.into(), loaded.kind);
        print_json(&loaded.document)
    }
}
