//! The training keys, their defaults and their limits.

use paperdeck_checkpoints::{Decoding, LARGEST_SIZE};
use paperdeck_data::Rules;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::Shape;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    #[serde(alias = "fp32")]
    F32,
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
    pub shuffle: bool,
    pub learning_rate: f64,
    pub schedule: Shape,
    pub warmup_steps: usize,
    pub weight_decay: f64,
    pub adam_beta1: f64,
    pub adam_beta2: f64,
    pub adam_epsilon: f64,
    pub max_grad_norm: f64,
    pub dropout: Option<f64>,
    pub precision: Precision,
    pub recompute: bool,
    pub attention_window: Option<usize>,
    pub max_source_tokens: usize,
    pub max_target_tokens: Option<usize>,
    pub rules: Rules,
    pub use_abstract: bool,
    pub clean: bool,
    pub cleaning_quantile: f64,
    pub validate_every: Option<usize>,
    pub max_validation_examples: Option<usize>,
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
            shuffle: true,
            learning_rate: 5e-5,
            schedule: Shape::Linear,
            warmup_steps: 0,
            weight_decay: 0.0,
            adam_beta1: 0.9,
            adam_beta2: 0.999,
            adam_epsilon: 1e-8,
            max_grad_norm: 1.0,
            dropout: None,
            precision: Precision::F32,
            recompute: false,
            attention_window: None,
            max_source_tokens: 8192,
            max_target_tokens: None,
            rules: Rules::Default,
            use_abstract: true,
            clean: true,
            cleaning_quantile: 0.95,
            validate_every: None,
            max_validation_examples: None,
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
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let table: Table = (text.parse())
            .map_err(|cause| ConfigError(format!("is not a TOML config: {cause}")))?;
        let mut config = Self::default();
        for (key, value) in table {
            config.set_value(&key, value)?;
        }
        Ok(config)
    }

    /// `text` is a TOML value; a string needs no quotes.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), ConfigError> {
        let bare = Value::String(text.to_owned());
        match text.parse::<Value>() {
            Ok(value @ Value::String(_)) => self.set_value(key, value),
            // A folder may be called `2024`.
            Ok(value) => (self.set_value(key, value))
                .or_else(|error| self.set_value(key, bare).map_err(|_| error)),
            Err(_) => self.set_value(key, bare),
        }
    }

    fn set_value(&mut self, key: &str, value: Value) -> Result<(), ConfigError> {
        let keys = Self::keys();
        if !keys.iter().any(|known| known == key) {
            let likeness = |known: &String| strsim::jaro_winkler(&key.to_lowercase(), known);
            let nearest = keys
                .iter()
                .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let nearest = nearest.map_or("", String::as_str);
            return Err(ConfigError(format!(
                "unknown key `{key}`; did you mean `{nearest}`?"
            )));
        }
        let refuse = |reason: &str| ConfigError(format!("`{key}` cannot be {value}: {reason}"));
        let mut table = Table::try_from(&*self).map_err(|cause| refuse(&cause.to_string()))?;
        table.insert(key.to_owned(), value.clone());
        let changed: Self = table.try_into().map_err(|cause| refuse(cause.message()))?;
        if let Some(rule) = changed.broken_rule() {
            return Err(refuse(&format!("it must be {rule}")));
        }
        *self = changed;
        Ok(())
    }

    pub fn keys() -> Vec<String> {
        // JSON, unlike TOML, also lists the keys that have no value.
        match serde_json::to_value(Self::default()) {
            Ok(serde_json::Value::Object(fields)) => fields.into_iter().map(|it| it.0).collect(),
            _ => unreachable!("a struct serialises as an object"),
        }
    }

    /// Keys are set one at a time, so a broken rule is the last key's.
    fn broken_rule(&self) -> Option<&'static str> {
        let counts = [
            Some(self.epochs),
            Some(self.batch_size),
            Some(self.accumulation),
            self.max_steps,
        ]
        .into_iter()
        .chain([
            self.validate_every,
            self.max_validation_examples,
            self.beams,
        ]);
        let fractions = [Some(self.adam_beta1), Some(self.adam_beta2), self.dropout];
        let amounts = [self.learning_rate, self.weight_decay, self.max_grad_norm];
        let rules = [
            (!self.model.is_empty(), "a hub name or a folder"),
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

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("every value was read from TOML")
    }

    pub(crate) fn decoding(&self) -> Decoding {
        Decoding {
            beams: self.beams,
            min_length: self.min_length,
            max_length: self.max_length,
            length_penalty: self.length_penalty,
            no_repeat_ngram: self.no_repeat_ngram,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_config_reads_back_the_same() {
        let mut config = TrainConfig::parse("learning_rate = 1\ndropout = 0.1").unwrap();
        for (key, value) in [
            ("model", "2024"),
            ("max_steps", "7"),
            ("rules", "thesis"),
            ("adam_epsilon", "1e-6"),
        ] {
            config.set(key, value).unwrap();
        }
        assert_eq!(
            (&*config.model, config.max_steps, config.adam_epsilon),
            ("2024", Some(7), 1e-6)
        );
        assert_eq!(TrainConfig::parse(&config.to_toml()).unwrap(), config);
    }

    #[test]
    fn a_bad_key_or_value_is_named() {
        for (text, message) in [
            ("lerning_rate = 1", "did you mean `learning_rate`?"),
            (
                "batch_size = 0",
                "`batch_size` cannot be 0: it must be from 1",
            ),
            ("epochs = -1", "`epochs` cannot be -1"),
            ("epochs = 'many'", "`epochs` cannot be \"many\""),
            ("learning_rate = nan", "`learning_rate` cannot be nan"),
            ("dropout = 1.0", "below 1"),
            (
                "schedule = 'steep'",
                "expected one of `linear`, `cosine`, `constant`",
            ),
            ("epochs 3", "is not a TOML config"),
        ] {
            let error = TrainConfig::parse(text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
