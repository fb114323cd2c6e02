//! The tables between parameter paths and checkpoint keys, each used in both directions.

use paperdeck_model::{BertConfig, Config, Family, HostTensor, LOGITS_BIAS, Shapes, T5, sinusoids};

pub const EMBEDDING: &str = "shared.weight";
pub const HEAD: &str = "lm_head.weight";

/// Copies of the embedding that some checkpoints hold besides it, or in its place.
pub const TIED_COPIES: [&str; 3] = [
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    HEAD,
];

/// How a network's tensors stand in a checkpoint.
pub trait Layout {
    fn needed(&self) -> Shapes;

    /// The key under which `transformers` saves the parameter at `path`.
    fn key(&self, path: &str) -> String;

    /// The one form of a key's spellings. None for a tensor that is to be passed over.
    fn plain(&self, key: &str) -> Option<String>;

    /// A tensor that a checkpoint may leave out.
    fn stand_in(&self, _path: &str, _shape: &[usize]) -> Option<HostTensor> {
        None
    }
}

pub fn key_of(path: &str, config: &Config) -> String {
    config.key(path)
}

/// Left over in older checkpoints; `transformers` ignores them too.
const IGNORED: [&str; 3] = [
    "encoder.version",
    "decoder.version",
    "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",
];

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

impl Layout for Config {
    fn needed(&self) -> Shapes {
        self.shapes()
    }

    fn key(&self, path: &str) -> String {
        match self.family {
            _ if path == LOGITS_BIAS => path.to_owned(),
            Family::T5(t5) => t5_key(path, t5),
            _ if !self.is_led() => format!("model.{path}"),
            _ if path.starts_with("encoder.") => format!("led.{}", renamed(path, &LED_ENCODER)),
            _ => format!("led.{path}"),
        }
    }

    fn plain(&self, key: &str) -> Option<String> {
        // A checkpoint of a model without its head, such as `facebook/bart-base`, has no prefix.
        let key = (key.strip_prefix("model.").or(key.strip_prefix("led."))).unwrap_or(key);
        (!IGNORED.contains(&key)).then(|| key.to_owned())
    }

    fn stand_in(&self, path: &str, shape: &[usize]) -> Option<HostTensor> {
        self.is_fixed(path).then(|| match path {
            LOGITS_BIAS => HostTensor {
                shape: shape.to_vec(),
                values: vec![0.0; self.vocabulary],
            },
            _ => sinusoids(shape[0], shape[1]),
        })
    }
}

fn t5_key(path: &str, t5: T5) -> String {
    let last = if path.starts_with("encoder.") { 1 } else { 2 };
    let dense = |name: &str| format!("layer.{last}.DenseReluDense.{name}");
    let path = renamed(
        path,
        &[
            ("coder.layer_norm", "coder.final_layer_norm"),
            (
                "relative_bias",
                "block.0.layer.0.SelfAttention.relative_attention_bias",
            ),
            ("self_attn_layer_norm", "layer.0.layer_norm"),
            ("self_attn", "layer.0.SelfAttention"),
            ("encoder_attn_layer_norm", "layer.1.layer_norm"),
            ("encoder_attn", "layer.1.EncDecAttention"),
            ("final_layer_norm", &format!("layer.{last}.layer_norm")),
            ("fc1", &dense(if t5.is_gated { "wi_0" } else { "wi" })),
            ("gate", &dense("wi_1")),
            ("fc2", &dense("wo")),
        ],
    );
    renamed(&path, &[("out_proj", "o"), ("_proj", "")]).replace(".layers.", ".block.")
}

const BERT: [(&str, &str); 12] = [
    ("word_embeddings", "embeddings.word_embeddings"),
    ("token_type_embeddings", "embeddings.token_type_embeddings"),
    ("encoder.embed_positions", "embeddings.position_embeddings"),
    ("encoder.layernorm_embedding", "embeddings.LayerNorm"),
    ("self_attn.q_proj", "attention.self.query"),
    ("self_attn.k_proj", "attention.self.key"),
    ("self_attn.v_proj", "attention.self.value"),
    ("self_attn.out_proj", "attention.output.dense"),
    ("self_attn_layer_norm", "attention.output.LayerNorm"),
    ("fc1", "intermediate.dense"),
    ("fc2", "output.dense"),
    ("final_layer_norm", "output.LayerNorm"),
];

impl Layout for BertConfig {
    fn needed(&self) -> Shapes {
        self.shapes()
    }

    fn key(&self, path: &str) -> String {
        renamed(path, &BERT).replace(".layers.", ".layer.")
    }

    /// The pooler and any task's head are of no use here.
    fn plain(&self, key: &str) -> Option<String> {
        let key = key.strip_prefix("bert.").unwrap_or(key);
        let is_encoder = key.starts_with("embeddings.") || key.starts_with("encoder.");
        (is_encoder && !key.ends_with("_ids"))
            .then(|| renamed(key, &[(".gamma", ".weight"), (".beta", ".bias")]))
    }
}

/// By the first rule that applies.
fn renamed(path: &str, rules: &[(&str, &str)]) -> String {
    match rules.iter().find(|(ours, _)| path.contains(ours)) {
        Some((ours, theirs)) => path.replace(ours, theirs),
        None => path.to_owned(),
    }
}
