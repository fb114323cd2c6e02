//! A Hugging Face model folder without its weights.

use std::path::Path;

use paperdeck_files::{FileError, read_json, write_json};
use paperdeck_model::{Config, Weights};
use serde_json::{Map, Value};

use crate::adapter::{base_of, is_adapter_folder};
use crate::config::{self, Fields};
use crate::folder::{CONFIG, GENERATION_CONFIG, is_model_folder};
use crate::generation::{self, GenerationConfig};
use crate::tokenizer::{TOKENIZER_FILES, Tokenizer};
use crate::{Parts, StoredAdapter, tensors};

/// Everything in a model folder but the weights.
#[derive(Clone)]
pub struct Description {
    pub config: Config,
    pub generation: GenerationConfig,
    pub tokenizer: Tokenizer,
    /// The rest of `config.json`, kept for `transformers`.
    pub(crate) fields: Map<String, Value>,
}

impl Description {
    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let (config, fields) = read_config(folder)?;
        let tokenizer = load_tokenizer(folder, &config)?;
        Self::new(folder, config, fields, tokenizer)
    }

    pub(crate) fn new(
        folder: &Path,
        config: Config,
        mut fields: Map<String, Value>,
        tokenizer: Tokenizer,
    ) -> Result<Self, FileError> {
        // As in `transformers`, `generation_config.json` replaces `config.json` whole.
        let mut path = folder.join(GENERATION_CONFIG);
        let settings = if path.exists() {
            read_json(&path, "a generation config")?
        } else {
            path = folder.join(CONFIG);
            fields.clone()
        };
        let generation = GenerationConfig::parse(Fields(&settings), &config)
            .map_err(|problem| FileError::new(&path, problem))?;
        // `transformers` refuses to save a model whose `config.json` has any of these.
        let unsupported = generation::UNSUPPORTED.map(|(key, _)| key);
        for key in generation::KEYS.iter().chain(&unsupported) {
            fields.shift_remove(*key);
        }
        Ok(Self {
            config,
            generation,
            tokenizer,
            fields,
        })
    }

    /// The longest input that it was made for. T5 takes more, and reads it badly.
    pub fn usual_input(&self) -> usize {
        let stated = self.fields.get("n_positions").and_then(Value::as_u64);
        match self.config.t5() {
            Some(_) => stated.unwrap_or(512) as usize,
            None => self.config.encoder.positions,
        }
    }

    /// The kinds of dropout that the config asks for and that training here does not apply.
    pub fn unsupported_dropouts(&self) -> Vec<&'static str> {
        let is_set = |key: &&str| self.fields.get(*key).and_then(Value::as_f64) > Some(0.0);
        let keys = ["encoder_layerdrop", "decoder_layerdrop"];
        keys.into_iter().filter(is_set).collect()
    }

    /// Writes a folder that `transformers` loads.
    pub fn save(&self, weights: &Weights, folder: &Path) -> Result<(), FileError> {
        self.save_alone(folder)?;
        tensors::save(folder, &self.config, weights)
    }

    /// Writes a folder that PEFT loads.
    pub fn save_adapter(&self, adapter: &StoredAdapter, folder: &Path) -> Result<(), FileError> {
        self.save_alone(folder)?;
        adapter.save(folder, &self.config)
    }

    fn save_alone(&self, folder: &Path) -> Result<(), FileError> {
        let mut fields = self.fields.clone();
        config::describe(&self.config, &mut fields);
        write_json(&folder.join(CONFIG), &fields)?;
        write_json(
            &folder.join(GENERATION_CONFIG),
            &self.generation.to_json(&self.config),
        )?;
        self.tokenizer.save(folder, self.usual_input())
    }
}

/// An adapter that has no tokeniser takes its base model's.
pub fn load_tokenizer(folder: &Path, config: &Config) -> Result<Tokenizer, FileError> {
    let lacks_one = !TOKENIZER_FILES.iter().any(|it| folder.join(it).exists());
    let owner = match lacks_one && is_adapter_folder(folder) {
        true => base_of(folder)?.locate(folder, Parts::WithoutWeights)?,
        false => folder.to_owned(),
    };
    Tokenizer::load(&owner, Some(config.family))
}

pub fn read_config(folder: &Path) -> Result<(Config, Map<String, Value>), FileError> {
    read_config_by(folder, config::parse)
}

pub(crate) fn read_config_by<T>(
    folder: &Path,
    parse: fn(Fields<'_>) -> Result<T, String>,
) -> Result<(T, Map<String, Value>), FileError> {
    if !is_model_folder(folder) {
        return Err(FileError::new(
            folder,
            "is not a model folder: it has no config.json",
        ));
    }
    let path = folder.join(CONFIG);
    let fields = read_json(&path, "a model's config")?;
    let config = parse(Fields(&fields)).map_err(|problem| FileError::new(&path, problem))?;
    Ok((config, fields))
}

impl Tokenizer {
    /// The tokeniser alone, of a model of any kind.
    pub fn of_model(folder: &Path) -> Result<Self, FileError> {
        Description::load(folder).map_or_else(|_| Self::load(folder, None), |it| Ok(it.tokenizer))
    }
}
