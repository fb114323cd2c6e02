//! The ranker and the forecast, which are fitted at once and take no steps.

use std::time::Instant;

use paperdeck_data::{Dataset, Entry, Split};
use paperdeck_extract::{Extractor, Forecast, Pool, Ranker};
use paperdeck_files::StagedFolder;
use rayon::prelude::*;

use super::Request;
use crate::metrics::MeanF1;
use crate::run::Inputs;
use crate::tasks::Sizes;
use crate::{Estimate, Outcome, SystemKind, TrainError};

/// Validation chooses. Without it, the last is taken.
const PENALTIES: [f64; 3] = [0.001, 0.03, 0.3];
/// Chosen on SciDuet's validation split.
const DECK_WORDS: usize = 660;

impl Request<'_> {
    pub(super) fn fit_light(&self) -> Result<Option<Outcome>, TrainError> {
        let (dataset, destination) = (self.papers()?, self.destination(self.config, None)?);
        let [train, validation] = [Split::Train, Split::Validation].map(|it| dataset.split(it));
        if !train
            .iter()
            .any(|it| it.paper.has_text() && it.talk.has_text())
        {
            return Err(TrainError::NoExamples("any".into()));
        }
        let inputs = Inputs::new(&sizes(train), &sizes(validation), None);
        let Some(_run) = destination.run.open(&destination.config, &inputs)? else {
            log::info!("{}: has finished already", destination.run.folder.display());
            return Ok(None);
        };
        let staged = StagedFolder::new(&destination.run.model())?;
        let steps = if self.config.system == SystemKind::Forecast {
            self.forecast(&self.learnt(dataset))?.save(staged.path())?;
            Forecast::STEPS
        } else {
            let tried = self.rankers(train).map(|it| (self.merit(&it, dataset), it));
            let best = tried.iter().max_by(|a, b| a.0.total_cmp(&b.0));
            best.map_or(Ok(()), |it| it.1.save(staged.path()))?;
            PENALTIES.len()
        };
        staged.commit()?;
        Ok(Some(Outcome {
            model: destination.run.model(),
            steps,
            best_step: 0,
            validation: None,
        }))
    }

    /// The papers that the weights are fitted to.
    fn learnt(&self, dataset: &Dataset) -> Vec<Entry> {
        let takes_both = self.config.system == SystemKind::Forecast && self.config.learn_validation;
        let more = dataset
            .split(Split::Validation)
            .iter()
            .filter(|_| takes_both);
        dataset
            .split(Split::Train)
            .iter()
            .chain(more)
            .cloned()
            .collect()
    }

    fn rankers(&self, train: &[Entry]) -> [Ranker; 3] {
        Ranker::fit(train, self.config.rules, PENALTIES, self.config.selection())
    }

    fn forecast(&self, train: &[Entry]) -> Result<Forecast, TrainError> {
        let words = self.config.summary_words.unwrap_or(DECK_WORDS);
        Forecast::fit(train, self.config.rules, words, self.config.seed).map_err(TrainError::Trees)
    }

    fn merit(&self, ranker: &Ranker, dataset: &Dataset) -> f64 {
        let extractor = Extractor::Ranker(ranker.clone());
        let texts: Vec<_> = (dataset.split(Split::Validation).par_iter())
            .map(|it| {
                (
                    extractor
                        .summary(&Pool::of(&it.paper, self.config.rules))
                        .text(),
                    it.talk.reference(),
                )
            })
            .collect();
        let pairs: Vec<_> = texts.iter().map(|(a, b)| (&**a, &**b)).collect();
        let MeanF1 { rouge1, rouge2, .. } = MeanF1::of(&pairs);
        if !pairs.is_empty() {
            let (penalty, one, two) = (ranker.penalty, 100.0 * rouge1, 100.0 * rouge2);
            log::info!("ranker: penalty {penalty}, validation ROUGE-1/2 {one:.2}/{two:.2}");
        }
        // ROUGE-2 is about a third of ROUGE-1, and should count for as much.
        rouge1 + 3.0 * rouge2
    }

    /// From the time of a fit on a few papers.
    pub(super) fn estimate_light(&self) -> Result<Estimate, TrainError> {
        let (dataset, _) = (self.papers()?, self.destination(self.config, None)?);
        let (train, validation) = (&self.learnt(dataset), dataset.split(Split::Validation));
        let (sample, start) = (&train[..train.len().min(8)], Instant::now());
        let source_tokens = sizes(train).sources.iter().sum();
        let (model, steps, trained_parameters, papers, bytes_a_word) = match self.config.system {
            SystemKind::Forecast => {
                let size = self.forecast(sample)?.size();
                ("forecast", Forecast::STEPS, size, train.len(), 1500.0)
            }
            _ => {
                let size = self.rankers(sample)[0].weights.len();
                let papers = train.len() + PENALTIES.len() * validation.len();
                ("ranker", PENALTIES.len(), size, papers, 0.0)
            }
        };
        Ok(Estimate {
            model,
            examples: train.len(),
            validation_examples: validation.len(),
            steps,
            source_tokens,
            trained_parameters,
            seconds: start.elapsed().as_secs_f64() * papers as f64 / sample.len().max(1) as f64,
            memory_bytes: crate::estimate::FIXED_BYTES + bytes_a_word * source_tokens as f64,
            ..Estimate::default()
        })
    }
}

/// In words.
fn sizes(entries: &[Entry]) -> Sizes {
    let words = |entry: &Entry| {
        entry
            .paper
            .sections
            .iter()
            .map(|it| it.text.split(' ').count())
            .sum()
    };
    Sizes {
        sources: entries.iter().map(words).collect(),
        checksum: crc32c::crc32c(&serde_json::to_vec(entries).unwrap_or_default()),
        ..Sizes::default()
    }
}
