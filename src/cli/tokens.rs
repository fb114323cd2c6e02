use std::path::PathBuf;

use anyhow::Result;
use paperdeck_checkpoints::{Hub, Parts, Tokenizer};
use paperdeck_data::read_pairs;
use paperdeck_systems::find_models;
use serde_json::json;

use super::output::print_json_line;

/// Print the token ids of each source, without special tokens
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck tokens --model google-t5/t5-small pairs.jsonl")]
pub struct Args {
    /// JSON Lines of {"source"}
    pairs: PathBuf,
    /// A hub name, a Hugging Face folder or a run folder
    #[arg(long, short, value_name = "M")]
    model: String,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let pairs = read_pairs(&self.pairs, false)?;
        let folder = Hub::from_environment().locate(&self.model, Parts::WithoutWeights)?;
        // A run's models share a tokeniser, but for D2S, whose last is the generator's.
        let model = find_models(&folder).ok().and_then(|it| it.parts().pop());
        let tokenizer = Tokenizer::of_model(&model.map_or(folder, |it| it.1))?;
        pairs
            .iter()
            .try_for_each(|it| print_json_line(&json!({"ids": tokenizer.ids(&it.source)?})))
    }
}
