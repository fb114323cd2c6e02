//! D2S's retriever, and slides' titles with the passages that hold most of those slides' words.

use std::path::Path;

use paperdeck_checkpoints::{BertDescription, TextError};
use paperdeck_data::{Dataset, Entry, Split};
use paperdeck_extract::{Passages, best_first};
use paperdeck_model::Lookup;
use paperdeck_systems::StoredRetriever;
use rayon::prelude::*;

use super::examples::Splits;
use super::scoring::describe_bert;
use crate::{TrainConfig, TrainError};

/// For each slide. Its text seldom comes from one passage.
const ANSWERS: usize = 3;

pub struct Retrieval {
    pub bert: BertDescription,
    pub stored: StoredRetriever,
    /// One a paper.
    pub lookups: Splits<Lookup>,
    /// Training texts that were too long.
    pub cuts: usize,
}

impl Retrieval {
    pub fn new(config: &TrainConfig, start: &Path, dataset: &Dataset) -> Result<Self, TrainError> {
        let (bert, stored) = (
            describe_bert(start, config)?,
            StoredRetriever::new(config.max_passage_tokens),
        );
        let of = |split| -> Result<(Vec<_>, Vec<_>), TextError> {
            let all = dataset
                .split(split)
                .par_iter()
                .map(|it| answered(it, stored, &bert));
            let all = all.collect::<Result<Vec<_>, _>>()?.into_iter();
            Ok(all.filter(|it| !it.0.answers.is_empty()).unzip())
        };
        let ((train, cuts), (mut validation, _)) = (of(Split::Train)?, of(Split::Validation)?);
        validation.truncate(config.max_validation_examples.unwrap_or(usize::MAX));
        Ok(Self {
            bert,
            stored,
            lookups: Splits { train, validation },
            cuts: cuts.into_iter().sum(),
        })
    }
}

fn answered(
    entry: &Entry,
    stored: StoredRetriever,
    bert: &BertDescription,
) -> Result<(Lookup, usize), TextError> {
    let passages = Passages::of(&entry.paper);
    let (collection, mut queries, mut answers) = (passages.collection(), Vec::new(), Vec::new());
    for slide in entry
        .talk
        .sections
        .iter()
        .filter(|it| !it.heading.trim().is_empty())
    {
        let recalls = (0..passages.texts.len()).map(|at| collection.recall(&slide.text, &[at]));
        let recalls: Vec<_> = recalls.collect();
        let best = best_first(&recalls)
            .into_iter()
            .take(ANSWERS)
            .filter(|&it| recalls[it] > 0.0);
        answers.extend(best.map(|passage| (queries.len() as u32, passage as u32)));
        queries.push(passages.query(&slide.heading));
    }
    let (lookup, cuts) = stored.lookup(bert, &passages, &queries)?;
    Ok((Lookup { answers, ..lookup }, cuts))
}
