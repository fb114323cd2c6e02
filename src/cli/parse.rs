use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use paperdeck_data::{Kind, read_document};

use super::flags::RulesFlag;
use super::output::print_json;

#[derive(Clone, Copy, ValueEnum)]
enum KindFlag {
    Paper,
    Slides,
}

/// Print a paper or a talk as JSON, with each section's topic
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck parse examples/papers/compost.json")]
pub struct Args {
    /// A document in the thesis's JSON or in SciDuet's
    file: PathBuf,
    /// What the file holds [default: what its format says, else a paper]
    #[arg(long = "as")]
    kind: Option<KindFlag>,
    /// How headings become topics
    #[arg(long, default_value = "default")]
    rules: RulesFlag,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (mut document, found) = read_document(&self.file)?;
        let asked = self.kind.map(|kind| match kind {
            KindFlag::Paper => Kind::Paper,
            KindFlag::Slides => Kind::Talk,
        });
        if asked
            .zip(found)
            .is_some_and(|(asked, found)| asked != found)
        {
            bail!(
                "{}: its format does not agree with --as; drop the flag",
                self.file.display()
            );
        }
        document.classify(self.rules.into(), asked.or(found).unwrap_or(Kind::Paper));
        print_json(&document)
    }
}
