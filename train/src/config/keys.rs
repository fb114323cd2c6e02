//! The training keys and their defaults.

use paperdeck_data::Rules;
use paperdeck_extract::Pick;
use paperdeck_model::Pooling;
use paperdeck_model::kernels::Half;
use paperdeck_systems::Preprocessing;
use serde::{Deserialize, Serialize};

use super::topics::TopicKeys;
use crate::Shape;
use crate::metrics::Criterion;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    #[serde(alias = "fp32")]
    F32,
    #[serde(alias = "f16")]
    Fp16,
    Bf16,
    /// fp16 on CUDA, and f32 elsewhere.
    Auto,
}

impl Precision {
    pub(crate) fn half(self) -> Option<Half> {
        match self {
            Self::Fp16 => Some(Half::F16),
            Self::Bf16 => Some(Half::Bf16),
            Self::F32 | Self::Auto => None,
        }
    }
}

/// What is trained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SystemKind {
    /// An encoder-decoder for each topic, or one for a list of pairs.
    Imrad,
    /// One encoder-decoder, which reads a section at a time.
    Sections,
    D2s,
    SciBertSum,
    BertSum,
    SummaRunner,
    Ranker,
    /// The default summariser.
    Forecast,
}

/// Defaults are the `transformers` trainer's, and the thesis's where it gives any.
/// docs/training.md describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainConfig {
    pub system: SystemKind,
    pub model: String,
    pub convert: bool,
    pub data: Option<String>,
    pub validation_data: Option<String>,
    pub seed: u64,
    pub epochs: usize,
    pub max_steps: Option<usize>,
    pub batch_size: usize,
    pub accumulation: usize,
    pub devices: usize,
    pub shuffle: bool,
    pub group_by_length: bool,
    pub learning_rate: f64,
    pub schedule: Shape,
    pub warmup_steps: usize,
    pub weight_decay: f64,
    pub adam_beta1: f64,
    pub adam_beta2: f64,
    pub adam_epsilon: f64,
    pub max_grad_norm: f64,
    pub dropout: Option<f64>,
    pub label_smoothing: f64,
    pub precision: Precision,
    pub loss_scale: f64,
    pub recompute: bool,
    pub freeze_encoder: bool,
    pub lora_rank: usize,
    pub lora_alpha: Option<f64>,
    pub lora_targets: Vec<String>,
    pub merge_adapter: bool,
    pub attention_window: Option<usize>,
    pub max_source_tokens: usize,
    pub max_target_tokens: Option<usize>,
    pub rules: Rules,
    pub use_abstract: bool,
    pub clean: bool,
    pub cleaning_quantile: f64,
    pub rewrite_words: usize,
    pub validate_every: Option<usize>,
    pub max_validation_examples: Option<usize>,
    pub select_by: Criterion,
    pub patience: usize,
    pub samples: usize,
    pub checkpoint_every: usize,
    pub checkpoint_minutes: f64,
    pub keep_checkpoints: usize,
    pub beams: Option<usize>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub length_penalty: Option<f64>,
    pub no_repeat_ngram: Option<usize>,
    pub preview: bool,
    pub sentence_layers: usize,
    pub global_share: f64,
    pub max_sentences: usize,
    pub chunk_sentences: usize,
    pub pooling: Pooling,
    pub hidden_size: usize,
    pub encoder_learning_rate: Option<f64>,
    pub vector_cache: Option<String>,
    pub pick: Pick,
    pub summary_share: f64,
    pub summary_words: Option<usize>,
    pub blocked_ngram: usize,
    pub learn_validation: bool,
    pub retriever_model: String,
    pub retriever_learning_rate: f64,
    pub retriever_epochs: usize,
    pub max_passage_tokens: usize,
    /// Until `for_topics` and `for_topic` apply them.
    #[serde(skip)]
    pub topics: TopicKeys,
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self {
            system: SystemKind::Imrad,
            model: "facebook/bart-base".into(),
            convert: true,
            data: None,
            validation_data: None,
            seed: 42,
            epochs: 3,
            max_steps: None,
            batch_size: 2,
            accumulation: 1,
            devices: 1,
            shuffle: true,
            group_by_length: false,
            learning_rate: 5e-5,
            schedule: Shape::Linear,
            warmup_steps: 0,
            weight_decay: 0.0,
            adam_beta1: 0.9,
            adam_beta2: 0.999,
            adam_epsilon: 1e-8,
            max_grad_norm: 1.0,
            dropout: None,
            label_smoothing: 0.0,
            precision: Precision::F32,
            loss_scale: 4096.0,
            recompute: false,
            freeze_encoder: false,
            lora_rank: 0,
            lora_alpha: None,
            lora_targets: vec!["q_proj".into(), "v_proj".into()],
            merge_adapter: false,
            attention_window: None,
            max_source_tokens: Preprocessing::MAX_SOURCE_TOKENS,
            max_target_tokens: None,
            rules: Rules::Default,
            use_abstract: true,
            clean: true,
            cleaning_quantile: 0.95,
            rewrite_words: 0,
            validate_every: None,
            max_validation_examples: None,
            select_by: Criterion::Loss,
            patience: 0,
            samples: 0,
            checkpoint_every: 0,
            checkpoint_minutes: 10.0,
            keep_checkpoints: 2,
            beams: None,
            min_length: None,
            max_length: None,
            length_penalty: None,
            no_repeat_ngram: None,
            preview: false,
            sentence_layers: 2,
            global_share: 0.4,
            max_sentences: 500,
            chunk_sentences: 500,
            pooling: Pooling::Cls,
            hidden_size: 200,
            encoder_learning_rate: None,
            vector_cache: None,
            pick: Pick::Top,
            summary_share: 0.2,
            summary_words: None,
            blocked_ngram: 0,
            learn_validation: false,
            retriever_model: "sentence-transformers/all-MiniLM-L6-v2".into(),
            retriever_learning_rate: 2e-5,
            retriever_epochs: 1,
            max_passage_tokens: 256,
            topics: TopicKeys::default(),
        }
    }
}
