//! D2S: for each slide's title, passages are found and a generator writes from them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use paperdeck_data::{Document, Entry, Kind, Prediction, Rules, Summary, Topic};
use paperdeck_extract::Passages;
use paperdeck_files::progress;

use super::options::Options;
use super::writer::{Input, Writer};
use crate::Retriever;
use crate::model::Loader;

#[derive(Debug)]
pub struct D2s {
    retriever: PathBuf,
    generator: Writer,
}

impl D2s {
    pub fn open(retriever: PathBuf, generator: PathBuf) -> Result<Self> {
        Ok(Self {
            retriever: retriever.canonicalize().unwrap_or(retriever),
            generator: Writer::open(generator)?,
        })
    }

    pub fn folders(&self) -> [&Path; 2] {
        [&self.retriever, &self.generator.folder]
    }

    /// Writes each slide of each paper that is not `done`. A title that repeats would get the same
    /// text again, so only its first slide is written.
    pub fn write(
        &self,
        papers: &[&Document],
        titles: &[Vec<&str>],
        options: &Options,
        done: impl Fn(usize, usize) -> bool,
        mut finished: impl FnMut(usize, usize, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let retriever = Retriever::load(&self.retriever, options.runtime.backend)?;
        let (mut places, mut inputs) = (Vec::new(), Vec::new());
        for (paper, titles) in
            progress::counter("retrieving", papers.len()).wrap_iter(titles.iter().enumerate())
        {
            let left = (0..titles.len())
                .filter(|&it| first_with_title(titles, it) == it && !done(paper, it));
            let (slides, titles): (Vec<_>, Vec<_>) =
                left.map(|it| ((paper, it), titles[it])).unzip();
            let passages = Passages::of(papers[paper]);
            inputs.extend(
                retriever
                    .find(&passages, &titles)?
                    .into_iter()
                    .map(|found| Input {
                        sentences: found.sentences(&passages),
                        context: found.query,
                    }),
            );
            places.extend(slides);
        }
        drop(retriever);
        let model = Loader::new(options.runtime).load(&self.generator.folder)?;
        let bar = progress::counter("slides", inputs.len());
        self.generator
            .write(&model, options.decoding, None, &inputs, |index, bullets| {
                bar.inc(1);
                finished(places[index].0, places[index].1, bullets)
            })
    }
}

fn first_with_title(titles: &[&str], slide: usize) -> usize {
    titles
        .iter()
        .position(|it| *it == titles[slide])
        .unwrap_or(slide)
}

pub fn titles(talk: &Document) -> Vec<&str> {
    talk.sections.iter().map(|it| it.heading.as_str()).collect()
}

/// The titles of a deck for which the user gave none, and their topics.
pub fn headings(paper: &Document, rules: Rules) -> (Vec<&str>, Vec<Topic>) {
    let sections = paper.sections.iter().zip(paper.topics(rules, Kind::Paper));
    let sections = sections.filter(|it| !it.0.text.trim().is_empty());
    let mut titled: Vec<_> = sections
        .filter_map(|(section, topic)| Some((section.heading.as_str(), topic?)))
        .collect();
    // The abstract is among the passages, and can stand in.
    if titled.iter().all(|it| it.1 != Topic::Introduction) && !paper.summary.trim().is_empty() {
        titled.insert(0, ("Abstract", Topic::Introduction));
    }
    titled.into_iter().unzip()
}

/// `written` holds the bullets of the first slide with each title.
pub fn prediction(entry: &Entry, written: Vec<Vec<String>>) -> Prediction {
    let (titles, mut summary) = (titles(&entry.talk), Summary::default());
    for (topic, bullets) in entry
        .talk
        .topics(Rules::Thesis, Kind::Talk)
        .into_iter()
        .zip(&written)
    {
        if let Some(topic) = topic {
            summary
                .bullets
                .entry(topic)
                .or_default()
                .extend(bullets.iter().cloned());
        }
    }
    let slides = (0..titles.len()).map(|it| written[first_with_title(&titles, it)].join("\n"));
    Prediction {
        slides: Some(slides.collect()),
        ..Prediction::new(&entry.id, &summary)
    }
}
