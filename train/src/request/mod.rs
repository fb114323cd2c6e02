//! Turns a request into one job a model, and runs them in turn. Whatever can be refused is refused
//! before the first step.

mod d2s;
mod light;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use paperdeck_checkpoints::{Hub, Parts};
use paperdeck_data::{Dataset, Topic};
use paperdeck_files::FileError;
use paperdeck_model::{BackendKind, Design};

use crate::corpus::Lessons;
use crate::estimate::{Estimate, Estimator};
use crate::job::Job;
use crate::learner::Fit;
use crate::run::{Inputs, Models, Place, Stage, find_models};
use crate::subjects::{Scoring, Subject, Writing};
use crate::{Corpus, Measures, Recipe, Stop, SystemKind, TrainConfig, TrainError, Unit};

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

/// Where a job's run goes, and its config there.
struct Site {
    place: Place,
    config: TrainConfig,
    stage: Stage,
}

impl Request<'_> {
    /// Calls `finished` as each model is done.
    pub fn train(
        &self,
        stop: &Arc<Stop>,
        mut finished: impl FnMut(Outcome),
    ) -> Result<(), TrainError> {
        let mut run = |job| {
            self.run(job, stop)
                .map(|outcome| outcome.into_iter().for_each(&mut finished))
        };
        match self.config.system {
            SystemKind::Ranker | SystemKind::Forecast => {
                self.fit_light().map(|it| it.into_iter().for_each(finished))
            }
            SystemKind::D2s => self.train_d2s(run),
            _ => self.jobs(Parts::All)?.into_iter().try_for_each(&mut run),
        }
    }

    /// What `train` would cost. It writes nothing, and needs no weights.
    pub fn estimate(&self) -> Result<Vec<Estimate>, TrainError> {
        let jobs = match self.config.system {
            SystemKind::Ranker | SystemKind::Forecast => return Ok(vec![self.estimate_light()?]),
            SystemKind::D2s => self.d2s_stand_ins()?,
            _ => self.jobs(Parts::WithoutWeights)?,
        };
        let (jobs, backend) = (&jobs, self.backend);
        backend.run(1, Estimator { jobs, backend })?
    }

    /// None if it had finished already.
    fn run(&self, mut job: Job, stop: &Arc<Stop>) -> Result<Option<Outcome>, TrainError> {
        if stop.is_requested() {
            return Err(TrainError::InterruptedBefore(job.place.folder));
        }
        let stage = job.check()?;
        if stage == Stage::New && self.resume {
            log::info!(
                "{}: has no run to resume, so one starts",
                job.place.folder.display()
            );
        }
        let weights = (stage != Stage::Finished)
            .then(|| job.load_weights())
            .transpose()?;
        let Some((run, weights)) = job.place.open(&job.config, &job.inputs)?.zip(weights) else {
            log::info!("{}: has finished already", job.place.folder.display());
            return Ok(None);
        };
        let (devices, stop) = (job.config.devices, Arc::clone(stop));
        self.backend
            .run(
                devices,
                Fit {
                    job,
                    weights,
                    run,
                    stop,
                },
            )?
            .map(Some)
    }

    fn jobs(&self, parts: Parts) -> Result<Vec<Job>, TrainError> {
        if let Some(design) = self.config.design() {
            return Ok(vec![self.scoring_job(design, parts)?]);
        }
        let (config, mut placed) = (&self.writers_config(), Vec::new());
        for lessons in self.lessons(config)? {
            let topic = lessons.recipe.topic;
            let site = self.site(&config.for_topic(topic), topic.map(Topic::name))?;
            placed.push((site, lessons));
        }
        let base = Hub::from_environment().locate(&self.config.model, parts)?;
        let models = find_models(&base)?;
        let jobs = placed.into_iter().map(|(site, lessons)| {
            let job =
                site.writing_job(starting_point(&models, &base, &lessons.recipe)?, lessons)?;
            job.check()?;
            Ok(job)
        });
        jobs.collect()
    }

    /// A run that was begun before its config had a `[topics]` table goes on without it.
    fn writers_config(&self) -> TrainConfig {
        let began_without = |topic: Topic| {
            let place = Place::new(self.output, Some(topic.name()), true);
            place
                .ok()
                .and_then(|it| it.earlier_config())
                .is_some_and(|earlier| {
                    let plain = self
                        .config
                        .resolved_for(self.backend, Some(earlier.clone()));
                    earlier.differences(&plain).is_empty()
                })
        };
        match self.corpus {
            Corpus::Papers { .. } if !Topic::ALL.into_iter().any(began_without) => {
                self.config.for_topics()
            }
            _ => self.config.clone(),
        }
    }

    fn scoring_job(&self, design: Design, parts: Parts) -> Result<Job, TrainError> {
        let (dataset, site) = (self.papers()?, self.site(self.config, None)?);
        if self.config.lora_rank > 0 {
            return Err(TrainError::Unfit(
                "`lora_rank` is for models that write; set `freeze_encoder` for a cheap run",
            ));
        }
        let start = only_model(&self.config.model, parts)?;
        let subject = Subject::Scoring(Arc::new(Scoring::new(
            &site.config,
            design,
            &start,
            dataset,
        )?));
        let label = match design {
            Design::SciBertSum => "scibertsum",
            Design::BertSum => "bertsum",
            Design::SummaRunner => "summarunner",
        };
        Job::new(label, site.config, site.place, &start, subject)
    }

    /// Refuses what it can before any download.
    fn site(&self, config: &TrainConfig, part: Option<&str>) -> Result<Site, TrainError> {
        let place = Place::new(self.output, part, self.resume)?;
        let config = config.resolved_for(self.backend, place.earlier_config());
        self.backend
            .check(config.devices, config.precision.half())?;
        let stage = place.check(&config, &Inputs::default())?;
        Ok(Site {
            place,
            config,
            stage,
        })
    }

    /// For a system that learns from whole papers.
    fn papers(&self) -> Result<&Dataset, TrainError> {
        match self.corpus {
            Corpus::Papers { dataset, topics } if topics.len() > 1 => Ok(dataset),
            Corpus::Papers { .. } => Err(TrainError::Unfit(
                "this `system` has no model for each topic; drop --topic",
            )),
            Corpus::Pairs { .. } => Err(TrainError::Unfit(
                "this `system` learns from papers and their talks; give a DATASET, not PAIRS",
            )),
        }
    }

    fn lessons(&self, config: &TrainConfig) -> Result<Vec<Lessons>, TrainError> {
        let all = match self.corpus {
            _ if config.system == SystemKind::Sections => {
                vec![Lessons::of_sections(self.papers()?, config)]
            }
            Corpus::Papers { dataset, topics } => Lessons::of_topics(dataset, topics, config),
            Corpus::Pairs { train, validation } => vec![Lessons {
                recipe: Recipe::new(config, None, Unit::Topic),
                train: train.clone(),
                validation: validation.clone(),
            }],
        };
        let (lessons, empty): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| !it.train.is_empty());
        let empty: Vec<_> = empty.iter().map(|it| label(&it.recipe)).collect();
        if lessons.is_empty() {
            return Err(TrainError::NoExamples(empty.join(" or ")));
        }
        for topic in empty {
            log::warn!("skipping {topic}: no training paper has it in both the paper and its talk");
        }
        for own in lessons.iter().filter(|own| own.validation.is_empty()) {
            if let Some(key) = config.for_topic(own.recipe.topic).needs_validation() {
                let label = label(&own.recipe);
                return Err(TrainError::NoValidation { key, label });
            }
        }
        Ok(lessons)
    }
}

