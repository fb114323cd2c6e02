use anyhow::Result;
use paperdeck_data::read_pairs;
use paperdeck_files::progress;
use paperdeck_model::BackendKind;
use paperdeck_systems::encode_sources;
use serde_json::json;

use super::flags::{DecodingFlags, PairsFlags};
use super::output::print_json_line;

/// Summarise each pair's source: one line {"text", "ids"} a pair
#[derive(clap::Args)]
#[command(
    after_help = "Example: paperdeck generate --model facebook/bart-large-cnn pairs.jsonl --beams 4"
)]
pub struct Args {
    #[command(flatten)]
    input: PairsFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Args {
    pub fn run(self, backend: BackendKind) -> Result<()> {
        let pairs = read_pairs(&self.input.pairs, false)?;
        let (model, limit) = self.input.load(backend)?;
        let (description, label) = (&model.description, self.input.pairs.display().to_string());
        let settings = (description.generation).settings(
            (&self.decoding).into(),
            "the command line",
            &description.config,
        )?;
        let sources = encode_sources(&pairs, description, limit, &label)?;
        let (bar, mut blank) = (progress::counter("generating", sources.len()), 0);
        model.generate(&sources, &settings, |_, output| {
            bar.inc(1);
            blank += usize::from(output.text.trim().is_empty());
            print_json_line(&json!({"text": output.text, "ids": output.ids}))
        })?;
        if blank > 0 {
            log::warn!(
                "{label}: the model wrote only special tokens for {blank} of {} pairs",
                pairs.len()
            );
        }
        Ok(())
    }
}
