//! A run's `checkpoints/`: `step-N` to resume from, and `best-N`, the best model so far.
//!
//! A folder takes its name only when it is whole, and is removed only when newer ones stand.

use std::fs;
use std::path::{Path, PathBuf};

use paperdeck_checkpoints::{Pending, write_tensors};
use paperdeck_files::{
    Checksums, FileError, StagedFolder, read_json, read_versioned, remove_folder, write_json,
};
use paperdeck_systems::runs::{CHECKPOINTS, MODEL};
use serde::{Deserialize, Serialize};

use super::logs::Lengths;
use crate::TrainConfig;
use crate::metrics::Metrics;
use crate::scaler::Scaler;

const FORMAT_VERSION: u32 = 1;
const STATE: &str = "state.json";
const CHECKSUMS: &str = "checksums.json";
const TENSORS: &str = "state.safetensors";
pub const EXAMPLES: &str = "examples.json";
const STEP: &str = "step";
const BEST: &str = "best";

/// How far a run has come. The rate, the examples and the dropout masks of a step all follow from
/// its number and the config's seed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TrainerState {
    pub step: usize,
    /// The steps that changed the weights, and were not skipped.
    pub updates: usize,
    pub scaler: Option<Scaler>,
    pub last_validated: Option<usize>,
    pub before_training: Option<Metrics>,
    pub best: Option<Best>,
    pub validations_since_best: usize,
}

