//! The smallest scale: tiny random models, which need no download.

use std::path::{Path, PathBuf};

use anyhow::Result;
use paperdeck_checkpoints::write_tiny_model;
use paperdeck_data::Dataset;
use paperdeck_train::TrainConfig;

/// D2S's retriever is one, whatever its generator is.
const BERT: &str = "bert";

fn model(family: &str, folder: &Path) -> PathBuf {
    folder.join("models").join(family)
}

pub fn shrink(config: &mut TrainConfig, family: &str, folder: &Path) {
    [config.model, config.retriever_model] =
        [family, BERT].map(|it| model(it, folder).display().to_string());
    (config.max_steps, config.max_validation_examples) = (Some(2), Some(2));
    (config.max_source_tokens, config.max_target_tokens) = (96, Some(32));
    (config.min_length, config.max_length, config.beams) = (Some(8), Some(16), Some(2));
    config.hidden_size = 8;
    config.topics.each.clear();
}

pub fn write_models(family: &str, dataset: &Dataset, folder: &Path) -> Result<()> {
    for family in [family, BERT] {
        if !model(family, folder).exists() {
            let sections = dataset
                .entries()
                .flat_map(|it| it.talk.sections.iter().chain(&it.paper.sections));
            let text: Vec<_> = sections.map(|it| &*it.text).collect();
            write_tiny_model(family, &text.join(" "), &model(family, folder))?;
        }
    }
    Ok(())
}
