use anyhow::{Result, ensure};
use paperdeck_data::read_pairs;
use paperdeck_files::progress;
use paperdeck_model::BackendKind;
use paperdeck_systems::{Limits, encode_examples};
use serde_json::json;

use super::flags::PairsFlags;
use super::output::print_json_line;

/// Print the mean cross-entropy of each pair's target: one line {"loss", "tokens"} a pair
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck loss --model facebook/bart-base pairs.jsonl")]
pub struct Args {
    #[command(flatten)]
    input: PairsFlags,
}

impl Args {
    pub fn run(self, backend: BackendKind) -> Result<()> {
        let pairs = read_pairs(&self.input.pairs, true)?;
        let (model, source) = self.input.load(backend)?;
        let limits = Limits {
            source,
            target: usize::MAX,
        };
        let label = self.input.pairs.display().to_string();
        let (examples, _) = encode_examples(&pairs, &model.description, limits, &label)?;
        for example in progress::counter("scoring", examples.len()).wrap_iter(examples.chunks(1)) {
            let scored = model.engine.score(example)[0];
            let folder = model.folder.display();
            ensure!(
                scored.total.is_finite(),
                "{folder}: the loss is not a number; the weights are damaged"
            );
            print_json_line(&json!({"loss": scored.mean(), "tokens": scored.tokens}))?;
        }
        Ok(())
    }
}
