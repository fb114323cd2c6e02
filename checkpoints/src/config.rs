//! `config.json`, read into a network's shape and written back.

use paperdeck_model::{Config, EncoderAttention, SpecialTokens, Stack};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// Far above any real model, and low enough that a damaged file cannot exhaust memory.
const MOST_LAYERS: usize = 256;
pub const LARGEST_SIZE: usize = 1 << 21;

/// A JSON object whose keys have defaults, as in `transformers`.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Map<String, Value>);

impl Fields<'_> {
    /// A null counts as absent.
    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>, String> {
        (self.0.get(key).filter(|value| !value.is_null()))
            .map(|value| T::deserialize(value).map_err(|cause| format!("`{key}`: {cause}")))
            .transpose()
    }

    /// A token id, which newer files wrap in a list.
    pub fn token(self, key: &str, vocabulary: usize) -> Result<Option<u32>, String> {
        let id = match self.get::<Vec<u32>>(key) {
            Ok(Some(ids)) if ids.len() == 1 => Some(ids[0]),
            _ => self.get(key)?,
        };
        match id {
            Some(id) if id as usize >= vocabulary => Err(format!(
                "`{key}` is {id}, but the vocabulary has {vocabulary} tokens"
            )),
            id => Ok(id),
        }
    }

    fn size(self, key: &str, default: usize, most: usize) -> Result<usize, String> {
        match self.get(key)?.unwrap_or(default) {
            size if (1..=most).contains(&size) => Ok(size),
            size => Err(format!("`{key}` is {size}; it must be from 1 to {most}")),
        }
    }

    fn rate(self, key: &str, default: f32) -> Result<f32, String> {
        match self.get(key)?.unwrap_or(default) {
            rate @ 0.0..1.0 => Ok(rate),
            rate => Err(format!(
                "`{key}` is {rate}; it must be at least 0 and below 1"
            )),
        }
    }

    /// A list with one entry for each of `count` things, or one entry for all.
    fn spread(self, key: &str, default: Value, count: usize) -> Result<Vec<Value>, String> {
        spread(self.get(key)?.unwrap_or(default), count, key)
    }
}

fn spread(value: Value, count: usize, key: &str) -> Result<Vec<Value>, String> {
    match value {
        Value::Array(entries) if entries.len() == count => Ok(entries),
        Value::Array(entries) => Err(format!(
            "`{key}` lists {} values, not {count}",
            entries.len()
        )),
        value => Ok(vec![value; count]),
    }
}

pub fn parse(fields: Fields<'_>) -> Result<Config, String> {
    let is_led = match fields.get::<String>("model_type")?.as_deref() {
        Some("led") => true,
        Some("bart") => false,
        Some(other) => return Err(format!("`model_type` is \"{other}\"; supported: led, bart")),
        None => return Err("has no `model_type`; supported: led, bart".into()),
    };
    let activation = fields.get::<String>("activation_function")?;
    if let Some(other) = activation.filter(|name| name != "gelu") {
        return Err(format!(
            "`activation_function` is \"{other}\"; supported: gelu"
        ));
    }
    if fields.get("tie_word_embeddings")? == Some(false) {
        return Err("`tie_word_embeddings` is false; only tied embeddings are supported".into());
    }
    let width = fields.size("d_model", 1024, LARGEST_SIZE)?;
    let stack = |name: &str, led_positions: usize| {
        let size =
            |suffix: &str, default, most| fields.size(&format!("{name}_{suffix}"), default, most);
        let heads = size("attention_heads", 16, width.min(MOST_LAYERS))?;
        if width % heads != 0 {
            return Err(format!(
                "`d_model` ({width}) is no multiple of the {name}'s {heads} heads"
            ));
        }
        let (positions_key, positions) = match is_led {
            true => (format!("max_{name}_position_embeddings"), led_positions),
            false => ("max_position_embeddings".into(), 1024),
        };
        Ok(Stack {
            layers: size("layers", 12, MOST_LAYERS)?,
            heads,
            feed_forward: size("ffn_dim", 4096, LARGEST_SIZE)?,
            positions: fields.size(&positions_key, positions, LARGEST_SIZE)?,
        })
    };
    let (encoder, decoder) = (stack("encoder", 16384)?, stack("decoder", 1024)?);
    let vocabulary = fields.size("vocab_size", 50265, LARGEST_SIZE)?;
    let token = |key, default| Ok::<_, String>(fields.token(key, vocabulary)?.unwrap_or(default));
    if vocabulary < 3 {
        return Err("`vocab_size` leaves no room for the special tokens".into());
    }
    Ok(Config {
        vocabulary,
        width,
        encoder_attention: match is_led {
            true => windowed(fields, &encoder)?,
            false => EncoderAttention::Full,
        },
        encoder,
        decoder,
        position_offset: if is_led { 0 } else { 2 },
        scale_embedding: !is_led && fields.get("scale_embedding")?.unwrap_or(false),
        half: None,
        dropout: fields.rate("dropout", 0.1)?,
        activation_dropout: fields.rate("activation_dropout", 0.0)?,
        tokens: SpecialTokens {
            begin: token("bos_token_id", 0)?,
            pad: token("pad_token_id", 1)?,
            end: token("eos_token_id", 2)?,
            decoder_start: token("decoder_start_token_id", 2)?,
        },
    })
}

