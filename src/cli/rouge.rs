use std::path::{Path, PathBuf};

use anyhow::Result;
use paperdeck_eval::{Blind, Rouge};
use paperdeck_files::read_json_lines;
use serde::Deserialize;

use super::flags::RougeFlags;
use super::output::print_json_line;

/// Score pairs of texts: one line of precision, recall and F1 a pair
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck rouge texts.jsonl --variant thesis")]
pub struct Args {
    /// JSON Lines of {"prediction", "reference"}
    file: PathBuf,
    #[command(flatten)]
    rouge: RougeFlags,
}

#[derive(Deserialize)]
struct Texts {
    prediction: String,
    reference: String,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let lines = read_json_lines::<Texts>(&self.file, r#"{"prediction", "reference"}"#)?;
        let pairs: Vec<_> = (lines.iter())
            .map(|line| (&*line.record.prediction, &*line.record.reference))
            .collect();
        let rouge = Rouge::from(&self.rouge);
        let (variant, stemming) = (rouge.variant(), if rouge.stems() { "on" } else { "off" });
        log::info!(
            "ROUGE, {variant} variant, stemming {stemming}, one score a pair, {} pairs",
            pairs.len()
        );
        warn_of_blind_spots(&self.file, &pairs, rouge);
        rouge.score_all(&pairs).iter().try_for_each(print_json_line)
    }
}

/// `pairs` holds predictions with their references.
pub fn warn_of_blind_spots(file: &Path, pairs: &[(&str, &str)], rouge: Rouge) {
    let (predictions, references): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    for (side, texts) in [("predictions", predictions), ("references", references)] {
        for (spot, consequence) in [
            (
                Blind::Empty,
                "are empty; they score 0 and count in any mean",
            ),
            (
                Blind::ForeignScript,
                "are mostly outside a-z, and the standard variant drops such tokens; try --variant thesis",
            ),
        ] {
            let count = texts
                .iter()
                .filter(|text| rouge.blind_spot(text) == Some(spot))
                .count();
            if count > 0 {
                log::warn!(
                    "{}: {count} of {} {side} {consequence}",
                    file.display(),
                    texts.len()
                );
            }
        }
    }
}
