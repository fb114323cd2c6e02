//! Internal to paperdeck, with no stable API: ROUGE, tables and plots.

mod plot;
mod report;
mod rouge;
mod scores;

pub use plot::{Curve, line_plot};
pub use report::{Report, table};
pub use rouge::{Blind, Rouge, Variant};
pub use scores::{Score, Scores};
