//! The `slides` command.

mod targets;
mod titles;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use paperdeck_decks::{Deck, Format, Length, Template};
use paperdeck_files::{StagedFile, progress};
use paperdeck_model::BackendKind;
use paperdeck_readers::{Reader, Source};
use paperdeck_systems::{Options, Purpose, System};
use rayon::prelude::*;

use self::targets::{FormatFlag, Paths, Targets};
use super::WrongCall;
use super::flags::{DecodingFlags, GrobidFlag, PrecisionFlag, RulesFlag};
use super::output::print;
use crate::paper::Paper;

/// Make a deck from a paper
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck slides examples/paper.pdf -o talk.pptx")]
pub struct Args {
    /// Papers as `parse` reads them, folders of them, or decks' JSON
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A hub name, a Hugging Face folder, a run folder, or a built-in system
    #[arg(long, short, value_name = "M", default_value = "default")]
    model: String,
    /// A .pptx, .tex, .html, .md or .json file, or a folder for several papers [default: standard output]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// With a folder as OUT, also replace files there that paperdeck did not write
    #[arg(long, requires = "output")]
    force: bool,
    /// Where no extension says [default: markdown]
    #[arg(long)]
    format: Option<FormatFlag>,
    /// A PPTX or POTX file whose size, masters and layouts the deck takes
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// The most slides, with the title slide
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..))]
    slides: Option<u16>,
    /// How long the talk is, at a slide a minute
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    minutes: Option<u16>,
    /// Your own outline: a text file with a slide's title on each line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["slides", "minutes"])]
    titles: Option<PathBuf>,
    /// The most bullets on a slide [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    bullets: Option<u16>,
    /// Leave out the paper's figures and tables
    #[arg(long)]
    no_figures: bool,
    /// How headings become topics
    #[arg(long, default_value = "default")]
    rules: RulesFlag,
    #[command(flatten)]
    grobid: GrobidFlag,
    #[command(flatten)]
    precision: PrecisionFlag,
    #[command(flatten)]
    decoding: DecodingFlags,
}

enum Input {
    Paper(Paper),
    Deck(Deck),
}

impl Args {
    pub fn run(self, backend: BackendKind) -> Result<()> {
        let targets = Targets::plan(&Paths {
            inputs: &self.inputs,
            template: self.template.as_deref(),
            output: self.output.as_deref(),
            titles: self.titles.as_deref(),
            format: self.format,
            force: self.force,
        })?;
        let is_pptx = targets.format == Format::Pptx;
        ensure!(
            is_pptx || self.template.is_none(),
            WrongCall("--template is for PPTX; add -o talk.pptx".into())
        );
        let template = self.template.as_deref().map(Template::read).transpose()?;
        let titles = self.titles.as_deref().map(titles::read).transpose()?;

        let (reader, bar) = (
            self.grobid.reader(),
            progress::counter("reading", targets.jobs.len()),
        );
        let inputs = targets.jobs.par_iter().map(|job| {
            self.read(
                &job.source,
                &reader,
                job.file.is_none() && targets.format == Format::Markdown,
            )
        });
        let inputs: Vec<_> = inputs.inspect(|_| bar.inc(1)).collect();
        drop(bar);
        // An output that cannot be written is found out now, not after the work.
        for (job, _) in targets.jobs.iter().zip(&inputs).filter(|it| it.1.is_ok()) {
            job.file.as_deref().map(StagedFile::new).transpose()?;
        }
        let papers = inputs.iter().flatten().filter_map(|input| match input {
            Input::Paper(paper) => Some(&paper.document),
            Input::Deck(_) => None,
        });
        let papers: Vec<_> = papers.collect();
        let ranked_bullets = match &titles {
            _ if papers.is_empty() => Vec::new(),
            Some(titles) => self.system(backend)?.offers(&papers, titles)?,
            None => (self
                .system(backend)?
                .ranked_bullets(&papers)?
                .into_iter()
                .map(|it| vec![it]))
            .collect(),
        };
        let mut ranked_bullets = ranked_bullets.into_iter();

        let (mut printed, mut failures) = (Vec::new(), Vec::new());
        let bar = progress::counter("decks", inputs.len());
        for (job, input) in bar.wrap_iter(targets.jobs.iter().zip(inputs)) {
            let deck = input.and_then(|input| match input {
                Input::Deck(deck) => Ok(deck),
                Input::Paper(paper) => {
                    let (own, rules) =
                        (ranked_bullets.next().unwrap_or_default(), self.rules.into());
                    let deck = match titles.clone() {
                        Some(titles) => paper.deck_to_titles(
                            &Vec::from_iter(titles.into_iter().zip(own)),
                            rules,
                            self.length(),
                        ),
                        None => paper.deck(&own[0], rules, self.length()),
                    };
                    deck.with_context(|| job.source.name().display().to_string())
                }
            });
            let delivered = deck.and_then(|deck| {
                match &job.file {
                    Some(file) => deck.save(file, targets.format, template.as_ref())?,
                    None => printed.extend(deck.to_text(targets.format)),
                }
                Ok(())
            });
            failures.extend(delivered.err());
        }
        if !printed.is_empty() {
            print(&printed.join(if targets.format == Format::Markdown {
                "\n---\n\n"
            } else {
                ""
            }))?;
        }
        if targets.jobs.len() == 1 || failures.is_empty() {
            return failures.pop().map_or(Ok(()), Err);
        }
        failures.iter().for_each(|error| log::error!("{error:#}"));
        bail!(
            "{} of {} papers got no deck",
            failures.len(),
            targets.jobs.len()
        )
    }

    fn read(&self, source: &Source, reader: &Reader, is_text_only: bool) -> Result<Input> {
        let bytes = source.bytes()?;
        if let Some(deck) = Deck::from_json(&bytes, source.name()) {
            if self.slides.or(self.minutes).or(self.bullets).is_some() || self.titles.is_some() {
                log::warn!(
                    "{}: is a deck already, so its length and titles stay as they are",
                    source.name().display()
                );
            }
            let mut deck = deck?;
            deck.slides
                .iter_mut()
                .filter(|_| self.no_figures)
                .for_each(|it| it.figure = None);
            return Ok(Input::Deck(deck));
        }
        let mut paper = Paper::of(bytes, source, reader)?;
        if self.no_figures || is_text_only {
            paper.document.figures.clear();
        }
        Ok(Input::Paper(paper))
    }

    fn system(&self, backend: BackendKind) -> Result<System> {
        let options = Options {
            runtime: self.precision.on(backend),
            purpose: Purpose::Presenting,
            rules: Some(self.rules.into()),
            decoding: (&self.decoding).into(),
            ..Options::default()
        };
        System::open(&self.model, options)
    }

    fn length(&self) -> Length {
        let limits = self
            .slides
            .into_iter()
            .chain(self.minutes.map(|it| it.max(2)));
        Length {
            slides: limits.min().map(usize::from),
            bullets: self.bullets.map_or(Length::default().bullets, usize::from),
        }
    }
}
