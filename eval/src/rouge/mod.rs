//! ROUGE, in three variants that each equal a Python package.

mod d2s;
mod lcs;
mod lexicon;
mod porter;
mod standard;
mod thesis;

use std::fmt;

use rayon::prelude::*;
use serde::Serialize;

pub use self::standard::stemmed_words;
use self::thesis::Ngrams;
use crate::Scores;

/// Which definition of ROUGE to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Variant {
    /// Equal to the Python package `rouge-score` 0.1.2.
    #[default]
    Standard,
    /// Equal to the Python package `rouge` 1.0.1: case-sensitive, over distinct n-grams.
    Thesis,
    /// Equal to the Python package `rouge` 1.0.0 on stemmed tokens, as D2S scores a slide.
    D2s,
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Standard => "standard",
            Self::Thesis => "thesis",
            Self::D2s => "d2s",
        })
    }
}

/// Why a variant sees little or nothing of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blind {
    /// It has no letter or digit.
    Empty,
    /// Most of its letters are outside `a` to `z`, and `standard` drops those.
    ForeignScript,
}

#[derive(Clone, Copy, Debug)]
pub struct Rouge {
    variant: Variant,
    stems: bool,
}

impl Rouge {
    /// `Variant::Thesis` never stems.
    pub fn new(variant: Variant, stems: bool) -> Self {
        Self {
            variant,
            stems: stems && variant != Variant::Thesis,
        }
    }

    pub fn variant(self) -> Variant {
        self.variant
    }

    pub fn stems(self) -> bool {
        self.stems
    }

    pub fn score(self, prediction: &str, reference: &str) -> Scores {
        match self.variant {
            Variant::Standard => standard::score(prediction, reference, self.stems),
            Variant::Thesis => thesis::score(prediction, reference, Ngrams::Distinct),
            Variant::D2s => d2s::score(prediction, reference, self.stems),
        }
    }

    /// Scores pairs of a prediction and a reference, in parallel.
    pub fn score_all(self, pairs: &[(&str, &str)]) -> Vec<Scores> {
        (pairs.par_iter())
            .map(|(prediction, reference)| self.score(prediction, reference))
            .collect()
    }

    pub fn blind_spot(self, text: &str) -> Option<Blind> {
        let letters = text.chars().filter(|it| it.is_alphanumeric());
        let (all, kept) = (
            letters.clone().count(),
            letters.filter(char::is_ascii).count(),
        );
        match self.variant {
            _ if all == 0 => Some(Blind::Empty),
            Variant::Standard if 2 * kept < all => Some(Blind::ForeignScript),
            _ => None,
        }
    }
}
