//! Systems that pick among all of a paper's sentences.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use paperdeck_data::{Document, Entry, RankedBullets, Rules, Summary};
use paperdeck_extract::{Extractor, Pool, Ranker, Selection, Worded, oracle};
use paperdeck_files::progress;
use rayon::prelude::*;

use super::options::Options;
use super::ranking;
use crate::stored::{SentenceScorer, StoredScorer};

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

    /// Whether a `Choice` applies.
    pub fn gives_scores(&self) -> bool {
        !matches!(self, Self::Oracle)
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
        if let Self::Oracle = self {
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

    pub fn ranked_bullets(
        &self,
        papers: &[&Document],
        options: &Options,
    ) -> Result<Vec<RankedBullets>> {
        self.ranked(papers, options, |_, pool, it| ranking::ranked(pool, it))
    }

    pub fn offers(
        &self,
        papers: &[&Document],
        titles: &[&str],
        options: &Options,
    ) -> Result<Vec<Vec<RankedBullets>>> {
        self.ranked(papers, options, |paper, pool, it| {
            ranking::offers(paper, pool, it, titles)
        })
    }

    /// What `make` makes of each paper's ranking.
    fn ranked<T>(
        &self,
        papers: &[&Document],
        options: &Options,
        make: impl Fn(&Document, &Pool, &[Worded]) -> T,
    ) -> Result<Vec<T>> {
        let (mut made, selection) = (Vec::new(), self.selection(options));
        self.score(papers, options, |at, pool, scores| {
            let order = selection.ranking(pool, scores).into_iter();
            let ranking: Vec<_> = order.map(|it| Worded::whole(pool, it)).collect();
            made.push(make(papers[at], pool, &ranking));
            Ok(())
        })?;
        Ok(made)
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
            Self::Oracle => bail!("this system gives sentences no scores"),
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
