//! D2S's two runs: the retriever, and then the generator on the passages that it finds.

use std::path::PathBuf;
use std::sync::Arc;

use paperdeck_checkpoints::{Parts, TextError};
use paperdeck_data::{Pair, Split, bullets};
use paperdeck_extract::Passages;
use paperdeck_files::{progress, write_json};
use paperdeck_systems::runs::{GENERATOR, RETRIEVER};
use paperdeck_systems::{Found, InputUnit, Retriever};
use serde::Serialize;

use super::{Destination, Request, only_model};
use crate::TrainError;
use crate::corpus::{RawPair, TextPairs};
use crate::job::Job;
use crate::run::Stage;
use crate::tasks::{Retrieval, Task};

const RECALL: &str = "recall.json";

/// Mean IDF-recall of the passages found for the validation slides.
#[derive(Default, Serialize)]
struct Recall {
    slides: usize,
    retriever: f64,
    bm25: f64,
}

impl Request<'_> {
    pub(super) fn train_d2s(
        &self,
        mut run: impl FnMut(Job) -> Result<(), TrainError>,
    ) -> Result<(), TrainError> {
        let (retrieval, destination, start) = self.d2s_plan(Parts::All)?;
        let retriever_run = retrieval.run.clone();
        run(retrieval)?;
        if destination.stage == Stage::Finished {
            log::info!("{}: has finished already", destination.run.folder.display());
            return Ok(());
        }
        let retriever = Retriever::load(&retriever_run.model(), self.backend)?;
        let (texts, recall) =
            self.slide_pairs(|passages, titles| retriever.find(passages, titles))?;
        drop(retriever);
        if recall.slides > 0 {
            let (ours, bm25) = (recall.retriever, recall.bm25);
            log::info!("{RETRIEVER}: validation IDF-recall {ours:.4}, and BM25's {bm25:.4}");
            write_json(&retriever_run.folder.join(RECALL), &recall)?;
        }
        run(destination.summarisation_job(&start, texts)?)
    }

    /// For an estimate: the generator reads what BM25 finds, which is as long.
    pub(super) fn d2s_stand_ins(&self) -> Result<Vec<Job>, TrainError> {
        let (retrieval, destination, start) = self.d2s_plan(Parts::WithoutWeights)?;
        let (texts, _) =
            self.slide_pairs(|passages, titles| Ok(Found::by_words(passages, titles)))?;
        Ok(vec![
            retrieval,
            destination.summarisation_job(&start, texts)?,
        ])
    }

    /// The retriever's job, and where and from what the generator will start.
    fn d2s_plan(&self, parts: Parts) -> Result<(Job, Destination, PathBuf), TrainError> {
        let dataset = self.papers()?;
        let first = self.destination(&self.config.for_retriever(), Some(RETRIEVER))?;
        let second = self.destination(self.config, Some(GENERATOR))?;
        let (bert, start) = (
            only_model(&first.config.model, parts)?,
            only_model(&second.config.model, parts)?,
        );
        // A wrong model or setting is found out now, not after the retriever's run.
        let pair = Pair {
            source: "A".into(),
            context: String::new(),
            target: "A".into(),
        };
        let has_validation = !dataset.split(Split::Validation).is_empty();
        let trial = TextPairs {
            preprocessing: self.config.preprocessing(None, InputUnit::Slide),
            validation: Vec::from_iter(has_validation.then(|| pair.clone())),
            train: vec![pair],
        };
        self.destination(self.config, Some(GENERATOR))?
            .summarisation_job(&start, trial)?;
        let mut slides = dataset
            .split(Split::Train)
            .iter()
            .flat_map(|it| &it.talk.sections);
        if slides.all(|it| it.heading.trim().is_empty()) {
            return Err(TrainError::Unfit(
                "D2S learns from slides' titles, and no training slide has one",
            ));
        }
        let task = Task::Retrieval(Arc::new(Retrieval::new(&first.config, &bert, dataset)?));
        Ok((
            Job::new(
                RETRIEVER,
                first.config,
                first.run,
                &bert,
                task,
                first.papers,
            )?,
            second,
            start,
        ))
    }

    fn slide_pairs(
        &self,
        find: impl Fn(&Passages, &[&str]) -> Result<Vec<Found>, TextError>,
    ) -> Result<(TextPairs, Recall), TrainError> {
        let splits = [Split::Train, Split::Validation];
        let (dataset, mut raw, mut recall) =
            (self.papers()?, [Vec::new(), Vec::new()], Recall::default());
        let bar = progress::counter(
            "retrieving",
            splits.iter().map(|&it| dataset.split(it).len()).sum(),
        );
        for (split, raw) in splits.into_iter().zip(&mut raw) {
            for entry in bar.wrap_iter(dataset.split(split).iter()) {
                let (passages, slides) = (Passages::of(&entry.paper), &entry.talk.sections);
                let titles: Vec<_> = slides.iter().map(|it| it.heading.as_str()).collect();
                let (collection, by_words) =
                    (passages.collection(), Found::by_words(&passages, &titles));
                let found = find(&passages, &titles)?.into_iter().zip(by_words);
                for ((found, by_words), (slide, bullets)) in
                    found.zip(slides.iter().zip(bullets::by_slide(&entry.talk)))
                {
                    if bullets.is_empty() || found.passages.is_empty() {
                        continue;
                    }
                    if split == Split::Validation {
                        recall.slides += 1;
                        recall.retriever += collection.recall(&slide.text, &found.passages);
                        recall.bm25 += collection.recall(&slide.text, &by_words.passages);
                    }
                    raw.push(RawPair {
                        sentences: found.sentences(&passages),
                        bullets,
                        context: found.query.into(),
                    });
                }
            }
        }
        recall.retriever /= recall.slides as f64;
        recall.bm25 /= recall.slides as f64;
        Ok((
            TextPairs::cleaned(
                self.config.preprocessing(None, InputUnit::Slide),
                raw,
                self.config,
            ),
            recall,
        ))
    }
}
