//! Internal to paperdeck, with no stable API: ROUGE, tables and plots.

mod plot;
mod report;
mod rouge;
mod scores;

pub use plot::{Curve, line_plot, line_plots};
pub use report::{Report, table};
pub use rouge::{Blind, Rouge, Variant, stemmed_words};
pub use scores::{Score, Scores};
