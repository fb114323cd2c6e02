//! From papers to bullets, by a built-in system or by networks.

mod d2s;
mod forecaster;
mod options;
mod picker;
mod ranking;
mod topics;
mod writer;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use paperdeck_data::{Document, Entry, Prediction, RankedBullets, Rules, Summary, Topic};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::d2s::D2s;
use self::forecaster::Forecaster;
pub use self::options::{Choice, Options, Purpose};
use self::picker::Picker;
use self::topics::ByTopic;
use crate::locate::locate;
use crate::{ModelKind, Models};

#[derive(Debug)]
enum Pipeline {
    Forecaster(Forecaster),
    Picker(Picker),
    ByTopic(ByTopic),
    D2s(D2s),
}

#[derive(Debug)]
pub struct System {
    pipeline: Pipeline,
    options: Options,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum DeckPart {
    Topic(Topic),
    /// Of the authors' talk, by its index.
    Slide(usize),
}

/// One place in the deck of one paper, which goes by its index.
pub type Slot = (usize, DeckPart);

/// The bullets that a deck made of those candidates shows.
pub type Layout = fn(&Document, &RankedBullets, Rules) -> Summary;

impl System {
    pub fn open(name: &str, options: Options) -> Result<Self> {
        let pipeline = match (name, Picker::built_in(name)) {
            // The flags of a `Choice` are about whole sentences, so with one the default is a picker.
            ("default", _) if options.choice == Choice::default() => {
                Pipeline::Forecaster(Forecaster::built_in())
            }
            (_, Some(picker)) => Pipeline::Picker(picker),
            ("lead", None) => Pipeline::ByTopic(ByTopic::lead()),
            (_, None) => {
                options.runtime.backend.check(1, None)?;
                Pipeline::stored(name)?
            }
        };
        ensure!(
            !matches!(pipeline, Pipeline::Picker(Picker::Oracle))
                || options.purpose == Purpose::Scoring,
            "oracle picks sentences by the authors' own slides, so only `predict` takes it"
        );
        ensure!(
            options.choice == Choice::default()
                || matches!(&pipeline, Pipeline::Picker(it) if it.gives_scores()),
            "{name} gives sentences no scores, so --pick, --share, --words and --blocked-ngram do not apply"
        );
        Ok(Self { pipeline, options })
    }

    /// The folders whose files decide this system's output.
    pub fn folders(&self) -> Vec<&Path> {
        match &self.pipeline {
            Pipeline::Forecaster(_) => Vec::new(),
            Pipeline::Picker(picker) => picker.folder().into_iter().collect(),
            Pipeline::ByTopic(writers) => writers.folders().collect(),
            Pipeline::D2s(d2s) => d2s.folders().into(),
        }
    }

    /// What each paper's slides are made from.
    pub fn ranked_bullets(&self, papers: &[&Document]) -> Result<Vec<RankedBullets>> {
        let mut summaries = vec![Summary::default(); papers.len()];
        let mut add = |paper: usize, topic, bullets: Vec<String>| {
            summaries[paper]
                .bullets
                .entry(topic)
                .or_default()
                .extend(bullets);
            Ok(())
        };
        match &self.pipeline {
            Pipeline::Forecaster(forecaster) => {
                let rank = |paper: &&Document| forecaster.ranked(paper, self.rules());
                return Ok(papers.par_iter().map(rank).collect());
            }
            Pipeline::Picker(picker) => return picker.ranked_bullets(papers, &self.options),
            Pipeline::ByTopic(writers) => {
                writers.write(papers, &self.options, |_, _| false, add)?
            }
            Pipeline::D2s(d2s) => {
                let (titles, topics): (Vec<_>, Vec<_>) = papers
                    .iter()
                    .map(|it| d2s::headings(it, self.rules()))
                    .unzip();
                d2s.write(
                    papers,
                    &titles,
                    &self.options,
                    |_, _| false,
                    |paper, slide, bullets| add(paper, topics[paper][slide], bullets),
                )?;
            }
        }
        Ok(summaries.into_iter().map(RankedBullets::from).collect())
    }

    /// For each paper, what there is to say under each of `titles`.
    pub fn offers(
        &self,
        papers: &[&Document],
        titles: &[String],
    ) -> Result<Vec<Vec<RankedBullets>>> {
        let titles: Vec<_> = titles.iter().map(String::as_str).collect();
        match &self.pipeline {
            Pipeline::Forecaster(forecaster) => {
                let offers = |paper: &&Document| forecaster.offers(paper, self.rules(), &titles);
                Ok(papers.iter().map(offers).collect())
            }
            Pipeline::Picker(picker) => picker.offers(papers, &titles, &self.options),
            Pipeline::ByTopic(_) => bail!(
                "this model writes by topic; --titles needs a D2S model, or one that picks sentences"
            ),
            Pipeline::D2s(d2s) => {
                let mut offers = vec![vec![RankedBullets::default(); titles.len()]; papers.len()];
                let titles = vec![titles; papers.len()];
                d2s.write(
                    papers,
                    &titles,
                    &self.options,
                    |_, _| false,
                    |paper, slide, bullets| {
                        // A slide takes its topic from where its first bullet is found in the paper.
                        offers[paper][slide].best_first =
                            bullets.into_iter().map(|it| (Topic::Method, it)).collect();
                        Ok(())
                    },
                )?;
                Ok(offers)
            }
        }
    }

