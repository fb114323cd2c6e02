//! From papers to each topic's bullets, by a built-in system or by networks.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use paperdeck_checkpoints::Decoding;
use paperdeck_data::{Document, Entry, PerTopic, Rules, Summary, Topic, bullets, lead, sentences};
use paperdeck_decks::Material;
use paperdeck_extract::{Extractor, oracle};
use paperdeck_files::progress;
use paperdeck_model::Runtime;
use paperdeck_train::{Models, Recipe, TrainConfig, encode_sources};

use rayon::prelude::*;

use crate::model::{self, Loader, Model};

/// What the decks are for. That decides how a paper is read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    /// By the default rules, with the abstract standing in for a missing introduction.
    #[default]
    Presenting,
    /// By the rules that the model was trained with, or else the thesis's.
    Scoring,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub runtime: Runtime,
    pub purpose: Purpose,
    pub rules: Option<Rules>,
    pub decoding: Decoding,
}

#[derive(Debug)]
enum Writer {
    Lead,
    /// Only a model that paperdeck trained has a recipe.
    Network {
        folder: PathBuf,
        recipe: Option<Recipe>,
    },
}

/// Picks among all of a paper's sentences, where a writer sees one topic.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Picker {
    Extractor(Extractor),
    Oracle,
}

#[derive(Debug)]
pub struct System {
    picker: Option<Picker>,
    writers: PerTopic<Writer>,
    options: Options,
}

/// One topic of one paper, by its index.
pub type Part = (usize, Topic);

impl System {
    pub fn open(name: &str, options: Options) -> Result<Self> {
        let picker = match name {
            "default" | "ranker" => Some(Picker::Extractor(Extractor::Ranker)),
            "textrank" => Some(Picker::Extractor(Extractor::TextRank)),
            "lead20" => Some(Picker::Extractor(Extractor::Lead20)),
            "oracle" => Some(Picker::Oracle),
            _ => None,
        };
        let is_blind = picker == Some(Picker::Oracle) && options.purpose == Purpose::Presenting;
        ensure!(
            !is_blind,
            "oracle picks sentences by the authors' own slides, so only `predict` takes it"
        );
        if picker.is_some() || name == "lead" {
            let topics = Topic::ALL.into_iter().filter(|_| picker.is_none());
            let writers = topics.map(|topic| (topic, Writer::Lead)).collect();
            return Ok(Self {
                picker,
                writers,
                options,
            });
        }
        options.runtime.backend.check(1, None)?;
        let folders = match model::locate(name)? {
            Models::ByTopic(folders) => folders,
            Models::One(folder) => {
                let own = Recipe::load(&folder)?.and_then(|recipe| recipe.topic);
                let topics = Topic::ALL
                    .into_iter()
                    .filter(|&it| own.is_none_or(|own| own == it));
                topics.map(|topic| (topic, folder.clone())).collect()
            }
        };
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
        let mut writers = PerTopic::new();
        for (topic, folder) in folders {
            let recipe = Recipe::load(&folder)?;
            // However the path was typed, `predict` then knows it for the same model.
            let folder = folder.canonicalize().unwrap_or(folder);
            writers.insert(topic, Writer::Network { folder, recipe });
        }
        Ok(Self {
            picker: None,
            writers,
            options,
        })
    }

