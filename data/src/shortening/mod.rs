//! From a paper's sentence to the bullets that it can become. The rules are for English.

mod faults;
mod headings;
mod items;
mod polish;
mod verbs;
mod wordings;

pub use headings::{SMALL_WORDS, run_in_heading};
pub use polish::{Polished, clipped, polish, tidied, without_citations, words};
pub use verbs::has_verb;
pub use wordings::wordings;