    /// Writes each part of the decks for `entries` that is not `done`. The default system is
    /// scored on what its slides show, so it takes a `layout`.
    pub fn write(
        &self,
        entries: &[Entry],
        layout: Layout,
        done: impl Fn(Slot) -> bool,
        mut finished: impl FnMut(Slot, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let papers: Vec<_> = entries.iter().map(|entry| &entry.paper).collect();
        let has_topic = |paper, topic| done((paper, DeckPart::Topic(topic)));
        let is_whole = |paper| Topic::ALL.into_iter().all(|topic| has_topic(paper, topic));
        let left: Vec<_> = (0..entries.len()).filter(|&it| !is_whole(it)).collect();
        let mut finish_whole = |at: usize, mut summary: Summary| {
            Topic::ALL.into_iter().try_for_each(|topic| {
                let bullets = summary.bullets.remove(&topic).unwrap_or_default();
                finished((left[at], DeckPart::Topic(topic)), bullets)
            })
        };
        match &self.pipeline {
            Pipeline::Forecaster(forecaster) => {
                let summary = |&index: &usize| {
                    let (paper, rules) = (papers[index], self.rules());
                    layout(paper, &forecaster.ranked(paper, rules), rules)
                };
                let summaries = Vec::from_par_iter(left.par_iter().map(summary));
                (summaries.into_iter().enumerate()).try_for_each(|(at, it)| finish_whole(at, it))
            }
            Pipeline::Picker(picker) => {
                let entries: Vec<_> = left.iter().map(|&it| &entries[it]).collect();
                picker.summaries(&entries, &self.options, finish_whole)
            }
            Pipeline::ByTopic(writers) => writers.write(
                &papers,
                &self.options,
                has_topic,
                |paper, topic, bullets| finished((paper, DeckPart::Topic(topic)), bullets),
            ),
            Pipeline::D2s(d2s) => {
                let titles: Vec<_> = entries.iter().map(|it| d2s::titles(&it.talk)).collect();
                let has_slide = |paper, slide| done((paper, DeckPart::Slide(slide)));
                d2s.write(
                    &papers,
                    &titles,
                    &self.options,
                    has_slide,
                    |paper, slide, bullets| finished((paper, DeckPart::Slide(slide)), bullets),
                )
            }
        }
    }

    /// Joins the parts that `write` gave for one paper.
    pub fn prediction(
        &self,
        entry: &Entry,
        parts: impl Iterator<Item = (DeckPart, Vec<String>)>,
    ) -> Prediction {
        let (mut summary, mut slides) = (
            Summary::default(),
            vec![Vec::new(); entry.talk.sections.len()],
        );
        let picks = matches!(self.pipeline, Pipeline::Forecaster(_) | Pipeline::Picker(_));
        for (place, bullets) in parts {
            match place {
                DeckPart::Topic(_) if bullets.is_empty() && picks => {}
                DeckPart::Topic(topic) => drop(summary.bullets.insert(topic, bullets)),
                DeckPart::Slide(slide) => slides
                    .get_mut(slide)
                    .into_iter()
                    .for_each(|it| it.clone_from(&bullets)),
            }
        }
        match self.pipeline {
            Pipeline::D2s(_) => d2s::prediction(entry, slides),
            _ => Prediction::new(&entry.id, &summary),
        }
    }

    /// For a system that was not trained by rules of its own.
    fn rules(&self) -> Rules {
        self.options.rules.unwrap_or_default()
    }
}

impl Pipeline {
    fn stored(name: &str) -> Result<Self> {
        Ok(match locate(name)? {
            Models::D2s {
                retriever,
                generator,
            } => Self::D2s(D2s::open(retriever, generator)?),
            Models::ByTopic(folders) => Self::ByTopic(ByTopic::open(name, folders)?),
            Models::One(folder) => match ModelKind::of(&folder) {
                ModelKind::Seq2Seq => Self::ByTopic(ByTopic::of_one(name, &folder)?),
                ModelKind::Scorer => Self::Picker(Picker::scorer(folder)?),
                ModelKind::Ranker => Self::Picker(Picker::ranker(&folder)?),
                ModelKind::Forecast => Self::Forecaster(Forecaster::open(&folder)?),
                ModelKind::Retriever => bail!(
                    "{name} is only D2S's retriever; name the folder that also holds its generator"
                ),
            },
        })
    }
}
