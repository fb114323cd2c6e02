//! Papers with their talks, in three splits: a folder with a manifest and a file a split.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use paperdeck_files::{
    FileError, StagedFolder, read_json_lines, read_versioned, write_json, write_json_lines,
};
use serde::{Deserialize, Serialize};

use crate::Document;

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "dataset.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Train,
    Validation,
    Test,
}

impl Split {
    fn file(self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}.jsonl"))
    }
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Train => "train",
            Self::Validation => "validation",
            Self::Test => "test",
        })
    }
}

impl std::str::FromStr for Split {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "train" => Ok(Self::Train),
            "validation" | "valid" | "val" | "dev" => Ok(Self::Validation),
            "test" => Ok(Self::Test),
            _ => Err(format!(
                "unknown split `{text}`; use train, validation or test"
            )),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub paper: Document,
    pub talk: Document,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub name: String,
    pub origin: Option<Origin>,
    splits: BTreeMap<Split, Vec<Entry>>,
}

/// How a folder of pairs became a dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub seed: u64,
    pub proportions: BTreeMap<Split, usize>,
    /// Why each pair that was left out was.
    pub skipped: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    name: String,
    /// So that a file cut at the end of a line is noticed.
    papers: BTreeMap<Split, usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
}

impl Dataset {
    pub fn new(name: &str, splits: BTreeMap<Split, Vec<Entry>>) -> Result<Self, String> {
        let mut seen = HashSet::new();
        if let Some(entry) = splits
            .values()
            .flatten()
            .find(|entry| !seen.insert(&entry.id))
        {
            return Err(format!("paper {} is listed twice", entry.id));
        }
        Ok(Self {
            name: name.to_owned(),
            origin: None,
            splits,
        })
    }

    pub fn split(&self, split: Split) -> &[Entry] {
        self.splits.get(&split).map_or(&[], Vec::as_slice)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.splits.values().flatten()
    }

    pub fn sizes(&self) -> BTreeMap<Split, usize> {
        (self
            .splits
            .iter()
            .map(|(&split, entries)| (split, entries.len())))
        .collect()
    }

    /// The files that hold this dataset in `folder`.
    pub fn files(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let splits = self.splits.keys().map(|split| split.file(folder));
        splits.chain([folder.join(MANIFEST)])
    }

    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let path = folder.join(MANIFEST);
        if !path.exists() {
            let fault = if folder.exists() {
                "is not a dataset"
            } else {
                "no such dataset"
            };
            let problem = format!(
                "{fault}; `paperdeck data import` or `data build` makes one, with a {MANIFEST}"
            );
            return Err(FileError::new(folder, problem));
        }
        let manifest: Manifest = read_versioned(&path, FORMAT_VERSION, "a dataset's manifest")?;
        let mut splits = BTreeMap::new();
        for (split, expected) in manifest.papers {
            let path = split.file(folder);
            let lines = match expected {
                0 => Vec::new(),
                _ => read_json_lines(&path, r#"{"id", "paper", "talk"}"#)?,
            };
            if lines.len() != expected {
                let problem = format!(
                    "holds {} papers, but {MANIFEST} says {expected}",
                    lines.len()
                );
                return Err(FileError::new(&path, problem));
            }
            splits.insert(split, lines.into_iter().map(|line| line.record).collect());
        }
        let dataset =
            Self::new(&manifest.name, splits).map_err(|problem| FileError::new(folder, problem))?;
        Ok(Self {
            origin: manifest.origin,
            ..dataset
        })
    }

    /// Writes a new folder, whole or not at all.
    pub fn save(&self, folder: &Path) -> Result<(), FileError> {
        let staged = StagedFolder::new(folder)?;
        for (split, entries) in &self.splits {
            write_json_lines(&split.file(staged.path()), entries)?;
        }
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            name: self.name.clone(),
            papers: self.sizes(),
            origin: self.origin.clone(),
        };
        write_json(&staged.path().join(MANIFEST), &manifest)?;
        staged.commit()
    }
}
