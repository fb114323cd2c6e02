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
use paperdeck_systems::runs::GENERATOR;
use paperdeck_systems::{InputUnit, Models, Preprocessing, find_models};

use crate::corpus::TextPairs;
use crate::estimate::{Estimate, Estimator};
use crate::job::Job;
use crate::run::{Inputs, RunFolder, Stage};
use crate::tasks::{SentenceScoring, Summarisation, Task};
use crate::trainer::{Fit, Outcome};
use crate::{Corpus, Stop, SystemKind, TrainConfig, TrainError};

pub struct Request<'a> {
    pub config: &'a TrainConfig,
    pub corpus: &'a Corpus,
    pub output: &'a Path,
    pub backend: BackendKind,
    /// Go on with any run that is in `output`, and pass over those that have finished.
    pub resume: bool,
}

/// Where a job's run goes, and its config there.
struct Destination {
    run: RunFolder,
    config: TrainConfig,
    stage: Stage,
    /// The checksum of the dataset, unless the corpus is PAIRS.
    papers: Option<u32>,
}

impl Request<'_> {
    /// Calls `finished` as each model is done.
    pub fn train(&self, stop: &Stop, mut finished: impl FnMut(Outcome)) -> Result<(), TrainError> {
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
    fn run(&self, mut job: Job, stop: &Stop) -> Result<Option<Outcome>, TrainError> {
        if stop.is_requested() {
            return Err(TrainError::InterruptedBefore(job.run.folder));
        }
        let stage = job.check()?;
        if stage == Stage::New && self.resume {
            log::info!(
                "{}: has no run to resume, so one starts",
                job.run.folder.display()
            );
        }
        let weights = (stage != Stage::Finished)
            .then(|| job.load_weights())
            .transpose()?;
        let Some((run, weights)) = job.run.open(&job.config, &job.inputs)?.zip(weights) else {
            log::info!("{}: has finished already", job.run.folder.display());
            if !job.run.had_same_data(&job.inputs)? {
                log::warn!(
                    "{}: its examples now come out differently; check that this is the dataset that it learnt from",
                    job.run.folder.display()
                );
            }
            return Ok(None);
        };
        job.pin_examples(&run)?;
        let (devices, backend) = (job.config.devices, self.backend);
        self.backend
            .run(
                devices,
                Fit {
                    job,
                    weights,
                    run,
                    backend,
                    stop,
                },
            )?
            .map(Some)
    }

    fn jobs(&self, parts: Parts) -> Result<Vec<Job>, TrainError> {
        if let Some(design) = self.config.design() {
            return Ok(vec![self.scoring_job(design, parts)?]);
        }
        let (config, mut planned) = (&self.summarisation_config(), Vec::new());
        for texts in self.texts(config)? {
            let topic = texts.preprocessing.topic;
            let destination = self.destination(&config.for_topic(topic), topic.map(Topic::name))?;
            planned.push((destination, texts));
        }
        let base = Hub::from_environment().locate(&self.config.model, parts)?;
        let models = find_models(&base)?;
        let jobs = planned.into_iter().map(|(destination, texts)| {
            let job = destination
                .summarisation_job(starting_point(&models, &base, &texts.preprocessing)?, texts)?;
            job.check()?;
            Ok(job)
        });
        jobs.collect()
    }

    /// A run that was begun before its config had a `[topics]` table goes on without it.
    fn summarisation_config(&self) -> TrainConfig {
        let began_without = |topic: Topic| {
            let run = RunFolder::new(self.output, Some(topic.name()), true).ok();
            run.and_then(|run| run.earlier_config())
                .is_some_and(|earlier| {
                    let began_with = |config: &TrainConfig| {
                        let own = config.for_topic(Some(topic));
                        earlier
                            .differences(&own.resolved_for(self.backend, Some(earlier.clone())))
                            .is_empty()
                    };
                    began_with(self.config) && !began_with(&self.config.for_topics())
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
        let (dataset, destination) = (self.papers()?, self.destination(self.config, None)?);
        if self.config.lora_rank > 0 {
            return Err(TrainError::Unfit(
                "`lora_rank` is for models that write; set `freeze_encoder` for a cheap run",
            ));
        }
        let start = only_model(&self.config.model, parts)?;
        let task = Task::SentenceScoring(Arc::new(SentenceScoring::new(
            &destination.config,
            design,
            &start,
            dataset,
        )?));
        let label = match design {
            Design::SciBertSum => "scibertsum",
            Design::BertSum => "bertsum",
            Design::SummaRunner => "summarunner",
        };
        Job::new(
            label,
            destination.config,
            destination.run,
            &start,
            task,
            destination.papers,
        )
    }

    /// Refuses what it can before any download.
    fn destination(
        &self,
        config: &TrainConfig,
        part: Option<&str>,
    ) -> Result<Destination, TrainError> {
        let run = RunFolder::new(self.output, part, self.resume)?;
        let config = config.resolved_for(self.backend, run.earlier_config());
        self.backend
            .check(config.devices, config.precision.half())?;
        let stage = run.check(&config, &Inputs::default())?;
        Ok(Destination {
            run,
            config,
            stage,
            papers: self.corpus.papers_checksum(),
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

    fn texts(&self, config: &TrainConfig) -> Result<Vec<TextPairs>, TrainError> {
        let all = match self.corpus {
            _ if config.system == SystemKind::Sections => {
                vec![TextPairs::of_sections(self.papers()?, config)]
            }
            Corpus::Papers { dataset, topics } => TextPairs::of_topics(dataset, topics, config),
            Corpus::Pairs { train, validation } => vec![TextPairs {
                preprocessing: config.preprocessing(None, InputUnit::Topic),
                train: train.clone(),
                validation: validation.clone(),
            }],
        };
        let (texts, empty): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| !it.train.is_empty());
        let empty: Vec<_> = empty.iter().map(|it| label(&it.preprocessing)).collect();
        if texts.is_empty() {
            return Err(TrainError::NoExamples(empty.join(" or ")));
        }
        for topic in empty {
            log::warn!("skipping {topic}: no training paper has it in both the paper and its talk");
        }
        for own in texts.iter().filter(|own| own.validation.is_empty()) {
            if let Some(key) = config.for_topic(own.preprocessing.topic).needs_validation() {
                let label = label(&own.preprocessing);
                return Err(TrainError::NoValidation { key, label });
            }
        }
        Ok(texts)
    }
}

impl Destination {
    fn summarisation_job(self, start: &Path, mut texts: TextPairs) -> Result<Job, TrainError> {
        (texts.validation).truncate(self.config.max_validation_examples.unwrap_or(usize::MAX));
        let label = label(&texts.preprocessing);
        let task = Task::Summarisation(Arc::new(Summarisation::new(
            &self.config,
            start,
            texts,
            label,
        )?));
        Job::new(label, self.config, self.run, start, task, self.papers)
    }
}

fn label(preprocessing: &Preprocessing) -> &'static str {
    match preprocessing.unit {
        InputUnit::Topic => preprocessing.topic.map_or("pairs", Topic::name),
        InputUnit::Section => "section",
        InputUnit::Slide => GENERATOR,
    }
}

fn starting_point<'a>(
    models: &'a Models,
    base: &Path,
    preprocessing: &Preprocessing,
) -> Result<&'a Path, FileError> {
    let folder = match models {
        Models::One(folder)
        | Models::D2s {
            generator: folder, ..
        } => Some(folder),
        Models::ByTopic(folders) => preprocessing.topic.and_then(|topic| folders.get(&topic)),
    };
    folder.map(PathBuf::as_path).ok_or_else(|| {
        let problem = format!(
            "has no model for {}; set `model` to one of its topics' folders",
            label(preprocessing)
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