impl Site {
    fn writing_job(self, start: &Path, mut lessons: Lessons) -> Result<Job, TrainError> {
        (lessons.validation).truncate(self.config.max_validation_examples.unwrap_or(usize::MAX));
        let label = label(&lessons.recipe);
        let subject =
            Subject::Writing(Arc::new(Writing::new(&self.config, start, lessons, label)?));
        Job::new(label, self.config, self.place, start, subject)
    }
}

fn label(recipe: &Recipe) -> &'static str {
    match recipe.unit {
        Unit::Topic => recipe.topic.map_or("pairs", Topic::name),
        Unit::Section => "section",
        Unit::Slide => crate::run::GENERATOR,
    }
}

fn starting_point<'a>(
    models: &'a Models,
    base: &Path,
    recipe: &Recipe,
) -> Result<&'a Path, FileError> {
    let folder = match models {
        Models::One(folder)
        | Models::D2s {
            generator: folder, ..
        } => Some(folder),
        Models::ByTopic(folders) => recipe.topic.and_then(|topic| folders.get(&topic)),
    };
    folder.map(PathBuf::as_path).ok_or_else(|| {
        let problem = format!(
            "has no model for {}; set `model` to one of its topics' folders",
            label(recipe)
        );
        FileError::new(base, problem)
    })
}

fn only_model(name: &str, parts: Parts) -> Result<PathBuf, TrainError> {
    let base = Hub::from_environment().locate(name, parts)?;
    match find_models(&base)? {
        Models::One(folder) => Ok(folder),
        _ => Err(FileError::new(&base, "holds several models; name one of its folders").into()),
    }
}
