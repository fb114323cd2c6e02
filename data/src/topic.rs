//! The four parts of IMRaD.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A part of a paper, and of its deck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Topic {
    /// The problem, and why it matters.
    Introduction,
    /// What was done.
    Method,
    /// Experiments and their outcome.
    Result,
    /// What follows from them.
    Conclusion,
}

/// Iterates in the order of a deck.
pub type PerTopic<T> = BTreeMap<Topic, T>;

impl Topic {
    /// In the order of a deck.
    pub const ALL: [Self; 4] = [
        Self::Introduction,
        Self::Method,
        Self::Result,
        Self::Conclusion,
    ];

    /// The lower-case name used in files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Introduction => "introduction",
            Self::Method => "method",
            Self::Result => "result",
            Self::Conclusion => "conclusion",
        }
    }

    /// Its name, with a capital.
    #[doc(hidden)]
    pub fn heading(self) -> String {
        self.name()[..1].to_uppercase() + &self.name()[1..]
    }

    /// The thesis's shortest and longest summary, in tokens.
    #[doc(hidden)]
    pub fn summary_tokens(self) -> (usize, usize) {
        match self {
            Self::Method => (100, 512),
            _ => (50, 128),
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl std::str::FromStr for Topic {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase();
        (Self::ALL.into_iter())
            .find(|topic| topic.name() == name.strip_suffix('s').unwrap_or(&name))
            .ok_or_else(|| {
                format!("unknown topic `{text}`; use introduction, method, result or conclusion")
            })
    }
}

impl TryFrom<String> for Topic {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
