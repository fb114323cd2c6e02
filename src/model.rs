//! A network, loaded for inference.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use paperdeck_checkpoints::{Checkpoint, Description, Hub, Parts};
use paperdeck_data::Topic;
use paperdeck_model::search::Settings;
use paperdeck_model::{Engine, Runtime, Source, batches};
use paperdeck_train::{Models, Recipe, find_models};

/// Sources are decoded together, so that a step reads the weights once for all of them. These
/// bound a batch: by the rows that the decoding kernels are tuned for, and by memory.
const MOST_ROWS: usize = 32;
const MOST_SOURCE_TOKENS: usize = 16_384;

/// The systems that are not networks.
pub const BUILT_IN: [&str; 2] = ["lead", "default"];

/// `name` is a hub name, a Hugging Face folder or a run folder.
pub fn locate(name: &str) -> Result<Models> {
    let folder = Hub::from_environment().locate(name, Parts::All);
    if folder.is_err() && !name.contains('/') {
        log::info!(
            "`slides` and `predict` also take the built-in systems {}",
            BUILT_IN.join(" and ")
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
        Models::One(folder) => {
            let own = Recipe::load(&folder)?.and_then(|recipe| recipe.topic);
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

pub struct Model {
    pub folder: PathBuf,
    pub description: Description,
    pub engine: Box<dyn Engine>,
}

pub struct Generated {
    pub ids: Vec<u32>,
    pub text: String,
}

impl Model {
    pub fn load(folder: &Path, runtime: Runtime) -> Result<Self> {
        let Checkpoint {
            description,
            weights,
        } = Checkpoint::load(folder)?;
        Ok(Self {
            folder: folder.to_owned(),
            engine: runtime.engine(&description.config, weights),
            description,
        })
    }

    /// Calls `finished` with each source's index and result, in order.
    pub fn generate(
        &self,
        sources: &[Source],
        settings: &Settings,
        mut finished: impl FnMut(usize, Generated) -> Result<()>,
    ) -> Result<()> {
        let mut first = 0;
        for batch in batches(
            sources,
            MOST_ROWS / settings.beams,
            MOST_SOURCE_TOKENS,
            |it| it.ids.len(),
        ) {
            let results = (self.engine.generate(batch, settings))
                .with_context(|| self.folder.display().to_string())?;
            for (index, ids) in (first..).zip(results) {
                let text = self.description.tokenizer.text(&ids)?;
                finished(index, Generated { ids, text })?;
            }
            first += batch.len();
        }
        Ok(())
    }
}
