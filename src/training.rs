//! Finds a training run's config and data.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use paperdeck_data::{Topic, read_pairs};
use paperdeck_files::read_text;
use paperdeck_train::{Corpus, TrainConfig};

use crate::builtin::{self, PRESETS};
use crate::wrong_call::WrongCall;

/// `name` is a preset's, or a file's path.
pub fn read_config(name: &str) -> Result<TrainConfig> {
    let text = match PRESETS.iter().find(|(preset, _)| *preset == name) {
        Some((_, text)) => (*text).to_owned(),
        None if Path::new(name).exists() => read_text(Path::new(name))?,
        None => {
            let presets = PRESETS.map(|(preset, _)| preset).join(", ");
            bail!("{name}: no such file or preset; the presets are {presets}")
        }
    };
    TrainConfig::parse(&text).with_context(|| name.to_owned())
}

/// `changes` are as `--set` takes them.
pub fn apply_changes(config: &mut TrainConfig, changes: &[String]) -> Result<(), WrongCall> {
    for change in changes {
        let wrong = |problem: &str| WrongCall(format!("--set {change}: {problem}"));
        let (key, value) = change
            .split_once('=')
            .ok_or_else(|| wrong("write it as KEY=VALUE"))?;
        config
            .set(key.trim(), value.trim())
            .map_err(|error| wrong(&error.to_string()))?;
    }
    Ok(())
}

pub fn read_corpus(config: &TrainConfig, topic: Option<Topic>) -> Result<Corpus> {
    let data = config
        .data
        .as_deref()
        .context("no training data: set the key `data`")?;
    let path = Path::new(data);
    if path.is_dir() || builtin::is_examples(path) {
        ensure!(
            config.validation_data.is_none(),
            "{data} is a dataset, with a validation split of its own; `validation_data` is for PAIRS"
        );
        return Ok(Corpus::Papers {
            dataset: builtin::dataset(path)?,
            topics: topic.map_or(Topic::ALL.to_vec(), |topic| vec![topic]),
        });
    }
    let train = read_pairs(path, true)?;
    ensure!(
        topic.is_none(),
        "{data} is a PAIRS file, which has no topics; drop --topic"
    );
    let validation = (config.validation_data.as_ref()).map(|it| read_pairs(Path::new(it), true));
    Ok(Corpus::Pairs {
        train,
        validation: validation.transpose()?.unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_valid() {
        for (name, _) in PRESETS {
            assert_ne!(read_config(name).unwrap(), TrainConfig::default());
        }
    }

    #[test]
    fn every_key_is_in_the_manual() {
        let manual = include_str!("../docs/training.md");
        for key in TrainConfig::keys() {
            assert!(manual.contains(&format!("`{key}`")), "{key}");
        }
    }
}
