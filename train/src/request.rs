//! Turns a request into one job a model, and runs them in turn. Whatever can be refused is refused
//! before the first step.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use paperdeck_checkpoints::{Hub, Parts};
use paperdeck_data::Topic;
use paperdeck_files::FileError;
use paperdeck_model::BackendKind;

use crate::corpus::Lessons;
use crate::estimate::{Estimate, Estimator};
use crate::job::{Job, label};
use crate::learner::Fit;
use crate::run::{Inputs, Models, Place, Stage, find_models};
use crate::{Corpus, Measures, Stop, TrainConfig, TrainError};

pub struct Request<'a> {
    pub config: &'a TrainConfig,
    pub corpus: &'a Corpus,
    pub output: &'a Path,
    pub backend: BackendKind,
    /// Go on with any run that is in `output`, and pass over those that have finished.
    pub resume: bool,
}

/// How one model's training went.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub model: PathBuf,
    pub steps: usize,
    /// The step whose weights were kept.
    pub best_step: usize,
    /// Before training and at `best_step`, if there is validation data.
    pub validation: Option<(Measures, Measures)>,
}

impl Request<'_> {
    /// Calls `finished` as each model is done.
    pub fn train(
        &self,
        stop: &Arc<Stop>,
        mut finished: impl FnMut(Outcome),
    ) -> Result<(), TrainError> {
        for mut job in self.jobs(Parts::All)? {
            if stop.is_requested() {
                return Err(TrainError::InterruptedBefore(job.place.folder));
            }
            let stage = job.place.check(&job.config, &job.inputs)?;
            if stage == Stage::New && self.resume {
                log::info!(
                    "{}: has no run to resume, so one starts",
                    job.place.folder.display()
                );
            }
            let weights = (stage != Stage::Finished)
                .then(|| job.load_weights())
                .transpose()?;
            let Some((run, weights)) = job.place.open(&job.config, &job.inputs)?.zip(weights)
            else {
                log::info!("{}: has finished already", job.place.folder.display());
                continue;
            };
            let (devices, stop) = (job.config.devices, Arc::clone(stop));
            finished(self.backend.run(
                devices,
                Fit {
                    job,
                    weights,
                    run,
                    stop,
                },
            )??);
        }
        Ok(())
    }

    /// What `train` would cost. It writes nothing, and needs no weights.
    pub fn estimate(&self) -> Result<Vec<Estimate>, TrainError> {
        let (jobs, backend) = (&self.jobs(Parts::WithoutWeights)?, self.backend);
        Ok(backend.run(1, Estimator { jobs, backend })?)
    }

    fn jobs(&self, parts: Parts) -> Result<Vec<Job>, TrainError> {
        let mut placed = Vec::new();
        for lessons in self.lessons()? {
            let place = Place::new(self.output, lessons.recipe.topic, self.resume)?;
            let config = self
                .config
                .resolved_for(self.backend, place.earlier_config());
            // Before any download.
            self.backend
                .check(config.devices, config.precision.half())?;
            place.check(&config, &Inputs::default())?;
            placed.push((lessons, place, config));
        }
        let base = Hub::from_environment().locate(&self.config.model, parts)?;
        let models = find_models(&base)?;
        let jobs = placed.into_iter().map(|(lessons, place, config)| {
            let start = starting_point(&models, &base, lessons.recipe.topic)?;
            let job = Job::new(&config, start, lessons, place)?;
            job.place.check(&config, &job.inputs)?;
            Ok(job)
        });
        jobs.collect()
    }

    fn lessons(&self) -> Result<Vec<Lessons>, TrainError> {
        let all = self.corpus.lessons(self.config).into_iter();
        let (mut lessons, empty): (Vec<_>, Vec<_>) = all.partition(|it| !it.train.is_empty());
        let empty: Vec<_> = empty.iter().map(|it| label(it.recipe.topic)).collect();
        if lessons.is_empty() {
            return Err(TrainError::NoExamples(empty.join(" or ")));
        }
        for topic in empty {
            log::warn!("skipping {topic}: no training paper has it in both the paper and its talk");
        }
        for lessons in &mut lessons {
            (lessons.validation)
                .truncate(self.config.max_validation_examples.unwrap_or(usize::MAX));
            if let Some(key) = self
                .config
                .needs_validation()
                .filter(|_| lessons.validation.is_empty())
            {
                let label = label(lessons.recipe.topic);
                return Err(TrainError::NoValidation { key, label });
            }
        }
        Ok(lessons)
    }
}

fn starting_point<'a>(
    models: &'a Models,
    base: &Path,
    topic: Option<Topic>,
) -> Result<&'a Path, FileError> {
    match models {
        Models::One(folder) => Ok(folder),
        Models::ByTopic(folders) => {
            let folder = topic.and_then(|topic| folders.get(&topic));
            folder.map(PathBuf::as_path).ok_or_else(|| {
                let problem = format!(
                    "has no model for {}; set `model` to one of its topics' folders",
                    label(topic)
                );
                FileError::new(base, problem)
            })
        }
    }
}
