//! `config.json`, read into a network's shape and written back.

mod fields;
mod t5;
mod tokens;

use paperdeck_model::kernels::Activation;
use paperdeck_model::{Config, EncoderAttention, Family, StackConfig};
use serde_json::{Map, Value, json};

use self::tokens::special_tokens;
use fields::spread;
pub use fields::{Fields, LARGEST_SIZE, MOST_LAYERS};

pub fn parse(fields: Fields<'_>) -> Result<Config, String> {
    const SUPPORTED: &str = "supported: led, bart, pegasus, t5";
    match fields.get::<String>("model_type")?.as_deref() {
        Some("led") => like_bart(fields, Family::Bart, true),
        Some("bart") => like_bart(fields, Family::Bart, false),
        Some("pegasus") => like_bart(fields, Family::Pegasus, false),
        Some("t5") => t5::parse(fields),
        Some("bert") => Err(format!(
            "`model_type` is \"bert\", which writes no text: it is for the systems that pick sentences; {SUPPORTED}"
        )),
        Some(other) => Err(format!("`model_type` is \"{other}\"; {SUPPORTED}")),
        None => Err(format!("has no `model_type`; {SUPPORTED}")),
    }
}

fn like_bart(fields: Fields<'_>, family: Family, is_led: bool) -> Result<Config, String> {
    if fields.get("tie_word_embeddings")? == Some(false) {
        return Err("`tie_word_embeddings` is false; only tied embeddings are supported".into());
    }
    let width = fields.size("d_model", 1024, LARGEST_SIZE)?;
    let stack = |name: &str, led_positions: usize| {
        let size =
            |suffix: &str, default, most| fields.size(&format!("{name}_{suffix}"), default, most);
        let (positions_key, positions) = match is_led {
            true => (format!("max_{name}_position_embeddings"), led_positions),
            false => ("max_position_embeddings".into(), 1024),
        };
        Ok::<_, String>(StackConfig {
            heads: fields.heads(&format!("{name}_attention_heads"), 16, ("d_model", width))?,
            layers: size("layers", 12, MOST_LAYERS)?,
            feed_forward: size("ffn_dim", 4096, LARGEST_SIZE)?,
            positions: fields.size(&positions_key, positions, LARGEST_SIZE)?,
        })
    };
    let (encoder, decoder) = (stack("encoder", 16384)?, stack("decoder", 1024)?);
    let vocabulary = fields.size("vocab_size", 50265, LARGEST_SIZE)?;
    let activations = [("gelu", Activation::Gelu), ("relu", Activation::Relu)];
    Ok(Config {
        family,
        activation: fields.choice("activation_function", &activations)?,
        vocabulary,
        width,
        encoder_attention: match is_led {
            true => windowed(fields, &encoder)?,
            false => EncoderAttention::Full,
        },
        encoder,
        decoder,
        position_offset: if family == Family::Bart && !is_led {
            2
        } else {
            0
        },
        scale_embedding: !is_led && fields.get("scale_embedding")?.unwrap_or(false),
        half: None,
        dropout: fields.rate("dropout", 0.1)?,
        activation_dropout: fields.rate("activation_dropout", 0.0)?,
        attention_dropout: fields.rate("attention_dropout", 0.0)?,
        tokens: special_tokens(fields, family, vocabulary)?,
    })
}

fn windowed(fields: Fields<'_>, encoder: &StackConfig) -> Result<EncoderAttention, String> {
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
    if config.t5().is_some() {
        set("dropout_rate", decimal(config.dropout));
    } else {
        set("dropout", decimal(config.dropout));
        set("activation_dropout", decimal(config.activation_dropout));
        set("attention_dropout", decimal(config.attention_dropout));
    }
    let EncoderAttention::Windowed { windows, dilations } = &config.encoder_attention else {
        let name = match config.family {
            Family::Bart => "Bart",
            Family::Pegasus => "Pegasus",
            Family::T5(_) => "T5",
        };
        set(
            "architectures",
            json!([format!("{name}ForConditionalGeneration")]),
        );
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
