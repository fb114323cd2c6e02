//! Flags that several commands share.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use paperdeck_checkpoints::Decoding;
use paperdeck_data::{Dataset, Rules, Split, Topic};
use paperdeck_eval::{Rouge, Variant};
use paperdeck_model::{BackendKind, Precision, Runtime};
use paperdeck_readers::{Grobid, Reader};
use paperdeck_systems::{Loader, Model, Preprocessing, locate_one};

use crate::builtin;

#[derive(Clone, Copy, ValueEnum)]
pub enum RulesFlag {
    /// Whole words, subsections that follow their section, and journals' headings
    Default,
    /// The thesis's substrings
    Thesis,
}

impl From<RulesFlag> for Rules {
    fn from(flag: RulesFlag) -> Self {
        match flag {
            RulesFlag::Default => Self::Default,
            RulesFlag::Thesis => Self::Thesis,
        }
    }
}

#[derive(Args)]
pub struct GrobidFlag {
    /// Have this GROBID server read papers' PDFs, such as http://localhost:8070
    #[arg(long, value_name = "URL")]
    grobid: Option<Grobid>,
}

impl GrobidFlag {
    pub fn reader(&self) -> Reader {
        Reader {
            grobid: self.grobid.clone(),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Decoding")]
pub struct DecodingFlags {
    /// Hypotheses kept at each step; 1 is greedy decoding
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    beams: Option<u16>,
    /// The fewest tokens before the end token, the start token included
    #[arg(long, value_name = "N")]
    min_length: Option<usize>,
    /// The most tokens, the start and end tokens included
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// The power of the length that divides a score; higher favours longer text
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    length_penalty: Option<f64>,
    /// Repeat no n-gram of this size; 0 allows any
    #[arg(long, value_name = "N")]
    no_repeat_ngram: Option<usize>,
}

impl From<&DecodingFlags> for Decoding {
    fn from(flags: &DecodingFlags) -> Self {
        Self {
            beams: flags.beams.map(usize::from),
            min_length: flags.min_length,
            max_length: flags.max_length,
            length_penalty: flags.length_penalty,
            no_repeat_ngram: flags.no_repeat_ngram,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionName {
    /// The weights as they are
    #[value(alias = "fp32")]
    F32,
    /// The decoder's weights in eight bits: faster decoding, slightly different text
    Int8,
}

#[derive(Args)]
pub struct PrecisionFlag {
    /// How weights are held
    #[arg(long, default_value = "f32")]
    precision: PrecisionName,
}

impl PrecisionFlag {
    pub fn on(&self, backend: BackendKind) -> Runtime {
        let precision = match self.precision {
            PrecisionName::F32 => Precision::F32,
            PrecisionName::Int8 => Precision::Int8,
        };
        Runtime { backend, precision }
    }
}

/// One network, and a PAIRS file for it.
#[derive(Args)]
pub struct PairsFlags {
    /// JSON Lines of {"source", "context"?, "target"?}
    pub pairs: PathBuf,
    /// A hub name, a Hugging Face folder or a run folder
    #[arg(long, short, value_name = "M")]
    model: String,
    /// Which of a run's models to use
    #[arg(long)]
    topic: Option<Topic>,
    /// Cut longer inputs [default: as in the model's training, else all it can take]
    #[arg(long, value_name = "N")]
    max_source_tokens: Option<usize>,
    #[command(flatten)]
    precision: PrecisionFlag,
}

impl PairsFlags {
    /// The model, and the limit on its inputs.
    pub fn load(&self, backend: BackendKind) -> Result<(Model, usize)> {
        backend.check(1, None)?;
        let folder = locate_one(&self.model, self.topic)?;
        let trained =
            Preprocessing::load(&folder)?.map(|preprocessing| preprocessing.max_source_tokens);
        let limit = self.max_source_tokens.or(trained).unwrap_or(usize::MAX);
        Ok((
            Loader::new(self.precision.on(backend)).load(&folder)?,
            limit,
        ))
    }
}

#[derive(Args)]
pub struct SplitFlags {
    /// A folder from `data import`
    #[arg(long, value_name = "DATASET")]
    pub data: PathBuf,
    /// train, validation or test
    #[arg(long)]
    pub split: Split,
}

impl SplitFlags {
    pub fn load(&self) -> Result<Dataset> {
        let (dataset, split) = (builtin::dataset(&self.data)?, self.split);
        ensure!(
            !dataset.split(split).is_empty(),
            "{}: its {split} split is empty",
            self.data.display()
        );
        Ok(dataset)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum VariantFlag {
    /// As the Python package rouge-score 0.1.2
    Standard,
    /// As the Python package rouge 1.0.1, for the thesis's tables
    Thesis,
    /// As D2S scores each slide: the package rouge 1.0.0 on stemmed words
    D2s,
}

#[derive(Args)]
pub struct RougeFlags {
    /// Which definition of ROUGE
    #[arg(long, default_value = "standard")]
    variant: VariantFlag,
    /// Compare words as they are; the thesis variant always does
    #[arg(long)]
    no_stem: bool,
}

impl From<&RougeFlags> for Rouge {
    fn from(flags: &RougeFlags) -> Self {
        let variant = match flags.variant {
            VariantFlag::Standard => Variant::Standard,
            VariantFlag::Thesis => Variant::Thesis,
            VariantFlag::D2s => Variant::D2s,
        };
        Self::new(variant, !flags.no_stem)
    }
}
