//! What a run tells of itself as it goes: JSON Lines, TensorBoard events and a plot.

use std::fs;
use std::path::{Path, PathBuf};

use paperdeck_eval::{Curve, line_plot};
use paperdeck_files::{FileError, Journal, write_atomically};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tensorboard;
use crate::metrics::Metrics;

const METRICS: &str = "metrics.jsonl";
const VALIDATIONS: &str = "validation.jsonl";
const SAMPLES: &str = "samples.jsonl";
const EVENTS: &str = "events.out.tfevents.paperdeck";
const PLOT: &str = "loss.svg";

/// A number that is not finite is written as null.
#[derive(Serialize)]
pub struct StepRecord {
    pub step: usize,
    pub loss: f64,
    pub seconds: f64,
    pub epoch: usize,
    pub learning_rate: f64,
    pub grad_norm: f64,
    pub source_tokens: usize,
    pub target_tokens: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss_scale: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<bool>,
}

#[derive(Serialize)]
pub struct Sample {
    /// Its place among the validation examples, from 1.
    pub example: usize,
    pub text: String,
    pub target: String,
}

#[derive(Serialize)]
struct AtStep<'a, T> {
    step: usize,
    #[serde(flatten)]
    record: &'a T,
}

/// In bytes, at a checkpoint. Resuming cuts each log back to that, so no step is told twice.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Lengths {
    metrics: u64,
    validation: u64,
    samples: u64,
    events: u64,
}

/// How much training a folder of runs has had, however often they were resumed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Effort {
    pub steps: usize,
    /// The most that any of them began.
    pub epochs: usize,
    pub source_tokens: usize,
    /// Of the steps alone.
    pub seconds: f64,
}

impl Effort {
    pub fn of(folder: &Path) -> Self {
        let inner = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path());
        let mut effort = Self::default();
        for line in inner
            .chain([folder.to_owned()])
            .flat_map(|it| lines(&it.join(METRICS)))
        {
            let count = |key: &str| line[key].as_u64().unwrap_or(0) as usize;
            effort.steps += 1;
            effort.epochs = effort.epochs.max(count("epoch"));
            effort.source_tokens += count("source_tokens");
            effort.seconds += line["seconds"].as_f64().unwrap_or(0.0);
        }
        effort
    }
}

fn lines(log: &Path) -> Vec<Value> {
    let text = fs::read_to_string(log).unwrap_or_default();
    text.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

pub struct Logs {
    folder: PathBuf,
    metrics: Journal,
    validation: Journal,
    samples: Journal,
    events: Journal,
}

impl Logs {
    pub fn open(folder: &Path, lengths: Lengths) -> Result<Self, FileError> {
        let open = |name, length| Journal::rewound(&folder.join(name), length);
        let events = open(EVENTS, lengths.events)?;
        if events.settle()? == 0 {
            events.push_bytes(&tensorboard::header())?;
        }
        Ok(Self {
            folder: folder.to_owned(),
            metrics: open(METRICS, lengths.metrics)?,
            validation: open(VALIDATIONS, lengths.validation)?,
            samples: open(SAMPLES, lengths.samples)?,
            events,
        })
    }

    pub fn step(&self, record: &StepRecord) -> Result<(), FileError> {
        self.metrics.push(record)?;
        self.scalars("train", record.step, record)
    }

    pub fn validation(
        &self,
        step: usize,
        record: &Metrics,
        samples: &[Sample],
    ) -> Result<(), FileError> {
        self.validation.push(&AtStep { step, record })?;
        for record in samples {
            self.samples.push(&AtStep { step, record })?;
            let tag = format!("samples/{}", record.example);
            self.events
                .push_bytes(&tensorboard::text(step, &tag, &record.text))?;
        }
        self.scalars("eval", step, record)
    }

    pub fn settle(&self) -> Result<Lengths, FileError> {
        Ok(Lengths {
            metrics: self.metrics.settle()?,
            validation: self.validation.settle()?,
            samples: self.samples.settle()?,
            events: self.events.settle()?,
        })
    }

    pub fn plot(&self, title: &str) -> Result<(), FileError> {
        let curves = [("training", METRICS), ("validation", VALIDATIONS)].map(|(name, file)| {
            let lines = lines(&self.folder.join(file)).into_iter();
            let points = lines.filter_map(|line| line["step"].as_f64().zip(line["loss"].as_f64()));
            let points = points.collect();
            Curve { name, points }
        });
        let svg = line_plot(title, ["step", "loss"], &curves);
        write_atomically(&self.folder.join(PLOT), svg.as_bytes())
    }

    /// Each number of `record`, under the group names that the `transformers` trainer uses.
    fn scalars(&self, group: &str, step: usize, record: &impl Serialize) -> Result<(), FileError> {
        let record = serde_json::to_value(record).unwrap_or_default();
        let fields = record.as_object().into_iter().flatten();
        let numbers = (fields.filter(|(key, _)| *key != "step"))
            .filter_map(|(key, value)| Some((format!("{group}/{key}"), value.as_f64()? as f32)));
        self.events.push_bytes(&tensorboard::scalars(step, numbers))
    }
}
