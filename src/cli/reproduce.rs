use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use paperdeck_data::Split;
use paperdeck_eval::Grid;
use paperdeck_model::BackendKind;

use super::estimate::duration;
use super::flags::SplitFlags;
use super::output::print;
use super::{WrongCall, signals};
use crate::builtin::EXAMPLES;
use crate::reproduce::{Catalogue, Job, Scale, Study, write_report};

/// Train and score what the sources' tables need, and report their figures beside ours. Run again, it goes on where it was stopped
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck reproduce --table windows --scale cpu --data sciduet")]
pub struct Args {
    /// Only this table; may be repeated [default: all]
    #[arg(long, value_parser = ["4.5", "4.6", "4.7", "4.8", "4.9", "windows", "systems"])]
    table: Vec<String>,
    /// How large the models are, and how long they train
    #[arg(long, default_value = "cpu")]
    scale: Scale,
    /// A folder from `data import` or `data build` [default at smoke scale: the example papers]
    #[arg(long, value_name = "DATASET")]
    data: Option<PathBuf>,
    /// The papers to score
    #[arg(long, default_value = "test")]
    split: Split,
    /// Where runs, predictions and the report go [default: runs/reproduce-SCALE]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Change a key of every config; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print the names of the jobs that are left, and run nothing
    #[arg(long, group = "mode")]
    list: bool,
    /// Run only this job, and write no report; may be repeated
    #[arg(long, value_name = "NAME", group = "mode")]
    job: Vec<String>,
    /// Print the jobs with their estimated time, and run nothing
    #[arg(long, group = "mode")]
    dry_run: bool,
    /// Write the report from the jobs that have finished, and run nothing
    #[arg(long, group = "mode")]
    report: bool,
}

impl Args {
    pub fn run(mut self, backend: BackendKind) -> Result<()> {
        let (study, mut catalogue) = (self.study(backend)?, Catalogue::built_in());
        if study.scale == Scale::Full {
            for name in &mut self.job {
                *name = catalogue.name_at_full_scale(name);
            }
            catalogue = catalogue.at_full_scale();
        }
        catalogue
            .tables
            .retain(|it| self.table.is_empty() || self.table.contains(&it.name));
        let (jobs, mut left) = (study.jobs(&catalogue)?, Vec::new());
        if let Some(name) = self
            .job
            .iter()
            .find(|&name| jobs.iter().all(|it| it.name != *name))
        {
            bail!(WrongCall(format!(
                "there is no job {name}; --list names them"
            )));
        }
        for job in jobs
            .iter()
            .filter(|it| self.job.is_empty() || self.job.contains(&it.name))
        {
            left.extend((!self.report && job.is_left(&study)?).then_some(job));
        }
        if self.list {
            return left.iter().try_for_each(|it| print(&it.name));
        } else if self.dry_run {
            return print(&plan(&left, jobs.len(), &study));
        } else if self.job.is_empty() && !left.is_empty() {
            log::info!("{}", plan(&left, jobs.len(), &study));
        }
        let (stop, mut failed) = (signals::stop_on_signal()?, Vec::new());
        for (number, job) in (1..).zip(&left) {
            log::info!("job {number} of {}: {}", left.len(), job.name);
            match job.run(&study, &stop).with_context(|| job.name.clone()) {
                Err(_) if stop.is_requested() => bail!(
                    "stopped in {}, and nothing is lost; run the command again to go on",
                    job.name
                ),
                // One model that cannot be had is no reason to leave the others out.
                Err(error) => {
                    log::error!("{error:#}");
                    failed.push(&*job.name);
                }
                Ok(()) => {}
            }
        }
        if self.job.is_empty() {
            print(
                &write_report(&catalogue, &jobs, &study)?
                    .display()
                    .to_string(),
            )?;
        }
        ensure!(
            failed.is_empty(),
            "these jobs failed, and count as not run: {}",
            failed.join(", ")
        );
        Ok(())
    }

    fn study(&self, backend: BackendKind) -> Result<Study> {
        let data = self
            .data
            .clone()
            .or((self.scale == Scale::Smoke).then(|| EXAMPLES.into()));
        let data =
            data.ok_or_else(|| WrongCall("add --data DATASET, or try --scale smoke".into()))?;
        let dataset = SplitFlags {
            data,
            split: self.split,
        }
        .load()?;
        let usual = || {
            format!("runs/reproduce-{:?}", self.scale)
                .to_lowercase()
                .into()
        };
        let mut study = Study::new(
            self.scale,
            dataset,
            self.split,
            self.output.clone().unwrap_or_else(usual),
            backend,
        )?;
        study.changes.clone_from(&self.set);
        if self.report {
            study.adopt_folder()?
        } else {
            study.check_folder()?
        }
        Ok(study)
    }
}

/// Jobs of one preset cost about the same, so only the first is estimated.
fn plan(left: &[&Job], all: usize, study: &Study) -> String {
    let (mut known, mut total) = (HashMap::new(), 0.0);
    let mut rows = vec![["Job", "Preset", "Training"].map(String::from).to_vec()];
    for job in left {
        let preset = job.training.as_ref().map_or("-", |it| &it.preset);
        let seconds = *known.entry(preset).or_insert_with(|| {
            job.estimated_seconds(study)
                .inspect_err(|error| log::warn!("{}: {error:#}", job.name))
                .ok()
        });
        total += seconds.unwrap_or(0.0);
        rows.push(vec![
            job.name.clone(),
            preset.into(),
            seconds.map_or("unknown".into(), duration),
        ]);
    }
    let caption = format!(
        "{} of {all} jobs are left: about {} of training, not counting predictions",
        left.len(),
        duration(total)
    );
    Grid { caption, rows }.to_text()
}