    /// The folders whose files decide this system's output.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.writers.values().filter_map(|writer| match writer {
            Writer::Lead => None,
            Writer::Network { folder, .. } => Some(folder.as_path()),
        })
    }

    /// What each paper's slides are made from.
    pub fn materials(&self, papers: &[&Document]) -> Result<Vec<Material>> {
        if let Some(Picker::Extractor(extractor)) = self.picker {
            let rules = self.options.rules.unwrap_or_default();
            let rank = |paper: &&Document| Material {
                best_first: extractor.ranking(paper, rules),
                is_ranking: true,
            };
            return Ok(papers.par_iter().map(rank).collect());
        }
        Ok(self
            .summaries(papers)?
            .into_iter()
            .map(Material::from)
            .collect())
    }

    /// Each paper's summary, if this system picks sentences. That is too quick to need resuming.
    pub fn picks(&self, entries: &[Entry]) -> Option<Vec<Summary>> {
        let (picker, rules) = (self.picker?, self.options.rules.unwrap_or_default());
        let picks = entries.par_iter().map(|entry| match picker {
            Picker::Extractor(extractor) => extractor.summary(&entry.paper, rules),
            Picker::Oracle => oracle(&entry.paper, rules, &entry.talk.reference()),
        });
        Some(picks.collect())
    }

    /// The same for a system that writes topic by topic.
    pub fn summaries(&self, papers: &[&Document]) -> Result<Vec<Summary>> {
        let mut summaries = vec![Summary::default(); papers.len()];
        self.write(
            papers,
            |_| false,
            |(paper, topic), bullets| {
                summaries[paper].bullets.insert(topic, bullets);
                Ok(())
            },
        )?;
        Ok(summaries)
    }

    /// Writes each part that has text and is not `done`. It goes topic by topic, so that each
    /// network is read once and only one is in memory.
    pub fn write(
        &self,
        papers: &[&Document],
        done: impl Fn(Part) -> bool,
        mut finished: impl FnMut(Part, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let (mut loader, mut loaded) = (Loader::new(self.options.runtime), None::<Model>);
        for (&topic, writer) in &self.writers {
            let inputs: Vec<_> = (papers.iter().enumerate())
                .filter(|&(index, _)| !done((index, topic)))
                .filter_map(|(index, paper)| {
                    Some(Input {
                        index,
                        sentences: self.sentences(paper, topic, writer)?,
                        summary: &paper.summary,
                    })
                })
                .collect();
            let bar = progress::counter(topic.name(), inputs.len());
            let mut finished = |input: &Input<'_>, bullets| {
                bar.inc(1);
                finished((input.index, topic), bullets)
            };
            match writer {
                Writer::Lead => {
                    for input in &inputs {
                        finished(input, lead(topic, &input.sentences))?;
                    }
                }
                Writer::Network { .. } if inputs.is_empty() => {}
                Writer::Network { folder, recipe } => {
                    let kept = loaded.take().filter(|model| model.folder == *folder);
                    let model = kept.map_or_else(|| loader.load(folder), Ok)?;
                    self.generate(
                        loaded.insert(model),
                        recipe.as_ref(),
                        topic,
                        &inputs,
                        finished,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn sentences(&self, paper: &Document, topic: Topic, writer: &Writer) -> Option<Vec<String>> {
        let rules = self
            .options
            .rules
            .unwrap_or(match (self.options.purpose, writer) {
                (Purpose::Presenting, _) => Rules::Default,
                (
                    Purpose::Scoring,
                    Writer::Network {
                        recipe: Some(recipe),
                        ..
                    },
                ) => recipe.rules,
                (Purpose::Scoring, _) => Rules::Thesis,
            });
        let stands_in = topic == Topic::Introduction && self.options.purpose == Purpose::Presenting;
        (paper.sentences(rules, topic))
            .or_else(|| stands_in.then(|| sentences(&paper.summary)))
            .filter(|sentences| !sentences.is_empty())
    }

    fn generate(
        &self,
        model: &Model,
        recipe: Option<&Recipe>,
        topic: Topic,
        inputs: &[Input<'_>],
        mut finished: impl FnMut(&Input<'_>, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let description = &model.description;
        let mut asked = self.options.decoding;
        if recipe.is_none() {
            let (shortest, longest) = topic.summary_tokens();
            let longest = longest
                .min(description.config.decoder.positions)
                .max(asked.min_length.unwrap_or(0));
            asked = asked.or(Decoding::for_topic(
                shortest,
                asked.max_length.unwrap_or(longest),
            ));
        }
        let settings =
            description
                .generation
                .settings(asked, "the command line", &description.config)?;
        let untrained = Recipe::new(&TrainConfig::default(), None);
        let recipe = recipe.unwrap_or(&untrained);
        let (mut long, mut pairs) = (Vec::new(), Vec::new());
        for input in inputs {
            let pair = recipe.pair(&input.sentences, input.summary);
            // To reach the minimum length from less text than that, a model has to invent some.
            if description.tokenizer.ids(&pair.source)?.len() < settings.min_length {
                finished(input, sentences(&pair.source))?;
            } else {
                long.push(input);
                pairs.push(pair);
            }
        }
        let sources = encode_sources(&pairs, description, recipe.max_source_tokens, topic.name())?;
        let mut blank = 0;
        model.generate(&sources, &settings, |index, output| {
            let bullets = bullets::from_text(&output.text, output.ids.len() == settings.max_length);
            blank += usize::from(bullets.is_empty());
            finished(long[index], bullets)
        })?;
        if blank > 0 {
            log::warn!(
                "{topic}: the model wrote no whole sentence for {blank} of {} papers",
                inputs.len()
            );
        }
        Ok(())
    }
}

struct Input<'a> {
    index: usize,
    sentences: Vec<String>,
    summary: &'a str,
}
