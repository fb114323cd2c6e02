//! The training keys, their defaults and their limits.

use paperdeck_checkpoints::LARGEST_SIZE;
use paperdeck_data::Rules;
use paperdeck_model::ADAPTABLE;
use paperdeck_model::kernels::Half;
use serde::{Deserialize, Serialize};

use crate::Shape;
use crate::validation::Criterion;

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

/// Defaults are the `transformers` trainer's, and the thesis's where it gives any.
/// docs/training.md describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainConfig {
    pub model: String,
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
    pub attention_window: Option<usize>,
    pub max_source_tokens: usize,
    pub max_target_tokens: Option<usize>,
    pub rules: Rules,
    pub use_abstract: bool,
    pub clean: bool,
    pub cleaning_quantile: f64,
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
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self {
            model: "facebook/bart-base".into(),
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
            attention_window: None,
            max_source_tokens: 8192,
            max_target_tokens: None,
            rules: Rules::Default,
            use_abstract: true,
            clean: true,
            cleaning_quantile: 0.95,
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
        }
    }
}

impl TrainConfig {
    /// Keys are set one at a time, so a broken rule is the last key's.
    pub(super) fn broken_rule(&self) -> Option<&'static str> {
        let counts = [
            Some(self.epochs),
            Some(self.batch_size),
            Some(self.accumulation),
            Some(self.keep_checkpoints),
            self.max_steps,
        ]
        .into_iter()
        .chain([
            self.validate_every,
            self.max_validation_examples,
            self.beams,
        ]);
        let fractions = [
            Some(self.adam_beta1),
            Some(self.adam_beta2),
            self.dropout,
            Some(self.label_smoothing),
        ];
        let amounts = [
            self.learning_rate,
            self.weight_decay,
            self.max_grad_norm,
            self.checkpoint_minutes,
        ];
        let rules = [
            (!self.model.is_empty(), "a hub name or a folder"),
            ((1..=64).contains(&self.devices), "from 1 to 64"),
            (
                (1.0..=2f64.powi(60)).contains(&self.loss_scale),
                "from 1 to 2^60",
            ),
            (self.lora_rank <= 4096, "from 0 to 4096"),
            (
                self.lora_alpha.is_none_or(|it| it > 0.0 && it.is_finite()),
                "a finite number above 0",
            ),
            (
                !self.lora_targets.is_empty()
                    && self
                        .lora_targets
                        .iter()
                        .all(|it| ADAPTABLE.contains(&&**it)),
                "a list of one or more of q_proj, k_proj, v_proj, out_proj, fc1 and fc2",
            ),
            (
                counts.flatten().all(|it| (1..=1 << 30).contains(&it)),
                "from 1 to 2^30",
            ),
            (
                fractions.iter().flatten().all(|it| (0.0..1.0).contains(it)),
                "at least 0 and below 1",
            ),
            (
                amounts.iter().all(|it| (0.0..f64::INFINITY).contains(it)),
                "a finite number, 0 or more",
            ),
            (
                self.adam_epsilon >= 1e-30 && self.adam_epsilon < 1.0,
                "from 1e-30 to below 1",
            ),
            (
                self.cleaning_quantile > 0.0 && self.cleaning_quantile <= 1.0,
                "above 0 and at most 1",
            ),
            (
                self.attention_window
                    .is_none_or(|it| (2..=LARGEST_SIZE).contains(&it) && it % 2 == 0),
                "even, and from 2 to 2^21",
            ),
            (
                self.max_source_tokens >= 6,
                "6 or more, since special tokens take 4",
            ),
            (
                self.max_target_tokens.is_none_or(|it| it >= 3),
                "3 or more, since special tokens take 2",
            ),
            (
                self.length_penalty.is_none_or(f64::is_finite),
                "a finite number",
            ),
        ];
        rules
            .into_iter()
            .find(|(holds, _)| !holds)
            .map(|(_, rule)| rule)
    }
}
