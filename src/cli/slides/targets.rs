//! Which input becomes which file, in which format.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use paperdeck_decks::Format;
use paperdeck_files::{names_a_folder, resolved};
use paperdeck_readers::collect::files_in;
use paperdeck_readers::{Source, has_document_extension};

use crate::cli::WrongCall;
use crate::cli::overwrite::Inputs;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FormatFlag {
    Pptx,
    #[value(alias = "tex")]
    Beamer,
    Html,
    #[value(alias = "md")]
    Markdown,
    /// Markdown that starts with `marp: true`
    Marp,
    Json,
}

impl From<FormatFlag> for Format {
    fn from(flag: FormatFlag) -> Self {
        match flag {
            FormatFlag::Pptx => Self::Pptx,
            FormatFlag::Beamer => Self::Beamer,
            FormatFlag::Html => Self::Html,
            FormatFlag::Markdown => Self::Markdown,
            FormatFlag::Marp => Self::Marp,
            FormatFlag::Json => Self::Json,
        }
    }
}

/// What the command line names.
pub struct Paths<'a> {
    pub inputs: &'a [PathBuf],
    pub template: Option<&'a Path>,
    pub titles: Option<&'a Path>,
    pub output: Option<&'a Path>,
    pub format: Option<FormatFlag>,
    pub force: bool,
}

pub struct Job {
    pub source: Source,
    /// None for standard output.
    pub file: Option<PathBuf>,
}

pub struct Targets {
    pub jobs: Vec<Job>,
    pub format: Format,
}

impl Targets {
    pub fn plan(args: &Paths<'_>) -> Result<Self> {
        let (sources, asked) = (sources(args.inputs)?, args.format.map(Format::from));
        let Some(output) = args.output else {
            let format = asked.unwrap_or(Format::Markdown);
            let is_text = matches!(format, Format::Markdown | Format::Html | Format::Json);
            ensure!(
                is_text,
                WrongCall(format!(
                    "that format needs a file; add -o talk.{}",
                    format.extension()
                ))
            );
            let jobs = sources.into_iter().map(|source| Job { source, file: None });
            return Ok(Self {
                jobs: jobs.collect(),
                format,
            });
        };
        let wrong = |problem: &str| WrongCall(format!("{}: {problem}", output.display()));
        let is_many = args.inputs.len() > 1 || args.inputs[0].is_dir();
        let (format, files): (_, Vec<_>) = match (Format::of(output), asked) {
            (named, _) if names_a_folder(output) || is_many && named.is_none() => {
                let format = asked.unwrap_or(if args.template.is_some() {
                    Format::Pptx
                } else {
                    Format::Markdown
                });
                let name = |source: &Source| {
                    output.join(format!("{}.{}", source.stem(), format.extension()))
                };
                (format, sources.iter().map(name).collect())
            }
            _ if is_many => bail!(wrong(
                "several papers need a folder as their output, and --format for theirs"
            )),
            (Some(Format::Markdown), Some(Format::Marp)) => (Format::Marp, vec![output.to_owned()]),
            (Some(named), Some(asked)) if named != asked => {
                bail!(wrong("its extension does not agree with --format"))
            }
            (Some(format), _) | (_, Some(format)) => (format, vec![output.to_owned()]),
            (None, None) => bail!(wrong(Format::UNKNOWN)),
        };
        let inputs = Inputs::new(
            (sources.iter().map(Source::name))
                .chain(args.template)
                .chain(args.titles),
        );
        files
            .iter()
            .try_for_each(|file| inputs.ensure_spared(file))?;
        ensure_distinct(&files)?;
        if files != [output] && !args.force {
            ensure_ours(&files, format)?;
        }
        let jobs = sources.into_iter().zip(files).map(|(source, file)| Job {
            source,
            file: Some(file),
        });
        Ok(Self {
            jobs: jobs.collect(),
            format,
        })
    }
}

/// A folder stands for the documents in it.
fn sources(inputs: &[PathBuf]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for input in inputs {
        if input.is_dir() {
            let mut files = files_in(input)?;
            files.retain(|it| has_document_extension(it) && !it.is_dir());
            ensure!(
                !files.is_empty(),
                "{}: holds no PDF, XML, JSON, Markdown or text file",
                input.display()
            );
            sources.extend(files.iter().map(|it| Source::file(it)));
        } else {
            sources.push(Source::locate(input));
        }
    }
    Ok(sources)
}

fn ensure_distinct(files: &[PathBuf]) -> Result<()> {
    let mut seen = HashSet::new();
    for file in files {
        ensure!(
            seen.insert(file),
            "{}: two papers would get this name; rename one",
            file.display()
        );
    }
    Ok(())
}

/// For files whose names paperdeck chose, and which the user may not have thought of.
fn ensure_ours(files: &[PathBuf], format: Format) -> Result<()> {
    let is_foreign = |file: &&PathBuf| {
        let real = resolved(file);
        real.is_file() && !format.is_our_deck(&real)
    };
    let foreign: Vec<_> = files
        .iter()
        .filter(is_foreign)
        .map(|file| file.display().to_string())
        .collect();
    ensure!(
        foreign.is_empty(),
        "{}: exists, and paperdeck did not write it; choose another folder, or add --force to replace it",
        foreign.join(", ")
    );
    Ok(())
}
