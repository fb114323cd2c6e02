//! The sources' tables: which jobs they need, running those, and the report.

mod catalogue;
mod job;
mod manifest;
mod plan;
mod record;
mod report;
mod smoke;
mod study;

pub use catalogue::Catalogue;
pub use job::Job;
pub use report::write_report;
pub use study::{Scale, Study};
