//! Internal to paperdeck, with no stable API: papers and talks, their IMRaD topics and sentences,
//! shortening, datasets and summaries.

pub mod bullets;
mod classify;
pub mod cleaning;
mod dataset;
mod document;
mod json;
mod lead;
mod ranked;
mod records;
mod rules;
pub mod sciduet;
mod sentences;
pub mod shortening;
mod stats;
mod summary;
mod text;
mod topic;

pub use dataset::{Dataset, Entry, Origin, Split};
pub use document::{Document, Figure, FigureKind, Kind, Label, PageStart, Section};
pub use json::parse_document;
pub use lead::lead;
pub use ranked::RankedBullets;
pub use records::{Pair, Prediction, read_pairs, read_predictions};
pub use rules::{Meaning, Rules, meaning};
pub use sentences::{ends_a_sentence, sentences};
pub use stats::{Stats, symbol_shares};
pub use summary::Summary;
pub use text::printable;
pub use topic::{PerTopic, Topic};
