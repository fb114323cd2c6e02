//! The values of a `config.json`, checked as they are read.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Far above any real model, and low enough that a damaged file cannot exhaust memory.
pub const MOST_LAYERS: usize = 256;
pub const LARGEST_SIZE: usize = 1 << 21;

/// A JSON object whose keys have defaults, as in `transformers`.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Map<String, Value>);

impl Fields<'_> {
    /// A null counts as absent.
    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>, String> {
        (self.0.get(key).filter(|value| !value.is_null()))
            .map(|value| T::deserialize(value).map_err(|cause| format!("`{key}`: {cause}")))
            .transpose()
    }

    /// A token id, which newer files wrap in a list.
    pub fn token(self, key: &str, vocabulary: usize) -> Result<Option<u32>, String> {
        let id = match self.get::<Vec<u32>>(key) {
            Ok(Some(ids)) if ids.len() == 1 => Some(ids[0]),
            _ => self.get(key)?,
        };
        match id {
            Some(id) if id as usize >= vocabulary => Err(format!(
                "`{key}` is {id}, but the vocabulary has {vocabulary} tokens"
            )),
            id => Ok(id),
        }
    }

    pub fn size(self, key: &str, default: usize, most: usize) -> Result<usize, String> {
        match self.get(key)?.unwrap_or(default) {
            size if (1..=most).contains(&size) => Ok(size),
            size => Err(format!("`{key}` is {size}; it must be from 1 to {most}")),
        }
    }

    pub fn rate(self, key: &str, default: f32) -> Result<f32, String> {
        match self.get(key)?.unwrap_or(default) {
            rate @ 0.0..1.0 => Ok(rate),
            rate => Err(format!(
                "`{key}` is {rate}; it must be at least 0 and below 1"
            )),
        }
    }

    pub fn epsilon(self, key: &str, default: f32) -> Result<f32, String> {
        match self.rate(key, default)? {
            0.0 => Err(format!("`{key}` is 0; it must be above that")),
            epsilon => Ok(epsilon),
        }
    }

    /// The heads that `width`, which is under `width_key`, is shared among.
    pub fn heads(
        self,
        key: &str,
        default: usize,
        (width_key, width): (&str, usize),
    ) -> Result<usize, String> {
        match self.size(key, default, width.min(MOST_LAYERS))? {
            heads if width % heads == 0 => Ok(heads),
            heads => Err(format!(
                "`{width_key}` ({width}) is no multiple of the {heads} heads of `{key}`"
            )),
        }
    }

    /// The first of `choices` is the default.
    pub fn choice<T: Copy>(self, key: &str, choices: &[(&str, T)]) -> Result<T, String> {
        let name = self.get::<String>(key)?.unwrap_or(choices[0].0.into());
        let found = choices.iter().find(|it| it.0 == name).map(|it| it.1);
        found.ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|it| it.0).collect();
            format!("`{key}` is \"{name}\"; supported: {}", names.join(", "))
        })
    }

    /// A list with one entry for each of `count` things, or one entry for all.
    pub fn spread(self, key: &str, default: Value, count: usize) -> Result<Vec<Value>, String> {
        spread(self.get(key)?.unwrap_or(default), count, key)
    }
}

pub fn spread(value: Value, count: usize, key: &str) -> Result<Vec<Value>, String> {
    match value {
        Value::Array(entries) if entries.len() == count => Ok(entries),
        Value::Array(entries) => Err(format!(
            "`{key}` lists {} values, not {count}",
            entries.len()
        )),
        value => Ok(vec![value; count]),
    }
}
