//! The presets and the example papers that are compiled into the binary.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Error, Result};
use paperdeck_data::{Dataset, Entry, Split, parse_document};

/// Stands for the example papers wherever a dataset's path is asked for.
pub const EXAMPLES: &str = "builtin:examples";

macro_rules! presets {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../configs/", $name, ".toml")))),*]
    };
}

pub const PRESETS: [(&str, &str); 22] = presets![
    "quick",
    "cpu",
    "thesis",
    "thesis-cpu",
    "default",
    "ranker",
    "scibertsum",
    "scibertsum-cpu",
    "bertsum",
    "bertsum-cpu",
    "summarunner",
    "summarunner-cpu",
    "bart",
    "bart-cpu",
    "pegasus",
    "pegasus-cpu",
    "section-bart",
    "section-bart-cpu",
    "section-t5",
    "section-t5-cpu",
    "d2s",
    "d2s-cpu"
];

macro_rules! example {
    ($split:ident, $id:literal) => {
        (
            Split::$split,
            $id,
            include_str!(concat!("../examples/papers/", $id, ".json")),
            include_str!(concat!("../examples/talks/", $id, ".json")),
        )
    };
}

const PAPERS: [(Split, &str, &str, &str); 7] = [
    example!(Train, "birdsong"),
    example!(Train, "build-cache"),
    example!(Train, "bus-delays"),
    example!(Train, "handwriting"),
    example!(Train, "spelling"),
    example!(Validation, "compost"),
    example!(Test, "subtitles"),
];

pub fn is_examples(path: &Path) -> bool {
    path == Path::new(EXAMPLES)
}

/// The dataset in the folder `path`, or the examples.
pub fn dataset(path: &Path) -> Result<Dataset> {
    if !is_examples(path) {
        return Ok(Dataset::load(path)?);
    }
    let mut splits = BTreeMap::<_, Vec<_>>::new();
    for (split, id, paper, talk) in PAPERS {
        splits.entry(split).or_default().push(Entry {
            id: id.to_owned(),
            paper: parse_document(paper, path)?.0,
            talk: parse_document(talk, path)?.0,
        });
    }
    Dataset::new("examples", splits).map_err(Error::msg)
}
