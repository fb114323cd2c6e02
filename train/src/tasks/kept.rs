//! A task's examples in a file. They come of rules for topics, cleaning and wording that later
//! releases improve, and a stopped run must go on with the ones that it began with.

use std::path::Path;
use std::sync::Arc;

use paperdeck_files::{FileError, read_json, write_json_lines};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::examples::{Sizes, Splits, TrainingExample};
use super::task::Task;

#[derive(Serialize, Deserialize)]
struct Kept<Examples, References, Preprocessing> {
    examples: Examples,
    /// What validation's ROUGE is scored against.
    references: References,
    preprocessing: Preprocessing,
}

impl Task {
    pub fn keep_examples(&self, path: &Path) -> Result<(), FileError> {
        match self {
            Self::Summarisation(task) => {
                write(path, &task.examples, &task.references, &task.preprocessing)
            }
            Self::SentenceScoring(task) => write(path, &task.windows, &task.references, ()),
            Self::Retrieval(task) => write(path, &task.lookups, (), ()),
        }
    }

    /// Takes the kept examples in place of its own, if `are_right` holds of their sizes.
    ///
    /// # Panics
    /// If a model shares the task already.
    pub fn restore_examples(
        &mut self,
        path: &Path,
        are_right: impl Fn(&[Sizes; 2]) -> bool,
    ) -> Result<(), FileError> {
        const ALONE: &str = "examples are restored before a model is made";
        match self {
            Self::Summarisation(task) => {
                let task = Arc::get_mut(task).expect(ALONE);
                (task.examples, task.references, task.preprocessing) = read(path, are_right)?;
            }
            Self::SentenceScoring(task) => {
                let task = Arc::get_mut(task).expect(ALONE);
                (task.windows, task.references, ()) = read(path, are_right)?;
            }
            Self::Retrieval(task) => {
                (Arc::get_mut(task).expect(ALONE).lookups, (), ()) = read(path, are_right)?;
            }
        }
        Ok(())
    }
}

fn write(
    path: &Path,
    examples: impl Serialize,
    references: impl Serialize,
    preprocessing: impl Serialize,
) -> Result<(), FileError> {
    write_json_lines(
        path,
        [Kept {
            examples,
            references,
            preprocessing,
        }],
    )
}

fn read<T: TrainingExample + DeserializeOwned, R: DeserializeOwned, P: DeserializeOwned>(
    path: &Path,
    are_right: impl Fn(&[Sizes; 2]) -> bool,
) -> Result<(Splits<T>, R, P), FileError> {
    let kept: Kept<Splits<T>, R, P> = read_json(path, "a run's examples")?;
    if !are_right(&kept.examples.sizes()) {
        return Err(FileError::new(path, "is damaged"));
    }
    Ok((kept.examples, kept.references, kept.preprocessing))
}
