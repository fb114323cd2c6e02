//! Internal to paperdeck, with no stable API: papers and talks from PDF, TEI, PPTX, Markdown, text
//! and the web, and datasets from folders of them.

pub mod collect;
mod format;
mod hyphens;
mod markdown;
mod outline;
mod pdf;
mod plain;
mod pptx;
mod source;
mod talk;
mod tei;
mod web;

use std::path::Path;
use std::sync::Arc;

use paperdeck_data::{Document, Kind};
use paperdeck_files::FileError;

pub use format::{has_document_extension, parse};
pub use pdf::crop;
pub use source::Source;
pub use web::Grobid;

/// Of a file or a download.
const MOST_BYTES: usize = 1 << 30;

#[derive(Debug)]
pub struct Parsed {
    pub document: Document,
    /// Where the format tells.
    pub kind: Option<Kind>,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Loaded {
    pub document: Document,
    pub kind: Kind,
    /// The file, if it is a PDF, to crop the figures from.
    pub pdf: Option<Arc<Vec<u8>>>,
}

#[derive(Debug, Default)]
pub struct Reader {
    /// Reads papers' PDFs in place of the built-in reader.
    pub grobid: Option<Grobid>,
}

impl Reader {
    /// `kind` is what the caller needs, if it knows.
    pub fn read(&self, source: &Source, kind: Option<Kind>) -> Result<Loaded, FileError> {
        self.read_bytes(source.bytes()?, source.name(), kind)
    }

    fn read_bytes(
        &self,
        bytes: Vec<u8>,
        name: &Path,
        kind: Option<Kind>,
    ) -> Result<Loaded, FileError> {
        let bytes = Arc::new(bytes);
        let is_pdf = pdf::is_pdf(&bytes);
        let parsed = match &self.grobid {
            Some(grobid) if is_pdf && kind != Some(Kind::Talk) => {
                let tei = grobid
                    .process(&bytes)
                    .map_err(|problem| FileError::new(name, problem))?;
                Parsed::of(tei, Some(Kind::Paper))
            }
            _ => parse(bytes.clone(), name, kind)?,
        };
        match (kind, parsed.kind) {
            (Some(Kind::Paper), Some(Kind::Talk)) => Err(FileError::new(
                name,
                "is a talk, and a paper is needed; `parse --as slides` reads it",
            )),
            (Some(Kind::Talk), Some(Kind::Paper)) => Err(FileError::new(
                name,
                "is a paper, and a talk is needed; `parse --as paper` reads it",
            )),
            (asked, found) => {
                for warning in &parsed.warnings {
                    log::warn!("{}: {warning}", name.display());
                }
                Ok(Loaded {
                    document: parsed.document,
                    kind: asked.or(found).unwrap_or(Kind::Paper),
                    pdf: is_pdf.then_some(bytes),
                })
            }
        }
    }

    /// For a caller that has the bytes, and needs some text.
    pub fn read_text(&self, bytes: Vec<u8>, name: &Path, kind: Kind) -> Result<Loaded, FileError> {
        let loaded = self.read_bytes(bytes, name, Some(kind))?;
        if !loaded.document.has_text() {
            return Err(FileError::new(
                name,
                "has no text in its abstract or sections",
            ));
        }
        Ok(loaded)
    }
}

impl Parsed {
    fn of(document: Document, kind: Option<Kind>) -> Self {
        Self {
            document,
            kind,
            warnings: Vec::new(),
        }
    }
}
