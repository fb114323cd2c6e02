//! Section 3.1 of the thesis: from the ACL Anthology to a folder of pairs, and on to a dataset.

mod build;
mod crawl;
mod pairs;
mod volume;

pub use build::build;
pub use crawl::{Crawl, Tally, VOLUMES};
pub use pairs::files_in;
