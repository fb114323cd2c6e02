//! Everything but the weights that one model's training needs.

use std::path::{Path, PathBuf};

use paperdeck_checkpoints::{Base, checksum_of, is_adapter_folder};
use paperdeck_files::FileError;
use paperdeck_model::Weights;

use crate::batching::{Order, Sampler};
use crate::run::{Inputs, LockedRun, RunFolder, Stage};
use crate::tasks::{Sizes, Summarisation, Task};
use crate::{TrainConfig, TrainError};

pub struct Job {
    pub label: &'static str,
    pub config: TrainConfig,
    pub run: RunFolder,
    /// The folder of the model that training starts from.
    start: PathBuf,
    pub task: Task,
    pub train: Sizes,
    pub validation: Sizes,
    pub inputs: Inputs,
}

impl Job {
    /// `papers` is the checksum of the dataset that the examples were made from.
    pub fn new(
        label: &'static str,
        config: TrainConfig,
        run: RunFolder,
        start: &Path,
        task: Task,
        papers: Option<u32>,
    ) -> Result<Self, TrainError> {
        let [train, validation] = task.sizes();
        if train.sources.is_empty() {
            return Err(TrainError::NoExamples("related".into()));
        }
        if let Some(key) = config
            .needs_validation()
            .filter(|_| validation.sources.is_empty())
        {
            return Err(TrainError::NoValidation { key, label });
        }
        let mut inputs = Inputs::new(&train, &validation, Some(start));
        inputs.papers = papers;
        Ok(Self {
            label,
            config,
            run,
            start: start.to_owned(),
            task,
            train,
            validation,
            inputs,
        })
    }

    /// Refuses what its folder holds, if this job cannot go on with that.
    pub fn check(&self) -> Result<Stage, FileError> {
        self.run.check(&self.config, &self.inputs)
    }

    /// Keeps examples that were made from papers in `run`, or takes those that it kept.
    pub fn pin_examples(&mut self, run: &LockedRun) -> Result<(), FileError> {
        let path = run.examples();
        if self.inputs.papers.is_none() {
            return Ok(());
        }
        let Some(earlier) = &run.earlier else {
            return self.task.keep_examples(&path);
        };
        let restored = (self.task).restore_examples(&path, |kept| earlier.has_examples(kept));
        let sizes = self.task.sizes();
        match restored {
            Ok(()) => {}
            Err(_) if earlier.has_examples(&sizes) => {
                self.task.keep_examples(&path)?;
                run.rewrite_manifest(&self.inputs)?;
            }
            Err(error) => {
                let cause = match earlier.papers {
                    Some(_) => error.to_string(),
                    None => "an earlier release began it, and did not keep them; check that this is the same dataset".into(),
                };
                log::warn!(
                    "{}: its examples now come out differently, so it goes on with the new ones and will not equal an unbroken run ({cause})",
                    run.folder.display()
                );
            }
        }
        [self.train, self.validation] = sizes;
        Ok(())
    }

    /// Also notes their checksum among the job's inputs.
    pub fn load_weights(&mut self) -> Result<Weights, TrainError> {
        let weights = match &self.task {
            Task::Summarisation(_) => Summarisation::weights(&self.start, &self.config)?,
            Task::SentenceScoring(it) => it.bert.weights(&self.start)?,
            Task::Retrieval(it) => it.bert.weights(&self.start)?,
        };
        self.inputs.weights = Some(checksum_of(&weights));
        Ok(weights)
    }

    /// How a result that does not hold those weights refers to them, once they are loaded.
    pub fn base(&self) -> Option<Base> {
        let checksum = self.inputs.weights?;
        let name = match self.start.canonicalize() {
            Ok(folder) if Path::new(&self.config.model).exists() => folder.display().to_string(),
            _ => self.config.model.clone(),
        };
        Some(Base { name, checksum })
    }

    pub fn starts_from_an_adapter(&self) -> bool {
        is_adapter_folder(&self.start)
    }

    /// The first epoch.
    pub fn sampler(&self) -> Sampler {
        let config = &self.config;
        let size =
            (config.batch_size.saturating_mul(config.accumulation)).saturating_mul(config.devices);
        let order = Order {
            shuffle_seed: config.shuffle.then_some(config.seed),
            by_length: config.group_by_length,
        };
        Sampler::new(self.train.sources.clone(), size, order)
    }

    pub fn total_steps(&self) -> usize {
        (self.config.max_steps).unwrap_or(self.config.epochs * self.sampler().per_epoch())
    }

    pub fn validation_interval(&self) -> usize {
        let by_epoch = (!self.validation.sources.is_empty()).then(|| self.sampler().per_epoch());
        (self.config.validate_every.or(by_epoch)).unwrap_or(self.total_steps())
    }

    pub fn is_validated_at(&self, step: usize) -> bool {
        step >= self.total_steps() || step.is_multiple_of(self.validation_interval())
    }

    pub fn diverged(&self, step: usize) -> TrainError {
        let advice = match self.config.precision.half() {
            Some(_) => "Lower `learning_rate`, or use another `precision`",
            None => "Lower `learning_rate`, or check the model's weights",
        };
        TrainError::Diverged { step, advice }
    }

    pub fn interrupted(&self, step: usize) -> TrainError {
        let folder = self.run.folder.clone();
        TrainError::Interrupted { folder, step }
    }
}
