//! The values that each key may have.

use paperdeck_checkpoints::LARGEST_SIZE;
use paperdeck_model::{ADAPTABLE, ScorerConfig};

use super::TrainConfig;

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
            self.summary_words,
            Some(self.max_sentences),
            Some(self.chunk_sentences),
            Some(self.retriever_epochs),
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
            self.retriever_learning_rate,
            self.encoder_learning_rate.unwrap_or(0.0),
        ];
        let rules = [
            (
                !self.model.is_empty() && !self.retriever_model.is_empty(),
                "a hub name or a folder",
            ),
            (
                self.sentence_layers <= ScorerConfig::MOST_LAYERS,
                "from 0 to 24",
            ),
            (
                ScorerConfig::HIDDEN_SIZES.contains(&self.hidden_size),
                "from 1 to 4096",
            ),
            ((0.0..=1.0).contains(&self.global_share), "from 0 to 1"),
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
                [self.cleaning_quantile, self.summary_share]
                    .iter()
                    .all(|&it| it > 0.0 && it <= 1.0),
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
                self.max_target_tokens.is_none_or(|it| it >= 3) && self.max_passage_tokens >= 3,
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
