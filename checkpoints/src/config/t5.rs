//! T5's `config.json`, which shares few keys with BART's.

use paperdeck_model::kernels::Activation;
use paperdeck_model::{Config, EncoderAttention, Family, StackConfig, T5};

use super::tokens::special_tokens;
use super::{Fields, LARGEST_SIZE, MOST_LAYERS};

/// T5 has no table of positions to limit it, but its attention is quadratic.
const POSITIONS: usize = 16384;

pub fn parse(fields: Fields<'_>) -> Result<Config, String> {
    let size = |key, default| fields.size(key, default, LARGEST_SIZE);
    let is_off = |key| Ok::<_, String>(fields.get(key)? == Some(false));
    let t5 = T5 {
        head_width: size("d_kv", 64)?,
        buckets: size("relative_attention_num_buckets", 32)?,
        farthest: fields.size("relative_attention_max_distance", 128, POSITIONS)?,
        epsilon: fields.epsilon("layer_norm_epsilon", 1e-6)?,
        is_gated: fields.choice(
            "feed_forward_proj",
            &[("relu", false), ("gated-gelu", true)],
        )?,
        // Newer releases of `transformers` write the second key in place of the first.
        has_own_head: is_off("tie_word_embeddings")? || is_off("scale_decoder_outputs")?,
    };
    if t5.buckets < 4 || t5.farthest <= t5.buckets / 2 {
        return Err("`relative_attention_num_buckets` must be 4 or more, and below twice `relative_attention_max_distance`".into());
    }
    let encoder = StackConfig {
        layers: fields.size("num_layers", 6, MOST_LAYERS)?,
        heads: fields.size("num_heads", 8, MOST_LAYERS)?,
        feed_forward: size("d_ff", 2048)?,
        positions: POSITIONS,
    };
    let (vocabulary, dropout) = (
        size("vocab_size", 32128)?,
        fields.rate("dropout_rate", 0.1)?,
    );
    Ok(Config {
        family: Family::T5(t5),
        activation: Activation::Relu,
        vocabulary,
        width: size("d_model", 512)?,
        encoder,
        decoder: StackConfig {
            layers: fields.size("num_decoder_layers", encoder.layers, MOST_LAYERS)?,
            ..encoder
        },
        encoder_attention: EncoderAttention::Full,
        position_offset: 0,
        scale_embedding: false,
        half: None,
        dropout,
        activation_dropout: dropout,
        attention_dropout: dropout,
        tokens: special_tokens(fields, Family::T5(t5), vocabulary)?,
    })
}
