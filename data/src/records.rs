//! The PAIRS and PREDICTIONS files.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use paperdeck_files::{FileError, Numbered, read_json_lines};
use serde::{Deserialize, Serialize};

use crate::document::{lenient, text};
use crate::{Entry, PerTopic, Summary};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pair {
    pub source: String,
    #[serde(default, deserialize_with = "text")]
    pub context: String,
    #[serde(default, deserialize_with = "text")]
    pub target: String,
}

/// Every pair has a source and, if `needs_targets`, a target.
pub fn read_pairs(path: &Path, needs_targets: bool) -> Result<Vec<Pair>, FileError> {
    let lines = read_json_lines::<Pair>(path, r#"{"source", "context"?, "target"?}"#)?;
    (lines.into_iter())
        .map(|Numbered { line, record }| {
            if record.source.trim().is_empty() {
                Err(FileError::at_line(path, line, "`source` is empty"))
            } else if needs_targets && record.target.trim().is_empty() {
                Err(FileError::at_line(
                    path,
                    line,
                    "`target` is missing or empty",
                ))
            } else {
                Ok(record)
            }
        })
        .collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    #[serde(deserialize_with = "text")]
    pub id: String,
    #[serde(deserialize_with = "text")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topics: Option<PerTopic<String>>,
    /// A text for each slide of the authors' talk, from a system that writes to their titles.
    #[serde(
        default,
        deserialize_with = "lenient",
        skip_serializing_if = "Option::is_none"
    )]
    pub slides: Option<Vec<String>>,
}

impl Prediction {
    pub fn new(id: &str, summary: &Summary) -> Self {
        let topics = summary
            .bullets
            .iter()
            .map(|(&topic, bullets)| (topic, bullets.join("\n")));
        Self {
            id: id.to_owned(),
            text: summary.text(),
            topics: Some(topics.collect()),
            slides: None,
        }
    }
}

/// One prediction for each of `entries`, in their order.
pub fn read_predictions(path: &Path, entries: &[Entry]) -> Result<Vec<Prediction>, FileError> {
    let known: HashSet<_> = entries.iter().map(|entry| &entry.id).collect();
    let mut by_id = HashMap::new();
    for Numbered { line, record } in read_json_lines::<Prediction>(path, r#"{"id", "text"}"#)? {
        let id = record.id.clone();
        if !known.contains(&id) {
            let problem = format!("unknown id `{id}`; check --data and --split");
            return Err(FileError::at_line(path, line, problem));
        } else if by_id.insert(id.clone(), record).is_some() {
            return Err(FileError::at_line(
                path,
                line,
                format!("duplicate id `{id}`"),
            ));
        }
    }
    let ids = entries.iter().map(|entry| entry.id.as_str());
    let missing: Vec<_> = ids.clone().filter(|&id| !by_id.contains_key(id)).collect();
    if !missing.is_empty() {
        let (count, ids) = (missing.len(), missing.join(", "));
        return Err(FileError::new(
            path,
            format!("is missing {count} of the split's papers: {ids}"),
        ));
    }
    Ok(ids.filter_map(|id| by_id.remove(id)).collect())
}
