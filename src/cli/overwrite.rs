//! What an output may never replace, even if the user names it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use paperdeck_files::{read_text, resolved};

/// A kind of folder, the files that mark it, and its other files. `*` stands for any start.
const STORED: [(&str, &str, &str); 4] = [
    (
        "the model",
        "config.json ranker.json forecast.json",
        "generation_config.json tokenizer.json tokenizer_config.json vocab.json merges.txt vocab.txt \
         spiece.model *.safetensors *.bin *.index.json adapter_config.json base_model.json \
         paperdeck.json scorer.json retriever.json",
    ),
    (
        "the run",
        "run.json",
        "config.toml metrics.jsonl validation.jsonl samples.jsonl loss.svg recall.json \
         events.out.tfevents.paperdeck",
    ),
    (
        "the checkpoint",
        "checksums.json",
        "state.json state.safetensors",
    ),
    (
        "the dataset",
        "dataset.json",
        "train.jsonl validation.jsonl test.jsonl",
    ),
];

/// The files that a command reads.
pub struct Inputs(HashSet<PathBuf>);

impl Inputs {
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(
            paths
                .into_iter()
                .map(|path| resolved(path.as_ref()))
                .collect(),
        )
    }

    /// A model reads its base, and a run its data, so no stored folder's file is replaced either.
    pub fn ensure_spared(&self, output: &Path) -> Result<()> {
        let (name, real) = (output.display(), resolved(output));
        if !real.exists() {
            return Ok(());
        }
        ensure!(
            !self.0.contains(&real),
            "{name}: is an input, and will not be overwritten"
        );
        // The hub's cache holds links, which lead out of the model's folder.
        let as_linked =
            resolved(&output.with_file_name(".")).join(output.file_name().unwrap_or_default());
        if let Some(kind) = stored_kind(&real).or_else(|| stored_kind(&as_linked)) {
            bail!(
                "{name}: is part of {kind} in its folder, and will not be overwritten; choose another name"
            );
        }
        Ok(())
    }
}

fn stored_kind(file: &Path) -> Option<&'static str> {
    let name = file.file_name()?.to_str()?;
    let is_named = |pattern: &str| match pattern.strip_prefix('*') {
        Some(ending) => name.ends_with(ending),
        None => name == pattern,
    };
    let is_there = |other: &str| other != name && file.with_file_name(other).is_file();
    let found = STORED.iter().find(|(_, marks, others)| {
        let (mut marks, mut others) = (marks.split(' '), others.split_whitespace());
        match marks.clone().any(|mark| mark == name) {
            // Alone, it may as well be an earlier output of that name.
            true => others.any(is_there) || holds_a_ranker(file),
            false => marks.any(is_there) && others.any(is_named),
        }
    });
    found.map(|(kind, ..)| *kind)
}

/// As a ranker and a forecast do, which are one file each.
fn holds_a_ranker(file: &Path) -> bool {
    read_text(file).is_ok_and(|text| text.contains("\"penalty\":"))
}
