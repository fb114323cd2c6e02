//! Internal to paperdeck, with no stable API: ROUGE, significance, tables and plots.

pub mod escape;
mod grid;
mod novelty;
mod plot;
mod report;
mod rouge;
mod scores;
pub mod statistics;
pub mod tables;

pub use grid::Grid;
pub use novelty::DeckStats;
pub use plot::{Curve, line_plot, line_plots};
pub use report::{Report, TopicReport};
pub use rouge::{Blind, Rouge, Variant, stemmed_words};
pub use scores::{Score, Scores};
