//! From papers to bullets, by a built-in system or by networks.

mod d2s;
mod forecaster;
mod picker;
mod ranking;
mod topics;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use paperdeck_checkpoints::Decoding;
use paperdeck_data::{Document, Entry, Prediction, Rules, Summary, Topic};
use paperdeck_decks::Material;
use paperdeck_model::Runtime;
use paperdeck_train::{Content, Models};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::d2s::D2s;
use self::forecaster::Forecaster;
pub use self::picker::Choice;
use self::picker::Picker;
use self::topics::ByTopic;
use crate::locate::locate;

/// What the decks are for. That decides how a paper is read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    /// By the default rules, with the abstract standing in for a missing introduction.
    #[default]
    Presenting,
    /// A network by the rules that it was trained with, or else the thesis's.
    Scoring,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub runtime: Runtime,
    pub purpose: Purpose,
    pub rules: Option<Rules>,
    pub decoding: Decoding,
    pub choice: Choice,
    pub vector_cache: Option<PathBuf>,
}

#[derive(Debug)]
enum Kind {
    Forecaster(Forecaster),
    Picker(Picker),
    ByTopic(ByTopic),
    D2s(D2s),
}

#[derive(Debug)]
pub struct System {
    kind: Kind,
    options: Options,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Place {
    Topic(Topic),
    /// Of the authors' talk, by its index.
    Slide(usize),
}

/// One place in the deck of one paper, which goes by its index.
pub type Part = (usize, Place);

impl System {
    pub fn open(name: &str, options: Options) -> Result<Self> {
        let kind = match (name, Picker::built_in(name)) {
            // The flags of a `Choice` are about whole sentences, so with one the default is a picker.
            ("default", _) if options.choice == Choice::default() => {
                Kind::Forecaster(Forecaster::built_in())
            }
            (_, Some(picker)) => Kind::Picker(picker),
            ("lead", None) => Kind::ByTopic(ByTopic::lead()),
            (_, None) => {
                options.runtime.backend.check(1, None)?;
                Kind::stored(name)?
            }
        };
        ensure!(
            !matches!(kind, Kind::Picker(Picker::Oracle)) || options.purpose == Purpose::Scoring,
            "oracle picks sentences by the authors' own slides, so only `predict` takes it"
        );
        ensure!(
            options.choice == Choice::default()
                || matches!(&kind, Kind::Picker(it) if it.gives_scores()),
            "{name} gives sentences no scores, so --pick, --share, --words and --blocked-ngram do not apply"
        );
        Ok(Self { kind, options })
    }

    /// The folders whose files decide this system's output.
    pub fn folders(&self) -> Vec<&Path> {
        match &self.kind {
            Kind::Forecaster(_) => Vec::new(),
            Kind::Picker(picker) => picker.folder().into_iter().collect(),
            Kind::ByTopic(writers) => writers.folders().collect(),
            Kind::D2s(d2s) => d2s.folders().into(),
        }
    }

