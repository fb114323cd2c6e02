//! A BERT's folder.

use std::path::Path;

use paperdeck_files::{FileError, write_json};
use paperdeck_model::{BertConfig, StackConfig, Weights};
use serde_json::{Map, Value, json};

use crate::config::{Fields, LARGEST_SIZE, MOST_LAYERS};
use crate::description::read_config_by;
use crate::folder::CONFIG;
use crate::{Encoded, TextError, Tokenizer, tensors};

/// Everything in the folder but the weights.
#[derive(Clone)]
pub struct BertDescription {
    pub config: BertConfig,
    tokenizer: Tokenizer,
    /// `[CLS]` and `[SEP]`.
    frame: [u32; 2],
    /// All of `config.json`, kept for `transformers`.
    fields: Map<String, Value>,
}

impl BertDescription {
    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let (config, fields) = read_config_by(folder, parse)?;
        let tokenizer = Tokenizer::load(folder, None)?;
        let id = |token| {
            let id = tokenizer
                .id_of(token)
                .filter(|&id| (id as usize) < config.vocabulary);
            id.ok_or_else(|| FileError::new(folder, format!("has a tokeniser without {token}")))
        };
        Ok(Self {
            frame: [id("[CLS]")?, id("[SEP]")?],
            config,
            tokenizer,
            fields,
        })
    }

    pub fn weights(&self, folder: &Path) -> Result<Weights, FileError> {
        tensors::load(folder, &self.config)
    }

    /// `[CLS] text [SEP]`, cut to `limit` tokens and to the encoder's positions.
    pub fn encode(&self, text: &str, limit: usize) -> Result<Encoded, TextError> {
        let ids = self.tokenizer.ids_within(text, self.config.vocabulary)?;
        let limit = limit.min(self.config.stack.positions);
        let room = limit.checked_sub(2).ok_or(TextError::NoRoom(limit))?;
        let (kept, cut) = ids.split_at(ids.len().min(room));
        Ok(Encoded {
            ids: [&self.frame[..1], kept, &self.frame[1..]].concat(),
            cut: cut.len(),
        })
    }

    /// With `weights`, `transformers` loads the folder as a `BertModel` with no pooler.
    pub fn save(&self, weights: Option<&Weights>, folder: &Path) -> Result<(), FileError> {
        let mut fields = self.fields.clone();
        fields.retain(|key, _| !["_name_or_path", "torch_dtype"].contains(&key.as_str()));
        fields.insert("architectures".into(), json!(["BertModel"]));
        fields.insert("model_type".into(), json!("bert"));
        fields.insert("dtype".into(), json!("float32"));
        write_json(&folder.join(CONFIG), &fields)?;
        self.tokenizer.save(folder, self.config.stack.positions)?;
        weights.map_or(Ok(()), |it| tensors::save(folder, &self.config, it))
    }
}

fn parse(fields: Fields<'_>) -> Result<BertConfig, String> {
    // The first BERTs, SciBERT among them, were saved before there was a `model_type`.
    fields.choice("model_type", &[("bert", ())])?;
    fields.choice("hidden_act", &[("gelu", ())])?;
    fields.choice("position_embedding_type", &[("absolute", ())])?;
    let size = |key, default| fields.size(key, default, LARGEST_SIZE);
    let width = size("hidden_size", 768)?;
    Ok(BertConfig {
        vocabulary: size("vocab_size", 30522)?,
        width,
        stack: StackConfig {
            layers: fields.size("num_hidden_layers", 12, MOST_LAYERS)?,
            heads: fields.heads("num_attention_heads", 12, ("hidden_size", width))?,
            feed_forward: size("intermediate_size", 3072)?,
            positions: size("max_position_embeddings", 512)?,
        },
        segments: size("type_vocab_size", 2)?,
        epsilon: fields.epsilon("layer_norm_eps", 1e-12)?,
        dropout: fields.rate("hidden_dropout_prob", 0.1)?,
        attention_dropout: fields.rate("attention_probs_dropout_prob", 0.1)?,
        half: None,
    })
}
