//! Internal to paperdeck, with no stable API: papers and talks from PDF, TEI, PPTX, Markdown, text
//! and the web, and datasets from folders of them.

pub mod collect;
mod format;
mod hyphens;
mod limits;
mod markdown;
mod outline;
mod parsed;
mod pdf;
mod plain;
mod pptx;
mod reader;
mod source;
mod talk;
mod tei;
mod web;

pub use self::parsed::Parsed;
pub use self::reader::{Loaded, Reader};
pub use format::{has_document_extension, parse};
pub use pdf::crop;
pub use source::Source;
pub use web::Grobid;
