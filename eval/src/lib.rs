//! Internal to paperdeck, with no stable API: ROUGE, and the tables made from it.

mod report;
mod rouge;
mod scores;

pub use report::{Report, table};
pub use rouge::{Blind, Rouge, Variant};
pub use scores::{Score, Scores};