impl TrainerState {
    pub fn new(config: &TrainConfig) -> Self {
        let is_scaled = config.precision.half().is_some();
        Self {
            scaler: is_scaled.then(|| Scaler::new(config.loss_scale as f32)),
            ..Self::default()
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Best {
    pub step: usize,
    /// None without validation data.
    #[serde(rename = "measures")]
    pub metrics: Option<Metrics>,
    checksums: Checksums,
}

#[derive(Serialize, Deserialize)]
struct State {
    format_version: u32,
    #[serde(flatten)]
    state: TrainerState,
    logs: Lengths,
}

pub struct Resumed {
    pub state: TrainerState,
    pub logs: Lengths,
    pub tensors: PathBuf,
}

pub struct Checkpoints {
    run: PathBuf,
    most: usize,
    /// Oldest first: each one's step, and the step of the best model that it refers to.
    kept: Vec<(usize, Option<usize>)>,
}

impl Checkpoints {
    pub fn new(run: &Path, most: usize) -> Self {
        Self {
            run: run.to_owned(),
            most,
            kept: Vec::new(),
        }
    }

    pub fn last_step(&self) -> Option<usize> {
        self.kept.last().map(|&(step, _)| step)
    }

    /// The newest checkpoint that is whole.
    pub fn resume(&mut self) -> Option<Resumed> {
        let mut resumed = None;
        for step in self.steps_of(STEP).into_iter().rev() {
            let folder = self.folder(STEP, step);
            let state = read_versioned(&folder.join(STATE), FORMAT_VERSION, "a checkpoint's state");
            // Older ones are read only for the best model that each refers to.
            let state = state.and_then(|state: State| match resumed {
                None => verify_folder(&folder).map(|()| state),
                Some(_) => Ok(state),
            });
            match state {
                Ok(State { state, logs, .. }) => {
                    self.kept
                        .insert(0, (step, state.best.as_ref().map(|it| it.step)));
                    let tensors = folder.join(TENSORS);
                    resumed.get_or_insert(Resumed {
                        state,
                        logs,
                        tensors,
                    });
                }
                Err(error) => log::warn!("passing over the checkpoint of step {step}: {error}"),
            }
        }
        resumed
    }

    pub fn save<'a>(
        &mut self,
        state: &TrainerState,
        logs: Lengths,
        tensors: impl IntoIterator<Item = (String, Pending<'a>)>,
    ) -> Result<(), FileError> {
        let staged = self.stage(STEP, state.step)?;
        write_tensors(&staged.path().join(TENSORS), tensors)?;
        let stored = State {
            format_version: FORMAT_VERSION,
            state: state.clone(),
            logs,
        };
        write_json(&staged.path().join(STATE), &stored)?;
        write_json(
            &staged.path().join(CHECKSUMS),
            &Checksums::of(staged.path())?,
        )?;
        staged.commit()?;
        let best = state.best.as_ref().map(|it| it.step);
        self.kept.push((state.step, best));
        self.kept.drain(..self.kept.len().saturating_sub(self.most));
        self.prune(state.step, best)
    }

    pub fn save_best(
        &self,
        step: usize,
        metrics: Option<Metrics>,
        write: impl FnOnce(&Path) -> Result<(), FileError>,
    ) -> Result<Best, FileError> {
        let staged = self.stage(BEST, step)?;
        write(staged.path())?;
        let checksums = Checksums::of(staged.path())?;
        staged.commit()?;
        self.prune(step, Some(step))?;
        Ok(Best {
            step,
            metrics,
            checksums,
        })
    }

    pub fn verify(&self, best: &Best) -> Result<(), FileError> {
        best.checksums.verify(&self.folder(BEST, best.step))
    }

    /// Makes `best` the run's result. That one rename is what finishes a run.
    pub fn finish(&self, best: &Best) -> Result<PathBuf, FileError> {
        let model = self.run.join(MODEL);
        (fs::rename(self.folder(BEST, best.step), &model))
            .map_err(|it| FileError::writing(&model, it))?;
        Self::new(&self.run, 0).clear();
        Ok(model)
    }

    /// Frees the disk once the result stands, so a failure here is no failure of the run.
    pub fn clear(&self) {
        if let Err(error) = self.prune(usize::MAX, None) {
            log::warn!("{error}");
        }
        let _ = fs::remove_file(self.run.join(CHECKPOINTS).join(EXAMPLES));
        // Left in place if someone has put files of their own there.
        let _ = fs::remove_dir(self.run.join(CHECKPOINTS));
    }

    /// Folders beyond `step` are from before a resume, and stay until the run has caught up.
    fn prune(&self, step: usize, best: Option<usize>) -> Result<(), FileError> {
        let is_needed = |kind, at: usize| match kind {
            STEP => self.kept.iter().any(|&(step, _)| step == at),
            _ => best == Some(at) || self.kept.iter().any(|&(_, best)| best == Some(at)),
        };
        for kind in [STEP, BEST] {
            for at in self.steps_of(kind) {
                if at <= step && !is_needed(kind, at) {
                    remove_folder(&self.folder(kind, at))?;
                }
            }
        }
        Ok(())
    }

    /// A folder of that name is damaged, or from beyond the checkpoint that was resumed.
    fn stage(&self, kind: &str, step: usize) -> Result<StagedFolder, FileError> {
        let folder = self.folder(kind, step);
        if folder.exists() {
            remove_folder(&folder)?;
        }
        StagedFolder::new(&folder)
    }

    fn steps_of(&self, kind: &str) -> Vec<usize> {
        let entries = fs::read_dir(self.run.join(CHECKPOINTS))
            .into_iter()
            .flatten()
            .flatten();
        let mut steps: Vec<usize> = entries
            .filter_map(|entry| {
                let name = entry.file_name();
                let step = name.to_str()?.rsplit('-').next()?.parse().ok()?;
                (entry.path() == self.folder(kind, step)).then_some(step)
            })
            .collect();
        steps.sort_unstable();
        steps
    }

    fn folder(&self, kind: &str, step: usize) -> PathBuf {
        self.run.join(CHECKPOINTS).join(format!("{kind}-{step}"))
    }
}

fn verify_folder(folder: &Path) -> Result<(), FileError> {
    read_json::<Checksums>(&folder.join(CHECKSUMS), "a checkpoint's checksums")?.verify(folder)
}
