//! Systems that pick among all of a paper's sentences.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use paperdeck_data::{Document, Entry, Kind, Rules, Section, Summary, Topic};
use paperdeck_decks::Material;
use paperdeck_extract::{Extractor, Passages, Pick, Pool, Ranker, Selection, oracle};
use paperdeck_files::progress;
use paperdeck_train::{Found, SentenceScorer, StoredScorer};
use rayon::prelude::*;

use super::Options;

/// Passages that are this near in a title's ranking count as equally relevant to it.
const PASSAGES_ALIKE: usize = 2;

/// What the user changes of a system's own way to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Choice {
    pub pick: Option<Pick>,
    pub share: Option<f64>,
    pub words: Option<usize>,
    pub blocked_ngram: Option<usize>,
}

#[derive(Debug)]
pub enum Picker {
    Extractor(Extractor),
    Scorer {
        folder: PathBuf,
        stored: StoredScorer,
    },
    Oracle,
}

impl Picker {
    pub fn built_in(name: &str) -> Option<Self> {
        Some(match name {
            "default" | "ranker" => Self::Extractor(Extractor::Ranker(Ranker::built_in())),
            "textrank" => Self::Extractor(Extractor::TextRank),
            "lead20" => Self::Extractor(Extractor::Lead20),
            "oracle" => Self::Oracle,
            _ => return None,
        })
    }

    pub fn ranker(folder: &Path) -> Result<Self> {
        Ok(Self::Extractor(Extractor::Ranker(Ranker::load(folder)?)))
    }

    pub fn scorer(folder: PathBuf) -> Result<Self> {
        Ok(Self::Scorer {
            stored: StoredScorer::load(&folder)?,
            folder: folder.canonicalize().unwrap_or(folder),
        })
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Scorer { folder, .. } => Some(folder),
            _ => None,
        }
    }

    /// Calls `finished` with each entry's index and summary.
    pub fn summaries(
        &self,
        entries: &[&Entry],
        options: &Options,
        mut finished: impl FnMut(usize, Summary) -> Result<()>,
    ) -> Result<()> {
        if matches!(self, Self::Oracle) {
            let summaries = entries.par_iter().map(|entry| {
                let pool = Pool::of(&entry.paper, self.rules(options));
                pool.summary(oracle(&pool, &entry.talk.reference()))
            });
            return (summaries.collect::<Vec<_>>().into_iter().enumerate())
                .try_for_each(|(at, it)| finished(at, it));
        }
        let (papers, selection): (Vec<_>, _) = (
            entries.iter().map(|it| &it.paper).collect(),
            self.selection(options),
        );
        self.score(&papers, options, |at, pool, scores| {
            finished(at, pool.summary(selection.choose(pool, scores)))
        })
    }

    pub fn materials(&self, papers: &[&Document], options: &Options) -> Result<Vec<Material>> {
        let (mut materials, selection) = (Vec::new(), self.selection(options));
        self.score(papers, options, |_, pool, scores| {
            materials.push(material(pool, selection.ranking(pool, scores)));
            Ok(())
        })?;
        Ok(materials)
    }

    /// Under each title, the best sentences of the passages that BM25 finds for it. A title
    /// that names a topic gets only that topic's.
    pub fn offers(
        &self,
        papers: &[&Document],
        titles: &[&str],
        options: &Options,
    ) -> Result<Vec<Vec<Material>>> {
        let (mut offers, selection) = (Vec::new(), self.selection(options));
        self.score(papers, options, |at, pool, scores| {
            let (passages, ranking) = (Passages::of(papers[at]), selection.ranking(pool, scores));
            let offer = |(found, title): (&Found, &&str)| {
                let order = found.passages.chunks(PASSAGES_ALIKE).flat_map(|alike| {
                    let is_in = |it: &usize| {
                        alike
                            .iter()
                            .any(|&at| passages.texts[at].contains(&pool.sentences[*it].text))
                    };
                    ranking.iter().copied().filter(is_in).collect::<Vec<_>>()
                });
                let named = topic_named_by(title);
                let is_of_topic = |it: &usize| Some(pool.sentences[*it].topic) == named;
                let found: Vec<_> = order.collect();
                if !ranking.iter().any(is_of_topic) {
                    return material(pool, found);
                }
                let others = ranking.iter().filter(|it| !found.contains(it));
                material(
                    pool,
                    found.iter().chain(others).copied().filter(is_of_topic),
                )
            };
            offers.push(
                Found::by_words(&passages, titles)
                    .iter()
                    .zip(titles)
                    .map(offer)
                    .collect(),
            );
            Ok(())
        })?;
        Ok(offers)
    }

    /// Calls `scored` for each paper, in order.
    fn score(
        &self,
        papers: &[&Document],
        options: &Options,
        mut scored: impl FnMut(usize, &Pool, &[f64]) -> Result<()>,
    ) -> Result<()> {
        let pool = |paper: &&Document| Pool::of(paper, self.rules(options));
        match self {
            Self::Oracle => bail!("oracle needs the authors' slides"),
            Self::Extractor(extractor) => {
                let all: Vec<_> = papers
                    .par_iter()
                    .map(pool)
                    .map(|it| (extractor.scores(&it), it))
                    .collect();
                (all.iter().enumerate())
                    .try_for_each(|(at, (scores, pool))| scored(at, pool, scores))
            }
            Self::Scorer { folder, .. } => {
                let scorer = SentenceScorer::load(
                    folder,
                    options.runtime.backend,
                    options.vector_cache.as_deref(),
                )?;
                let bar = progress::counter("scoring", papers.len());
                bar.wrap_iter(papers.iter().enumerate())
                    .try_for_each(|(at, paper)| {
                        let pool = pool(paper);
                        scored(at, &pool, &scorer.scores(paper, &pool)?)
                    })
            }
        }
    }

    fn rules(&self, options: &Options) -> Rules {
        options.rules.unwrap_or(match self {
            Self::Scorer { stored, .. } => stored.reading.rules,
            _ => Rules::Default,
        })
    }

    fn selection(&self, options: &Options) -> Selection {
        let own = match self {
            Self::Extractor(extractor) => extractor.selection(),
            Self::Scorer { stored, .. } => stored.selection,
            Self::Oracle => Selection::default(),
        };
        let asked = options.choice;
        Selection {
            pick: asked.pick.unwrap_or(own.pick),
            share: asked.share.unwrap_or(own.share),
            words: asked.words.or(own.words.filter(|_| asked.share.is_none())),
            blocked_ngram: asked.blocked_ngram.unwrap_or(own.blocked_ngram),
        }
    }
}

/// Such as Conclusion for "Future work". Method is what a title without a cue gets, so it says nothing.
fn topic_named_by(title: &str) -> Option<Topic> {
    let talk = Document {
        sections: vec![Section {
            heading: title.into(),
            ..Section::default()
        }],
        ..Document::default()
    };
    talk.topics(Rules::Default, Kind::Talk)[0].filter(|&it| it != Topic::Method)
}

fn material(pool: &Pool, order: impl IntoIterator<Item = usize>) -> Material {
    let sentences = order.into_iter().map(|at| &pool.sentences[at]);
    Material {
        best_first: sentences.map(|it| (it.topic, it.text.clone())).collect(),
        is_ranking: true,
    }
}
