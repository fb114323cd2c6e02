use std::path::PathBuf;

use anyhow::{Context, Result};
use paperdeck_checkpoints::{Checkpoint, Conversion};
use paperdeck_files::{StagedFolder, ensure_vacant};
use paperdeck_systems::locate_one;

use super::output::print;

/// Make an LED from a BART, as a Hugging Face folder
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck convert facebook/bart-base -o led-base")]
pub struct Args {
    /// A BART's hub name or folder
    #[arg(value_name = "M")]
    model: String,
    /// A new folder
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// The tokens that each token sees, on both sides together
    #[arg(long, value_name = "N", default_value_t = Conversion::default().window)]
    attention_window: usize,
    /// How many times BART's positions are repeated for the encoder
    #[arg(long, value_name = "N", default_value_t = Conversion::default().position_copies)]
    position_copies: usize,
}

impl Args {
    pub fn run(self) -> Result<()> {
        ensure_vacant(&self.output)?;
        let conversion = Conversion {
            window: self.attention_window,
            position_copies: self.position_copies,
        };
        let led = (Checkpoint::load(&locate_one(&self.model, None)?)?.into_led(conversion))
            .with_context(|| format!("cannot make an LED of {}", self.model))?;
        let folder = StagedFolder::new(&self.output)?;
        led.description.save(&led.weights, folder.path())?;
        folder.commit()?;
        let config = &led.description.config;
        print(&format!(
            "{}: an LED with {} parameters, for inputs of up to {} tokens",
            self.output.display(),
            config.parameter_count(),
            config.encoder.positions
        ))
    }
}
