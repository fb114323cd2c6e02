//! Reading, changing and comparing a training config.

mod error;
mod keys;
mod limits;
mod topics;

use paperdeck_checkpoints::Decoding;
use paperdeck_data::Topic;
use paperdeck_extract::Selection;
use paperdeck_model::{BackendKind, Design};
use paperdeck_systems::{InputUnit, Preprocessing};
use toml::{Table, Value};

use crate::metrics::Criterion;
pub use error::ConfigError;
use keys::Precision;
pub use keys::{SystemKind, TrainConfig};
use topics::TopicKeys;

/// Keys that a resumed run may change, since no weight depends on them. The data is compared by
/// its content, so it may move.
const FREE_KEYS: [&str; 8] = [
    "data",
    "validation_data",
    "checkpoint_every",
    "checkpoint_minutes",
    "keep_checkpoints",
    "samples",
    "preview",
    "vector_cache",
];

impl TrainConfig {
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let mut table: Table = (text.parse())
            .map_err(|cause| ConfigError(format!("is not a TOML config: {cause}")))?;
        let topics = table.remove("topics").map(TopicKeys::parse).transpose()?;
        let config = Self {
            topics: topics.unwrap_or_default(),
            ..Self::default().with(table)?
        };
        for keys in config.topics.tables() {
            config.clone().with(keys.clone())?;
        }
        Ok(config)
    }

    fn with(mut self, keys: Table) -> Result<Self, ConfigError> {
        for (key, value) in keys {
            self.set_value(&key, value)?;
        }
        Ok(self)
    }

    /// As it is for a dataset, where `imrad` trains a model for each topic.
    pub fn for_topics(&self) -> Self {
        let mut config = self.clone();
        let keys = std::mem::take(&mut config.topics.all);
        config.with_topic_keys(keys)
    }

    /// With the keys that are that topic's alone.
    pub(crate) fn for_topic(&self, topic: Option<Topic>) -> Self {
        let keys = topic.and_then(|topic| self.topics.each.get(&topic));
        (self.clone()).with_topic_keys(keys.cloned().unwrap_or_default())
    }

    fn with_topic_keys(self, keys: Table) -> Self {
        match self.system {
            SystemKind::Imrad => self.with(keys).expect("`parse` has tried them"),
            _ => self,
        }
    }

    /// `text` is a TOML value; a string needs no quotes, and a list no brackets.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), ConfigError> {
        if key == "summary_share" {
            // A preset's length in words would take its place.
            self.summary_words = None;
        }
        self.topics.remove(key);
        if key == "lora_rank" {
            // These two go with the rank beside them.
            self.topics
                .all
                .retain(|key, _| !["merge_adapter", "learning_rate"].contains(&key));
        }
        let bare = Value::String(text.to_owned());
        match text.parse::<Value>() {
            Ok(value @ Value::String(_)) => self.set_value(key, value),
            // A folder may be called `2024`.
            Ok(value) => (self.set_value(key, value))
                .or_else(|error| self.set_value(key, bare).map_err(|_| error)),
            Err(_) if key == "lora_targets" => {
                let items = text.trim_matches(['[', ']']).split(',').map(str::trim);
                self.set_value(key, items.collect::<Vec<_>>().into())
            }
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
        *self = Self {
            topics: std::mem::take(&mut self.topics),
            ..changed
        };
        Ok(())
    }

    pub fn keys() -> Vec<String> {
        // JSON, unlike TOML, also lists the keys that have no value.
        match serde_json::to_value(Self::default()) {
            Ok(serde_json::Value::Object(fields)) => fields.into_iter().map(|it| it.0).collect(),
            _ => unreachable!("a struct serialises as an object"),
        }
    }

    pub fn to_toml(&self) -> String {
        let keys = toml::to_string(self).expect("every value was read from TOML");
        keys + &self.topics.each_to_toml()
    }

    /// An automatic precision stays what it was in an `earlier` part of the run.
    pub(crate) fn resolved_for(&self, backend: BackendKind, earlier: Option<Self>) -> Self {
        let precision = match (self.precision, earlier, backend) {
            (Precision::Auto, Some(earlier), _) => earlier.precision,
            (Precision::Auto, _, BackendKind::Cuda) => Precision::Fp16,
            (Precision::Auto, ..) => Precision::F32,
            (chosen, ..) => chosen,
        };
        Self {
            precision,
            topics: TopicKeys::default(),
            ..self.clone()
        }
    }

    /// What `new` changes that bears on the result, in words.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let of_topics = self.topics.differences(&new.topics);
        let [old, new] = [self, new].map(|it| Table::try_from(it).unwrap_or_default());
        let shown = |value: Option<&Value>| value.map_or("unset".into(), Value::to_string);
        (Self::keys().into_iter())
            .filter(|key| !FREE_KEYS.contains(&key.as_str()) && old.get(key) != new.get(key))
            .map(|key| {
                format!(
                    "`{key}` was {} and is {}",
                    shown(old.get(&key)),
                    shown(new.get(&key))
                )
            })
            .chain(of_topics)
            .collect()
    }

    /// A key whose value means nothing without validation data.
    pub(crate) fn needs_validation(&self) -> Option<&'static str> {
        (self.select_by != Criterion::Loss)
            .then_some("select_by")
            .or((self.patience > 0).then_some("patience"))
    }

    /// None for a system that scores no sentences with a network.
    pub(crate) fn design(&self) -> Option<Design> {
        match self.system {
            SystemKind::SciBertSum => Some(Design::SciBertSum),
            SystemKind::BertSum => Some(Design::BertSum),
            SystemKind::SummaRunner => Some(Design::SummaRunner),
            _ => None,
        }
    }

    pub(crate) fn preprocessing(&self, topic: Option<Topic>, unit: InputUnit) -> Preprocessing {
        let mut preprocessing = Preprocessing::new(topic, unit);
        preprocessing.rules = self.rules;
        preprocessing.use_abstract = self.use_abstract;
        preprocessing.max_source_tokens = self.max_source_tokens;
        preprocessing
    }

    pub(crate) fn selection(&self) -> Selection {
        Selection {
            pick: self.pick,
            share: self.summary_share,
            words: self.summary_words,
            blocked_ngram: self.blocked_ngram,
        }
    }

    /// The config of D2S's retriever, which learns from a paper a step.
    pub(crate) fn for_retriever(&self) -> Self {
        Self {
            system: self.system,
            model: self.retriever_model.clone(),
            learning_rate: self.retriever_learning_rate,
            epochs: self.retriever_epochs,
            batch_size: 1,
            max_steps: self.max_steps,
            max_passage_tokens: self.max_passage_tokens,
            max_validation_examples: self.max_validation_examples,
            seed: self.seed,
            devices: self.devices,
            precision: self.precision,
            recompute: self.recompute,
            checkpoint_every: self.checkpoint_every,
            checkpoint_minutes: self.checkpoint_minutes,
            keep_checkpoints: self.keep_checkpoints,
            ..Self::default()
        }
    }

    pub(crate) fn adapter_alpha(&self) -> f64 {
        self.lora_alpha.unwrap_or(2.0 * self.lora_rank as f64)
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
    fn the_topics_table_yields_to_set() {
        let mut config = TrainConfig::parse("epochs = 1\n[topics]\nepochs = 2\nseed = 3").unwrap();
        config.set("seed", "4").unwrap();
        let topics = config.for_topics();
        assert_eq!((config.epochs, topics.epochs, topics.seed), (1, 2, 4));
        assert!(TrainConfig::parse("[topics]\nepochs = 0").is_err());
    }

    #[test]
    fn a_topic_has_keys_of_its_own() {
        let text =
            "beams = 2\n[topics]\nmin_length = 9\n[topics.method]\nmin_length = 70\nbeams = 3";
        let mut config = TrainConfig::parse(text).unwrap().for_topics();
        assert_eq!(TrainConfig::parse(&config.to_toml()).unwrap(), config);
        let before = config.clone();
        config.set("beams", "2").unwrap();
        let decoding = [Topic::Method, Topic::Result]
            .map(|topic| config.for_topic(Some(topic)))
            .map(|own| (own.min_length, own.beams));
        assert_eq!(decoding, [(Some(70), Some(2)), (Some(9), Some(2))]);
        assert_eq!(
            before.differences(&config),
            ["`[topics.method]` has changed"]
        );
    }

    #[test]
    fn the_automatic_precision_is_fp16_on_cuda_only() {
        let config = TrainConfig::parse("precision = 'auto'").unwrap();
        let chosen = [BackendKind::Cuda, BackendKind::Flex]
            .map(|it| config.resolved_for(it, None).precision);
        assert_eq!(chosen, [Precision::Fp16, Precision::F32]);
        let begun = config.resolved_for(BackendKind::Cuda, None);
        assert_eq!(
            config.resolved_for(BackendKind::Flex, Some(begun.clone())),
            begun
        );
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
            ("precision = 'int8'", "expected one of"),
            ("loss_scale = 0.5", "from 1 to 2^60"),
            ("lora_targets = ['query']", "q_proj"),
            ("lora_targets = []", "q_proj"),
            ("devices = 0", "from 1 to 64"),
            (
                "schedule = 'steep'",
                "expected one of `linear`, `cosine`, `constant`",
            ),
            (
                "[topics.methodz]\nbeams = 1",
                "`[topics.methodz]` is no topic",
            ),
            ("[topics.method]\nbeams = 0", "`beams` cannot be 0"),
            (
                "[topics.method]\nrules = 'thesis'",
                "`rules` holds for all topics",
            ),
            ("epochs 3", "is not a TOML config"),
        ] {
            let error = TrainConfig::parse(text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
