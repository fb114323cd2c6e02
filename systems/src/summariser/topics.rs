//! Systems that write a deck topic by topic.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use paperdeck_data::{Document, Kind, PerTopic, Rules, Topic, lead, sentences};
use paperdeck_files::progress;

use super::options::{Options, Purpose};
use super::writer::{Input, Writer};
use crate::model::{Loader, Model};
use crate::{InputUnit, Preprocessing};

/// `lead` has no network for any topic.
#[derive(Debug)]
pub struct ByTopic(PerTopic<Option<Writer>>);

impl ByTopic {
    pub fn lead() -> Self {
        Self(Topic::ALL.into_iter().map(|topic| (topic, None)).collect())
    }

    /// One model serves every topic, unless it was trained for one.
    pub fn of_one(name: &str, folder: &Path) -> Result<Self> {
        let preprocessing = Preprocessing::load(folder)?;
        ensure!(
            preprocessing
                .as_ref()
                .is_none_or(|it| it.unit != InputUnit::Slide),
            "{name} is only D2S's generator; name the folder that also holds its retriever"
        );
        let own = preprocessing.and_then(|it| it.topic);
        let topics = Topic::ALL
            .into_iter()
            .filter(|&it| own.is_none_or(|own| own == it));
        Self::open(
            name,
            topics.map(|topic| (topic, folder.to_owned())).collect(),
        )
    }

    pub fn open(name: &str, folders: PerTopic<PathBuf>) -> Result<Self> {
        let missing = Topic::ALL
            .iter()
            .filter(|topic| !folders.contains_key(topic));
        let missing: Vec<_> = missing.map(|topic| topic.name()).collect();
        if !missing.is_empty() {
            log::warn!(
                "{name} has no model for {}; decks will lack that",
                missing.join(", ")
            );
        }
        let writers = folders
            .into_iter()
            .map(|(topic, it)| Ok((topic, Some(Writer::open(it)?))));
        writers.collect::<Result<_>>().map(Self)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.values().flatten().map(|it| it.folder.as_path())
    }

    /// Writes each topic of each paper that has text and is not `done`. It goes topic by topic, so
    /// that each network is read once and only one is in memory.
    pub fn write(
        &self,
        papers: &[&Document],
        options: &Options,
        done: impl Fn(usize, Topic) -> bool,
        mut finished: impl FnMut(usize, Topic, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let (mut loader, mut loaded) = (Loader::new(options.runtime), None::<Model>);
        for (&topic, writer) in &self.0 {
            let preprocessing = writer.as_ref().and_then(|it| it.preprocessing.as_ref());
            let left = (0..papers.len()).filter(|&paper| !done(paper, topic));
            let (owners, inputs): (Vec<_>, Vec<_>) = left
                .flat_map(|paper| {
                    inputs(papers[paper], topic, preprocessing, options).map(move |it| (paper, it))
                })
                .unzip();
            let (bar, mut written) = (
                progress::counter(topic.name(), inputs.len()),
                HashMap::new(),
            );
            let mut gather = |index: usize, bullets: Vec<String>| {
                bar.inc(1);
                written.insert(index, bullets);
                let paper = owners[index];
                let own = owners.partition_point(|&it| it < paper)
                    ..owners.partition_point(|&it| it <= paper);
                if !own.clone().all(|it| written.contains_key(&it)) {
                    return Ok(());
                }
                finished(
                    paper,
                    topic,
                    own.filter_map(|it| written.remove(&it)).flatten().collect(),
                )
            };
            match writer {
                None => (inputs.iter().enumerate())
                    .try_for_each(|(at, it)| gather(at, lead(topic, &it.sentences)))?,
                Some(_) if inputs.is_empty() => {}
                Some(writer) => {
                    let kept = loaded.take().filter(|model| model.folder == writer.folder);
                    let model =
                        loaded.insert(kept.map_or_else(|| loader.load(&writer.folder), Ok)?);
                    writer.write(model, options.decoding, Some(topic), &inputs, gather)?;
                }
            }
        }
        Ok(())
    }
}

/// The topic's text, whole or section by section.
fn inputs(
    paper: &Document,
    topic: Topic,
    preprocessing: Option<&Preprocessing>,
    options: &Options,
) -> impl Iterator<Item = Input> {
    let rules = options.rules.unwrap_or(match options.purpose {
        Purpose::Presenting => Rules::Default,
        Purpose::Scoring => preprocessing.map_or(Rules::Thesis, |it| it.rules),
    });
    let stands_in = topic == Topic::Introduction && options.purpose == Purpose::Presenting;
    let texts = (paper.texts(rules, Kind::Paper).remove(&topic))
        .or(stands_in.then(|| vec![&*paper.summary]));
    let mut units: Vec<_> = texts.into_iter().flatten().map(sentences).collect();
    if preprocessing.is_none_or(|it| it.unit != InputUnit::Section) {
        let whole = units.concat();
        let picked = preprocessing
            .filter(|_| !whole.is_empty())
            .and_then(|it| it.picked(paper, rules, topic));
        units = vec![picked.unwrap_or(whole)];
    }
    units
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(|sentences| Input {
            sentences,
            context: paper.summary.clone(),
        })
}
