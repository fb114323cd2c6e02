//! From the name of a model to its folders.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use paperdeck_checkpoints::{Hub, Parts, pretrained};
use paperdeck_data::Topic;

use crate::{ModelKind, Models, Preprocessing, find_models};

/// The systems that are not networks.
const BUILT_IN: [&str; 6] = ["default", "ranker", "textrank", "lead", "lead20", "oracle"];

/// `name` is a hub name, a Hugging Face folder or a run folder.
pub fn locate(name: &str) -> Result<Models> {
    ensure!(
        !BUILT_IN.contains(&name) || Path::new(name).is_dir(),
        "{name} is a built-in system, which has no folder; `slides` and `predict` take it by its name"
    );
    let folder = Hub::from_environment().locate(name, Parts::All);
    if folder.is_err() && !name.contains('/') {
        log::info!(
            "`slides` and `predict` also take the built-in systems {}",
            BUILT_IN.join(", ") + " and " + pretrained::LED
        );
    }
    Ok(find_models(&folder?)?)
}

/// The one folder that `name` stands for; `topic` picks among a run's.
pub fn locate_one(name: &str, topic: Option<Topic>) -> Result<PathBuf> {
    ensure!(
        !BUILT_IN.contains(&name),
        "{name} is a built-in system, and this command needs a network; for a folder of that name, write ./{name}"
    );
    let mut folders = match locate(name)? {
        Models::D2s { generator, .. } => {
            ensure!(
                topic.is_none(),
                "{name} is a D2S model, which has no topics; drop --topic"
            );
            return Ok(generator);
        }
        Models::One(folder) => {
            ensure!(
                ModelKind::of(&folder) == ModelKind::Seq2Seq,
                "{name} picks or finds text and writes none; `predict`, `slides` and `export` take it, without --topic"
            );
            let own = Preprocessing::load(&folder)?.and_then(|preprocessing| preprocessing.topic);
            if let Some(own) = own.filter(|&own| topic.is_some_and(|topic| topic != own)) {
                bail!("{name} is the model for {own}; drop --topic, or name the whole run");
            }
            return Ok(folder);
        }
        Models::ByTopic(folders) => folders,
    };
    let topics: Vec<_> = folders.keys().copied().collect();
    let chosen = topic.or(topics.first().copied().filter(|_| topics.len() == 1));
    match chosen.and_then(|topic| folders.remove(&topic)) {
        Some(folder) => Ok(folder),
        None => {
            let names: Vec<_> = topics.iter().map(|topic| topic.name()).collect();
            bail!(
                "{name} holds a model for each of {}; choose one with --topic",
                names.join(", ")
            )
        }
    }
}
