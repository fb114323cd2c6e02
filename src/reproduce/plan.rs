//! Which jobs a study has, and the config of each.

use anyhow::{Result, bail};
use paperdeck_extract::Selection;
use paperdeck_systems::Choice;

use super::catalogue::{Catalogue, Experiment};
use super::job::{Job, Training};
use super::smoke;
use super::study::{Scale, Study};
use crate::training::{apply_changes, read_config};
use crate::wrong_call::WrongCall;

impl Study {
    pub fn jobs(&self, catalogue: &Catalogue) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for name in catalogue.needed() {
            let experiment = &catalogue.experiments[name];
            let mut keys = self
                .changes
                .iter()
                .filter_map(|it| Some(it.split_once('=')?.0.trim()));
            if let Some(key) = keys.find(|&it| experiment.set.contains_key(it)) {
                bail!(WrongCall(format!(
                    "--set {key}: that key is what sets {name} apart; choose other tables with --table"
                )));
            }
            let seeds = experiment.seeds.unwrap_or(1);
            let taken = if self.scale == Scale::Smoke {
                seeds.min(2)
            } else {
                seeds
            };
            for seed in 0..taken {
                let fifth = experiment.keeps_best_fifth.then(Selection::default);
                jobs.push(Job {
                    name: numbered(name, experiment, seed),
                    experiment: name.into(),
                    training: self.training(name, experiment, seed)?,
                    choice: Choice {
                        pick: fifth.map(|it| it.pick),
                        share: fifth.map(|it| it.share),
                        words: None,
                        blocked_ngram: fifth.map(|it| it.blocked_ngram),
                    },
                });
            }
        }
        Ok(jobs)
    }

    fn training(&self, name: &str, experiment: &Experiment, seed: u64) -> Result<Option<Training>> {
        let Some([full, cpu]) = &experiment.presets else {
            return Ok(None);
        };
        let preset = if self.scale == Scale::Full { full } else { cpu };
        let family = experiment.family.as_deref().unwrap_or("bart");
        let mut config = read_config(preset)?;
        for (key, value) in &experiment.set {
            config.set(key, &value.to_string())?;
        }
        if self.scale == Scale::Smoke {
            smoke::shrink(&mut config, family, &self.folder);
        }
        config.samples = 0;
        apply_changes(&mut config, &self.changes)?;
        config = config.for_topics();
        config.seed = config.seed.wrapping_add(seed);
        let run = numbered(experiment.run.as_deref().unwrap_or(name), experiment, seed);
        Ok(Some(Training {
            preset: preset.clone(),
            family: family.into(),
            config,
            run: self.folder.join("runs").join(run),
        }))
    }
}

/// Only an experiment with several seeds numbers its jobs and runs.
fn numbered(name: &str, experiment: &Experiment, seed: u64) -> String {
    match experiment.seeds {
        Some(2..) => format!("{name}.{}", seed + 1),
        _ => name.to_owned(),
    }
}
