//! A run folder: who may write to it, and what it holds.

mod checkpoints;
mod logs;
mod manifest;
mod tensorboard;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use paperdeck_data::Topic;
use paperdeck_files::{FileError, ensure_vacant, is_staged, remove_staged, write_atomically};
use paperdeck_systems::runs::{CHECKPOINTS, GENERATOR, MANIFEST, MODEL, RETRIEVER};

use crate::TrainConfig;
use checkpoints::EXAMPLES;
pub use checkpoints::{Best, Checkpoints, TrainerState};
pub use logs::{Effort, Logs, Sample, StepRecord};
use manifest::CONFIG;
pub use manifest::Inputs;

const LOCK: &str = "run.lock";

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    New,
    Stopped,
    Finished,
}

/// The folder of one model's training, which no other process can open while this lives.
pub struct LockedRun {
    pub folder: PathBuf,
    /// What it was started with, if it is being resumed.
    pub earlier: Option<Inputs>,
    _lock: Option<File>,
}

impl LockedRun {
    /// The file that keeps its examples, while it lasts.
    pub fn examples(&self) -> PathBuf {
        self.folder.join(CHECKPOINTS).join(EXAMPLES)
    }

    pub fn rewrite_manifest(&self, inputs: &Inputs) -> Result<(), FileError> {
        manifest::write(&self.folder, inputs)
    }
}

/// Where a run is to go, and whether one that is there may be continued.
#[derive(Clone)]
pub struct RunFolder {
    pub folder: PathBuf,
    resume: bool,
}

impl RunFolder {
    /// `part` is a topic's name, or one of D2S's two. It may join a folder that holds runs of its
    /// own kind, but nothing else.
    pub fn new(output: &Path, part: Option<&str>, resume: bool) -> Result<Self, FileError> {
        let mut folder = output.to_owned();
        if let Some(part) = part {
            let topics = Topic::ALL.map(Topic::name);
            let kin = if topics.contains(&part) {
                &topics[..]
            } else {
                &[RETRIEVER, GENERATOR]
            };
            // In this order, so that a topic which starts at the same moment is no obstacle.
            let holds_kin = || kin.iter().any(|it| is_ours(&output.join(it)));
            ensure_vacant(output).or_else(|error| holds_kin().then_some(()).ok_or(error))?;
            folder.push(part);
        }
        Ok(Self { folder, resume })
    }

    /// Where the result goes.
    pub fn model(&self) -> PathBuf {
        self.folder.join(MODEL)
    }

    /// The config of the run that is to be resumed, if there is one.
    pub fn earlier_config(&self) -> Option<TrainConfig> {
        let is_resumed = self.resume && self.folder.join(MANIFEST).exists();
        is_resumed.then(|| manifest::read_config(&self.folder).ok())?
    }

    /// False only for a version-1 run, which cannot tell another dataset from improved rules.
    pub fn had_same_data(&self, now: &Inputs) -> Result<bool, FileError> {
        let then = manifest::read(&self.folder)?;
        Ok(then.papers.is_some() || then.has_examples_of(now))
    }

    /// Refuses whatever `open` would refuse of `config` and of `inputs` as far as they are known,
    /// and writes nothing.
    pub fn check(&self, config: &TrainConfig, inputs: &Inputs) -> Result<Stage, FileError> {
        if self.folder.join(LOCK).exists() {
            drop(self.lock()?);
        }
        self.stage(config, inputs)
    }

    /// None if the run has finished.
    pub fn open(
        &self,
        config: &TrainConfig,
        inputs: &Inputs,
    ) -> Result<Option<LockedRun>, FileError> {
        let folder = &self.folder;
        self.check(config, inputs)?;
        fs::create_dir_all(folder).map_err(|cause| FileError::writing(folder, cause))?;
        let lock = self.lock()?;
        // Again, since another process may have come and gone before the lock was taken.
        let stage = self.stage(config, inputs)?;
        remove_staged(folder);
        remove_staged(&folder.join(CHECKPOINTS));
        let earlier = match stage {
            Stage::New => {
                write_atomically(&folder.join(CONFIG), config.to_toml().as_bytes())?;
                manifest::write(folder, inputs)?;
                None
            }
            Stage::Stopped => Some(manifest::read(folder)?),
            Stage::Finished => {
                Checkpoints::new(folder, 0).clear();
                return Ok(None);
            }
        };
        Ok(Some(LockedRun {
            folder: folder.clone(),
            earlier,
            _lock: lock,
        }))
    }

    fn stage(&self, config: &TrainConfig, inputs: &Inputs) -> Result<Stage, FileError> {
        let folder = &self.folder;
        if !folder.join(MANIFEST).exists() {
            return if is_unstarted(folder) {
                Ok(Stage::New)
            } else {
                ensure_vacant(folder).map(|()| Stage::New)
            };
        }
        let is_finished = folder.join(MODEL).exists();
        if !self.resume {
            let problem = if is_finished {
                "already exists and holds a finished run, which is never overwritten; choose another folder"
            } else {
                "already exists and holds a stopped run; add --resume to go on with it, or choose another folder"
            };
            return Err(FileError::new(folder, problem));
        }
        manifest::compare(folder, config, inputs)?;
        Ok(if is_finished {
            Stage::Finished
        } else {
            Stage::Stopped
        })
    }

    /// The system lets go of it when the process ends, however that happens.
    fn lock(&self) -> Result<Option<File>, FileError> {
        let path = self.folder.join(LOCK);
        let file = (File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(&path))
        .map_err(|cause| FileError::writing(&path, cause))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Err(FileError::new(
                &self.folder,
                "is in use by another process; wait for it or stop it, or choose another folder",
            )),
            Err(TryLockError::Error(cause)) => {
                log::warn!(
                    "{}: cannot be locked ({cause}); start no second process on this run",
                    path.display()
                );
                Ok(None)
            }
        }
    }
}

fn is_ours(folder: &Path) -> bool {
    // The lock is the first file of a run, so it is looked for last.
    folder.is_dir() && ensure_vacant(folder).is_ok()
        || [MANIFEST, LOCK]
            .iter()
            .any(|name| folder.join(name).exists())
}

/// Whether a run was stopped before it had written its manifest.
fn is_unstarted(folder: &Path) -> bool {
    let is_early =
        |path: PathBuf| path.ends_with(LOCK) || path.ends_with(CONFIG) || is_staged(&path);
    folder.join(LOCK).exists()
        && fs::read_dir(folder)
            .is_ok_and(|mut all| all.all(|it| it.is_ok_and(|it| is_early(it.path()))))
}
