//! D2S's two runs: the retriever, and then the generator on the passages that it finds.

use std::path::PathBuf;
use std::sync::Arc;

use paperdeck_checkpoints::{Parts, TextError};
use paperdeck_data::{Pair, Split, bullets};
use paperdeck_extract::Passages;
use paperdeck_files::{progress, write_json};
use serde::Serialize;

use super::{Request, Site, only_model};
use crate::corpus::{Lessons, Sides};
use crate::job::Job;
use crate::run::{GENERATOR, RETRIEVER, Stage};
use crate::subjects::{Retrieval, Subject};
use crate::{Found, Recipe, Retriever, TrainError, Unit};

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
        let (retrieval, site, start) = self.d2s_plan(Parts::All)?;
        let place = retrieval.place.clone();
        run(retrieval)?;
        if site.stage == Stage::Finished {
            log::info!("{}: has finished already", site.place.folder.display());
            return Ok(());
        }
        let retriever = Retriever::load(&place.model(), self.backend)?;
        let (lessons, recall) =
            self.slide_lessons(|passages, titles| retriever.find(passages, titles))?;
        drop(retriever);
        if recall.slides > 0 {
            let (ours, bm25) = (recall.retriever, recall.bm25);
            log::info!("{RETRIEVER}: validation IDF-recall {ours:.4}, and BM25's {bm25:.4}");
            write_json(&place.folder.join(RECALL), &recall)?;
        }
        run(site.writing_job(&start, lessons)?)
    }

    /// For an estimate: the generator reads what BM25 finds, which is as long.
    pub(super) fn d2s_stand_ins(&self) -> Result<Vec<Job>, TrainError> {
        let (retrieval, site, start) = self.d2s_plan(Parts::WithoutWeights)?;
        let (lessons, _) =
            self.slide_lessons(|passages, titles| Ok(Found::by_words(passages, titles)))?;
        Ok(vec![retrieval, site.writing_job(&start, lessons)?])
    }

    /// The retriever's job, and where and from what the generator will start.
    fn d2s_plan(&self, parts: Parts) -> Result<(Job, Site, PathBuf), TrainError> {
        let dataset = self.papers()?;
        let first = self.site(&self.config.for_retriever(), Some(RETRIEVER))?;
        let second = self.site(self.config, Some(GENERATOR))?;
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
        let trial = Lessons {
            recipe: Recipe::new(self.config, None, Unit::Slide),
            validation: Vec::from_iter(has_validation.then(|| pair.clone())),
            train: vec![pair],
        };
        self.site(self.config, Some(GENERATOR))?
            .writing_job(&start, trial)?;
        let mut slides = dataset
            .split(Split::Train)
            .iter()
            .flat_map(|it| &it.talk.sections);
        if slides.all(|it| it.heading.trim().is_empty()) {
            return Err(TrainError::Unfit(
                "D2S learns from slides' titles, and no training slide has one",
            ));
        }
        let subject = Subject::Retrieval(Arc::new(Retrieval::new(&first.config, &bert, dataset)?));
        Ok((
            Job::new(RETRIEVER, first.config, first.place, &bert, subject)?,
            second,
            start,
        ))
    }

    fn slide_lessons(
        &self,
        find: impl Fn(&Passages, &[&str]) -> Result<Vec<Found>, TextError>,
    ) -> Result<(Lessons, Recall), TrainError> {
        let splits = [Split::Train, Split::Validation];
        let (dataset, mut sides, mut recall) =
            (self.papers()?, [Vec::new(), Vec::new()], Recall::default());
        let bar = progress::counter(
            "retrieving",
            splits.iter().map(|&it| dataset.split(it).len()).sum(),
        );
        for (split, sides) in splits.into_iter().zip(&mut sides) {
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
                    sides.push(Sides {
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
            Lessons::cleaned(
                Recipe::new(self.config, None, Unit::Slide),
                sides,
                self.config,
            ),
            recall,
        ))
    }
}
