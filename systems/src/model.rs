//! A network, loaded for inference.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use paperdeck_checkpoints::{Base, Checkpoint, Description, StoredAdapter, is_adapter_folder};
use paperdeck_model::search::Settings;
use paperdeck_model::{Config, Engine, Runtime, Source};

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
