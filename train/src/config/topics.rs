//! A config's `[topics]` table, and its tables for single topics.

use paperdeck_data::{PerTopic, Topic};
use toml::{Table, Value};

use super::error::ConfigError;

/// These decide how a dataset is read and shared out, or what all of its models start from.
const SHARED_KEYS: [&str; 7] = [
    "system",
    "model",
    "data",
    "validation_data",
    "rules",
    "rewrite_words",
    "preview",
];

/// Keys that hold only where a model is trained for each topic.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TopicKeys {
    pub all: Table,
    pub each: PerTopic<Table>,
}

impl TopicKeys {
    pub fn parse(table: Value) -> Result<Self, ConfigError> {
        let Value::Table(table) = table else {
            let problem = "`topics` must be a table of keys; --topic chooses one";
            return Err(ConfigError(problem.into()));
        };
        let mut keys = Self::default();
        for (name, value) in table {
            let Value::Table(own) = value else {
                keys.all.insert(name, value);
                continue;
            };
            let topic: Topic = name.parse().map_err(|_| {
                let names = Topic::ALL.map(Topic::name).join(", ");
                ConfigError(format!("`[topics.{name}]` is no topic; they are {names}"))
            })?;
            if let Some(key) = SHARED_KEYS.iter().find(|&&key| own.contains_key(key)) {
                return Err(ConfigError(format!(
                    "`{key}` holds for all topics; move it out of `[topics.{name}]`"
                )));
            }
            keys.each.insert(topic, own);
        }
        Ok(keys)
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        std::iter::once(&self.all).chain(self.each.values())
    }

    pub fn remove(&mut self, key: &str) {
        self.all.remove(key);
        self.each.retain(|_, own| {
            own.remove(key);
            !own.is_empty()
        });
    }

    pub fn each_to_toml(&self) -> String {
        (self.each.iter())
            .map(|(topic, own)| format!("\n[topics.{}]\n{own}", topic.name()))
            .collect()
    }

    /// Of the single topics' tables, in words.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        (Topic::ALL.iter())
            .filter(|topic| self.each.get(topic) != new.each.get(topic))
            .map(|topic| format!("`[topics.{}]` has changed", topic.name()))
            .collect()
    }
}
