//! The one table between parameter paths and checkpoint keys, used in both directions.

use paperdeck_model::{Config, EncoderAttention, LOGITS_BIAS};

pub const EMBEDDING: &str = "shared.weight";

/// Copies of the embedding that some checkpoints hold besides it, or in its place.
pub const TIED_COPIES: [&str; 3] = [
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "lm_head.weight",
];

/// Left over from fairseq in older BART checkpoints; `transformers` ignores them too.
pub const IGNORED: [&str; 2] = ["encoder.version", "decoder.version"];

/// Paths are BART's keys. LED names its encoder's attention otherwise.
const LED_ENCODER: [(&str, &str); 7] = [
    ("self_attn.q_proj", "self_attn.longformer_self_attn.query"),
    ("self_attn.k_proj", "self_attn.longformer_self_attn.key"),
    ("self_attn.v_proj", "self_attn.longformer_self_attn.value"),
    ("self_attn.out_proj", "self_attn.output"),
    (
        "global_attn.q_proj",
        "self_attn.longformer_self_attn.query_global",
    ),
    (
        "global_attn.k_proj",
        "self_attn.longformer_self_attn.key_global",
    ),
    (
        "global_attn.v_proj",
        "self_attn.longformer_self_attn.value_global",
    ),
];

/// The key under which `transformers` saves the parameter at `path`.
pub fn key_of(path: &str, config: &Config) -> String {
    match config.encoder_attention {
        _ if path == LOGITS_BIAS => path.to_owned(),
        EncoderAttention::Full => format!("model.{path}"),
        EncoderAttention::Windowed { .. } => {
            let rename = (LED_ENCODER.iter())
                .find(|(ours, _)| path.starts_with("encoder.") && path.contains(ours));
            match rename {
                Some((ours, theirs)) => format!("led.{}", path.replace(ours, theirs)),
                None => format!("led.{path}"),
            }
        }
    }
}

/// A checkpoint of a model without its head, such as `facebook/bart-base`, has no prefix.
pub fn without_prefix(key: &str) -> &str {
    (["model.", "led."].iter())
        .find_map(|prefix| key.strip_prefix(prefix))
        .unwrap_or(key)
}
