//! The sources' tables: which jobs they need, running those, and the report.

mod catalogue;
mod job;
mod manifest;
mod record;
mod report;
mod smoke;

pub use catalogue::Catalogue;
pub use job::{Job, Scale, Study};
pub use report::write_report;
