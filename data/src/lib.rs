//! Internal to paperdeck, with no stable API: papers and talks, their IMRaD topics, datasets and
//! decks.

pub mod bullets;
pub mod cleaning;
mod dataset;
mod deck;
mod document;
mod lead;
mod reader;
mod records;
mod rules;
pub mod sciduet;
mod sentences;
mod stats;
mod topic;

pub use dataset::{Dataset, Entry, Split};
pub use deck::Deck;
pub use document::{Document, Kind, Label, Section};
pub use lead::lead;
pub use reader::{parse_document, read_document};
pub use records::{Pair, Prediction, read_pairs, read_predictions};
pub use rules::Rules;
pub use sentences::{ends_a_sentence, sentences};
pub use stats::Stats;
pub use topic::{PerTopic, Topic};
