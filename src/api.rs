//! The supported Rust API: thin wrappers that keep the inner crates, and burn, out of sight.

use std::fmt;
use std::path::Path;

use paperdeck_data::Rules;
use paperdeck_decks::{Format, Length};
use paperdeck_eval::Rouge;
use paperdeck_files::FileError;
use paperdeck_model::BackendKind;
use paperdeck_readers::{Reader, Source};
use paperdeck_systems::{Options, System};
use paperdeck_train::{Request, TrainConfig};

use crate::{Scores, Topic, Variant, training};

/// Why something failed. Its message names the file, the cause and the way out.
///
/// ```
/// let error = paperdeck::Paper::read("none.pdf").unwrap_err();
/// assert!(error.to_string().starts_with("none.pdf: no such file"));
/// ```
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#}", self.0)
    }
}

impl std::error::Error for Error {}

/// A scientific paper.
///
/// ```
/// let paper = paperdeck::Paper::read("examples/paper.pdf")?;
/// assert!(paper.title().contains("Compost"));
/// # Ok::<(), paperdeck::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Paper(crate::paper::Paper);

impl Paper {
    /// Reads a paper from a file in any format that `paperdeck parse` reads.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let source = Source::file(path.as_ref());
        let bytes = source.bytes().map_err(|cause| Error(cause.into()))?;
        crate::paper::Paper::of(bytes, &source, &Reader::default())
            .map(Self)
            .map_err(Error)
    }

    /// Its title; empty if it has none.
    pub fn title(&self) -> &str {
        &self.0.document.title
    }
}

/// Writes decks.
///
/// ```
/// use paperdeck::{Paper, Summariser, Topic};
///
/// let deck = Summariser::load("default")?.deck(&Paper::read("examples/paper.pdf")?)?;
/// assert!(deck.bullets(Topic::Result).count() > 1);
/// # Ok::<(), paperdeck::Error>(())
/// ```
#[derive(Debug)]
pub struct Summariser(System);

impl Summariser {
    /// `model` is a hub name, a Hugging Face folder, a run folder, or a built-in system such as
    /// `default` or `led`. Weights are read when a deck is made, one topic's at a time.
    pub fn load(model: &str) -> Result<Self, Error> {
        System::open(model, Options::default())
            .map(Self)
            .map_err(Error)
    }

    /// The paper's deck. A deck with no bullet at all is an error.
    pub fn deck(&self, paper: &Paper) -> Result<Deck, Error> {
        let ranked = self
            .0
            .ranked_bullets(&[&paper.0.document])
            .map_err(Error)?
            .remove(0);
        paper
            .0
            .deck(&ranked, Rules::Default, Length::default())
            .map(Deck)
            .map_err(Error)
    }
}

/// A paper's slides.
///
/// ```
/// # use paperdeck::{Paper, Summariser};
/// # let folder = tempfile::tempdir()?;
/// # let talk = folder.path().join("talk.pptx");
/// let deck = Summariser::load("default")?.deck(&Paper::read("examples/paper.pdf")?)?;
/// deck.save(&talk)?;
/// assert!(talk.is_file());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Deck(paperdeck_decks::Deck);

impl Deck {
    /// The bullets of one topic.
    pub fn bullets(&self, topic: Topic) -> impl Iterator<Item = &str> {
        let slides = self
            .0
            .slides
            .iter()
            .filter(move |it| it.topic == Some(topic));
        slides.flat_map(|it| &it.bullets).map(|it| it.text.as_str())
    }

    /// Every bullet, one a line.
    pub fn text(&self) -> String {
        let bullets = Topic::ALL.into_iter().flat_map(|topic| self.bullets(topic));
        bullets.collect::<Vec<_>>().join("\n")
    }

    /// The slides' titles and bullets as Markdown, with `---` between the slides.
    pub fn to_markdown(&self) -> String {
        self.0.to_text(Format::Markdown).unwrap_or_default()
    }

    /// Writes the deck, with its figures and notes, in the format of the file's extension: `pptx`,
    /// `tex`, `html`, `md` or `json`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let format = Format::of(path).ok_or_else(|| FileError::new(path, Format::UNKNOWN));
        format
            .and_then(|format| self.0.save(path, format, None))
            .map_err(|cause| Error(cause.into()))
    }
}

/// Scores `prediction` against `reference`. The standard variant stems its words.
///
/// ```
/// let scores = paperdeck::rouge("Heaps need air", "A heap needs air", paperdeck::Variant::Standard);
/// assert_eq!((scores.rouge1.precision, scores.rouge1.recall), (1.0, 0.75));
/// ```
pub fn rouge(prediction: &str, reference: &str, variant: Variant) -> Scores {
    Rouge::new(variant, true).score(prediction, reference)
}

/// A fine-tuning run, as `paperdeck train` does it.
///
/// ```
/// use paperdeck::{Paper, Summariser, Training};
///
/// # let folder = tempfile::tempdir()?;
/// # let run = folder.path().join("run");
/// Training::new("ranker")?.set("data", "builtin:examples")?.run(&run)?;
/// let deck = Summariser::load(&run.to_string_lossy())?.deck(&Paper::read("examples/paper.pdf")?)?;
/// assert!(!deck.text().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// One topic's LED, which downloads `facebook/bart-base`:
///
/// ```no_run
/// use paperdeck::{Topic, Training};
///
/// Training::new("thesis")?
///     .set("data", "sciduet")?
///     .set("epochs", "1")?
///     .topic(Topic::Conclusion)
///     .run("runs/conclusion")?;
/// # Ok::<(), paperdeck::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Training {
    config: TrainConfig,
    topic: Option<Topic>,
    resume: bool,
}

impl Training {
    /// `config` is a preset's name or the path of a TOML file.
    pub fn new(config: &str) -> Result<Self, Error> {
        let config = training::read_config(config).map_err(Error)?;
        Ok(Self {
            config,
            topic: None,
            resume: false,
        })
    }

    /// Changes one key of the config.
    pub fn set(mut self, key: &str, value: &str) -> Result<Self, Error> {
        self.config
            .set(key, value)
            .map_err(|cause| Error(cause.into()))?;
        Ok(self)
    }

    /// Trains this topic's model only.
    pub fn topic(mut self, topic: Topic) -> Self {
        self.topic = Some(topic);
        self
    }

    /// Goes on from the last checkpoint of a run that is in the output folder already.
    pub fn resume(mut self) -> Self {
        self.resume = true;
        self
    }

    /// Trains, and writes the run to the folder `output`, which [`Summariser::load`] takes.
    pub fn run(&self, output: impl AsRef<Path>) -> Result<(), Error> {
        let request = Request {
            config: &self.config,
            corpus: &training::read_corpus(&self.config, self.topic).map_err(Error)?,
            output: output.as_ref(),
            backend: BackendKind::default(),
            resume: self.resume,
        };
        (request.train(&Default::default(), drop)).map_err(|cause| Error(cause.into()))
    }
}
