//! A network, loaded for inference.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use paperdeck_checkpoints::{
    Base, Checkpoint, Description, Hub, Parts, StoredAdapter, is_adapter_folder,
};
use paperdeck_data::Topic;
use paperdeck_model::search::Settings;
use paperdeck_model::{Config, Engine, Runtime, Source};
use paperdeck_train::{Content, Models, Recipe, find_models};

/// The systems that are not networks.
pub const BUILT_IN: [&str; 6] = ["default", "ranker", "textrank", "lead", "lead20", "oracle"];

/// `name` is a hub name, a Hugging Face folder or a run folder.
pub fn locate(name: &str) -> Result<Models> {
    let folder = Hub::from_environment().locate(name, Parts::All);
    if folder.is_err() && !name.contains('/') {
        log::info!(
            "`slides` and `predict` also take the built-in systems {}",
            BUILT_IN.join(", ")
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
                Content::of(&folder) == Content::Writer,
                "{name} picks or finds text and writes none; `predict`, `slides` and `export` take it, without --topic"
            );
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

/// Loads models one after another. Adapters on one base share its weights, which are read once.
pub struct Loader {
    runtime: Runtime,
    base: Option<(Base, Config, Box<dyn Engine>)>,
}

impl Loader {
    pub fn new(runtime: Runtime) -> Self {
        Self {
            runtime,
            base: None,
        }
    }

    pub fn load(&mut self, folder: &Path) -> Result<Model> {
        let (description, engine) = if is_adapter_folder(folder) {
            let description = Description::load(folder)?;
            let engine = self.adapt(folder, &description.config)?;
            (description, engine)
        } else {
            self.base = None;
            let Checkpoint {
                description,
                weights,
            } = Checkpoint::load(folder)?;
            let engine = self.runtime.backend.engine(&description.config, weights)?;
            (description, engine)
        };
        Ok(Model {
            folder: folder.to_owned(),
            description,
            engine: engine.with_precision(self.runtime.precision),
        })
    }

    fn adapt(&mut self, folder: &Path, config: &Config) -> Result<Box<dyn Engine>> {
        let StoredAdapter { adapter, base } =
            StoredAdapter::load(folder, config)?.context("the adapter is gone")?;
        let kept = (self.base.take()).filter(|(held, shape, _)| *held == base && shape == config);
        let engine = match kept {
            Some((.., engine)) => engine,
            None => {
                log::info!("loading the base model {}", base.name);
                self.runtime
                    .backend
                    .engine(config, base.load(folder, config)?)?
            }
        };
        Ok(self
            .base
            .insert((base, config.clone(), engine))
            .2
            .adapted(&adapter))
    }
}

impl Model {
    /// Calls `finished` with each source's index and result, in order.
    pub fn generate(
        &self,
        sources: &[Source],
        settings: &Settings,
        mut finished: impl FnMut(usize, Generated) -> Result<()>,
    ) -> Result<()> {
        let mut first = 0;
        for batch in settings.batches(sources) {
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
