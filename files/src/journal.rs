//! Files that grow as work finishes.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::FileError;
use crate::write::{json_line, parent_of};

/// Each record goes in with one write.
pub struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    pub fn append_to(path: &Path) -> Result<Self, FileError> {
        parent_of(path)?;
        let file = (OpenOptions::new().create(true).append(true).open(path))
            .map_err(|cause| FileError::writing(path, cause))?;
        Ok(Self {
            file,
            path: path.to_owned(),
        })
    }

    /// Opens it as it was when `settle` returned `length`.
    pub fn rewound(path: &Path, length: u64) -> Result<Self, FileError> {
        let journal = Self::append_to(path)?;
        let file = File::options().write(true).open(path);
        journal.checked(file.and_then(|file| file.set_len(length.min(file.metadata()?.len()))))?;
        Ok(journal)
    }

    /// Adds a line of JSON.
    pub fn push(&self, record: &impl Serialize) -> Result<(), FileError> {
        self.push_bytes(json_line(&self.path, record)?.as_bytes())
    }

    pub fn push_bytes(&self, record: &[u8]) -> Result<(), FileError> {
        self.checked((&self.file).write_all(record))
    }

    /// Waits until it is on the disk, and returns its length.
    pub fn settle(&self) -> Result<u64, FileError> {
        self.checked((self.file.sync_data()).and_then(|()| Ok(self.file.metadata()?.len())))
    }

    fn checked<T>(&self, result: io::Result<T>) -> Result<T, FileError> {
        result.map_err(|cause| FileError::writing(&self.path, cause))
    }
}
