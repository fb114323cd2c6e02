//! A Hugging Face model folder, in memory.

use std::path::Path;

use paperdeck_files::FileError;
use paperdeck_model::{Config, Weights};

use crate::adapter::{Base, checksum_of, is_adapter_folder};
use crate::convert::{Conversion, ConversionError, led_weights};
use crate::description::{Description, load_tokenizer, read_config};
use crate::{Parts, StoredAdapter, tensors};

pub struct Checkpoint {
    pub description: Description,
    pub weights: Weights,
}

impl Checkpoint {
    /// An adapter's folder gives its base model with the adapter merged in.
    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let (config, fields) = read_config(folder)?;
        let (tokenizer, weights) = rayon::join(
            || load_tokenizer(folder, &config),
            || match StoredAdapter::load(folder, &config)? {
                Some(it) => Ok(it
                    .adapter
                    .merged_into(it.base.load(folder, &config)?, &config)),
                None => tensors::load(folder, &config),
            },
        );
        let weights = weights?;
        let description = Description::new(folder, config, fields, tokenizer?)?;
        Ok(Self {
            description,
            weights,
        })
    }

    pub fn into_led(self, conversion: Conversion) -> Result<Self, ConversionError> {
        let offset = self.description.config.position_offset;
        Ok(Self {
            description: self.description.into_led(conversion)?,
            weights: led_weights(self.weights, offset, conversion),
        })
    }
}

impl Base {
    /// Its weights, for the adapter in `folder`, whose network is `config`.
    pub fn load(&self, folder: &Path, config: &Config) -> Result<Weights, FileError> {
        let refuse = |problem: &str| self.refusal(folder, problem);
        let found = self.locate(folder, Parts::All)?;
        if is_adapter_folder(&found) {
            return Err(refuse("is an adapter itself"));
        }
        let mut base = Checkpoint::load(&found)?;
        if base.description.is_bart() && config.is_led() {
            base = (base.into_led(Conversion::default()))
                .map_err(|cause| refuse(&format!("is no LED: {cause}")))?;
        }
        let fits = base.description.config.shapes() == config.shapes();
        if !fits || checksum_of(&base.weights) != self.checksum {
            return Err(refuse("has other weights now"));
        }
        Ok(base.weights)
    }
}
