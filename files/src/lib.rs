//! Internal to paperdeck, with no stable API: tolerant and bounded reading, atomic writing,
//! downloads and progress bars.

mod checksum;
pub mod guarded;
pub mod http;
mod journal;
mod package;
pub mod progress;
mod read;
mod staging;
pub mod tex;
mod write;
pub mod xml;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use checksum::Checksums;
pub use journal::Journal;
pub use package::{Package, Relationship};
pub use read::{
    Numbered, decode, parse_json, read_bytes, read_json, read_json_lines, read_text, read_versioned,
};
pub use staging::{is_staged, remove_staged};
pub use write::{
    StagedFile, StagedFolder, ensure_vacant, names_a_folder, remove_folder, resolved,
    write_atomically, write_json, write_json_lines,
};

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub problem: String,
}

impl FileError {
    pub fn new(path: &Path, problem: impl Display) -> Self {
        Self {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }

    pub fn at_line(path: &Path, line: usize, problem: impl Display) -> Self {
        Self::new(path, format!("line {line}: {problem}"))
    }

    pub fn reading(path: &Path, cause: &std::io::Error) -> Self {
        match cause.kind() {
            std::io::ErrorKind::NotFound => Self::new(path, "no such file; check the path"),
            std::io::ErrorKind::IsADirectory => Self::new(path, "is a folder; give a file"),
            _ => Self::new(path, format!("cannot be read: {cause}")),
        }
    }

    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::new(path, format!("cannot be written: {cause}"))
    }
}