    /// What each paper's slides are made from.
    pub fn materials(&self, papers: &[&Document]) -> Result<Vec<Material>> {
        let mut summaries = vec![Summary::default(); papers.len()];
        let mut add = |paper: usize, topic, bullets: Vec<String>| {
            summaries[paper]
                .bullets
                .entry(topic)
                .or_default()
                .extend(bullets);
            Ok(())
        };
        match &self.kind {
            Kind::Forecaster(forecaster) => {
                let material = |paper: &&Document| forecaster.material(paper, self.rules());
                return Ok(papers.par_iter().map(material).collect());
            }
            Kind::Picker(picker) => return picker.materials(papers, &self.options),
            Kind::ByTopic(writers) => writers.write(papers, &self.options, |_, _| false, add)?,
            Kind::D2s(d2s) => {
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
        Ok(summaries.into_iter().map(Material::from).collect())
    }

    /// For each paper, what there is to say under each of `titles`.
    pub fn offers(&self, papers: &[&Document], titles: &[String]) -> Result<Vec<Vec<Material>>> {
        let titles: Vec<_> = titles.iter().map(String::as_str).collect();
        match &self.kind {
            Kind::Forecaster(forecaster) => {
                let offers = |paper: &&Document| forecaster.offers(paper, self.rules(), &titles);
                Ok(papers.iter().map(offers).collect())
            }
            Kind::Picker(picker) => picker.offers(papers, &titles, &self.options),
            Kind::ByTopic(_) => bail!(
                "this model writes by topic; --titles needs a D2S model, or one that picks sentences"
            ),
            Kind::D2s(d2s) => {
                let mut offers = vec![vec![Material::default(); titles.len()]; papers.len()];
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

    /// Writes each part of the decks for `entries` that is not `done`.
    pub fn write(
        &self,
        entries: &[Entry],
        done: impl Fn(Part) -> bool,
        mut finished: impl FnMut(Part, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let papers: Vec<_> = entries.iter().map(|entry| &entry.paper).collect();
        let has_topic = |paper, topic| done((paper, Place::Topic(topic)));
        let is_whole = |paper| Topic::ALL.into_iter().all(|topic| has_topic(paper, topic));
        let left: Vec<_> = (0..entries.len()).filter(|&it| !is_whole(it)).collect();
        let mut finish_whole = |at: usize, mut summary: Summary| {
            Topic::ALL.into_iter().try_for_each(|topic| {
                let bullets = summary.bullets.remove(&topic).unwrap_or_default();
                finished((left[at], Place::Topic(topic)), bullets)
            })
        };
        match &self.kind {
            Kind::Forecaster(forecaster) => {
                let summary = |&paper: &usize| forecaster.summary(papers[paper], self.rules());
                let summaries = Vec::from_par_iter(left.par_iter().map(summary));
                (summaries.into_iter().enumerate()).try_for_each(|(at, it)| finish_whole(at, it))
            }
            Kind::Picker(picker) => {
                let entries: Vec<_> = left.iter().map(|&it| &entries[it]).collect();
                picker.summaries(&entries, &self.options, finish_whole)
            }
            Kind::ByTopic(writers) => writers.write(
                &papers,
                &self.options,
                has_topic,
                |paper, topic, bullets| finished((paper, Place::Topic(topic)), bullets),
            ),
            Kind::D2s(d2s) => {
                let titles: Vec<_> = entries.iter().map(|it| d2s::titles(&it.talk)).collect();
                let has_slide = |paper, slide| done((paper, Place::Slide(slide)));
                d2s.write(
                    &papers,
                    &titles,
                    &self.options,
                    has_slide,
                    |paper, slide, bullets| finished((paper, Place::Slide(slide)), bullets),
                )
            }
        }
    }

    /// Joins the parts that `write` gave for one paper.
    pub fn prediction(
        &self,
        entry: &Entry,
        parts: impl Iterator<Item = (Place, Vec<String>)>,
    ) -> Prediction {
        let (mut summary, mut slides) = (
            Summary::default(),
            vec![Vec::new(); entry.talk.sections.len()],
        );
        let picks = matches!(self.kind, Kind::Forecaster(_) | Kind::Picker(_));
        for (place, bullets) in parts {
            match place {
                Place::Topic(_) if bullets.is_empty() && picks => {}
                Place::Topic(topic) => drop(summary.bullets.insert(topic, bullets)),
                Place::Slide(slide) => slides
                    .get_mut(slide)
                    .into_iter()
                    .for_each(|it| it.clone_from(&bullets)),
            }
        }
        match self.kind {
            Kind::D2s(_) => d2s::prediction(entry, slides),
            _ => Prediction::new(&entry.id, &summary),
        }
    }

    /// For a system that was not trained by rules of its own.
    fn rules(&self) -> Rules {
        self.options.rules.unwrap_or_default()
    }
}

impl Kind {
    fn stored(name: &str) -> Result<Self> {
        Ok(match locate(name)? {
            Models::D2s {
                retriever,
                generator,
            } => Self::D2s(D2s::open(retriever, generator)?),
            Models::ByTopic(folders) => Self::ByTopic(ByTopic::open(name, folders)?),
            Models::One(folder) => match Content::of(&folder) {
                Content::Writer => Self::ByTopic(ByTopic::of_one(name, &folder)?),
                Content::Scorer => Self::Picker(Picker::scorer(folder)?),
                Content::Ranker => Self::Picker(Picker::ranker(&folder)?),
                Content::Forecast => Self::Forecaster(Forecaster::open(&folder)?),
                Content::Retriever => bail!(
                    "{name} is only D2S's retriever; name the folder that also holds its generator"
                ),
            },
        })
    }
}