fn windowed(fields: Fields<'_>, encoder: &Stack) -> Result<EncoderAttention, String> {
    let multiples = |values: Vec<Value>, of: u64, key: &str, rule: &str| {
        (values.iter())
            .map(|value| match value.as_u64() {
                Some(size) if (1..=LARGEST_SIZE as u64).contains(&size) && size % of == 0 => {
                    Ok(size as usize)
                }
                _ => Err(format!("`{key}` holds {value}; it must be {rule}")),
            })
            .collect::<Result<Vec<_>, _>>()
    };
    let (window, dilation) = ("attention_window", "attention_dilation");
    let windows = fields.spread(window, json!(512), encoder.layers)?;
    let dilations = fields.spread(dilation, json!(1), encoder.layers)?;
    Ok(EncoderAttention::Windowed {
        windows: multiples(windows, 2, window, "even and positive")?,
        dilations: (dilations.into_iter())
            .map(|layer| {
                multiples(
                    spread(layer, encoder.heads, dilation)?,
                    1,
                    dilation,
                    "positive",
                )
            })
            .collect::<Result<_, _>>()?,
    })
}

/// Updates `fields` to describe `config`. Keys that paperdeck does not know are kept.
pub fn describe(config: &Config, fields: &mut Map<String, Value>) {
    for stale in [
        "_name_or_path",
        "torch_dtype",
        "transformers_version",
        "attention_dilation",
    ] {
        fields.shift_remove(stale);
    }
    let mut set = |key: &str, value: Value| fields.insert(key.to_owned(), value);
    // Through its decimal form, or 0.1 would be written as 0.10000000149011612.
    let decimal = |rate: f32| json!(rate.to_string().parse::<f64>().ok());
    set("dtype", json!("float32"));
    set("dropout", decimal(config.dropout));
    set("activation_dropout", decimal(config.activation_dropout));
    let EncoderAttention::Windowed { windows, dilations } = &config.encoder_attention else {
        set("architectures", json!(["BartForConditionalGeneration"]));
        return;
    };
    set("model_type", json!("led"));
    set("architectures", json!(["LEDForConditionalGeneration"]));
    set(
        "max_encoder_position_embeddings",
        json!(config.encoder.positions),
    );
    set(
        "max_decoder_position_embeddings",
        json!(config.decoder.positions),
    );
    set("attention_window", json!(windows));
    if dilations.iter().flatten().any(|&step| step > 1) {
        set("attention_dilation", json!(dilations));
    }
    fields.shift_remove("max_position_embeddings");
}
