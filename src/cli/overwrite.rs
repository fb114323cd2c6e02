//! What an output may never replace, even if the user names it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use paperdeck_files::resolved;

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
        "config.toml examples.json metrics.jsonl validation.jsonl samples.jsonl loss.svg recall.json \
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
#[derive(Default)]
pub struct Inputs(HashSet<PathBuf>);

impl Inputs {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().map(resolved).collect())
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
    let found = STORED.iter().find(|(_, marks, others)| {
        marks
            .split(' ')
            .any(|mark| file.with_file_name(mark).is_file())
            && marks
                .split(' ')
                .chain(others.split_whitespace())
                .any(is_named)
    });
    found.map(|(kind, ..)| *kind)
}
