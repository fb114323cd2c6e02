//! Reads a source as the kind of document that is needed.

use std::path::Path;
use std::sync::Arc;

use paperdeck_data::{Document, Kind};
use paperdeck_files::FileError;

use crate::format::parse;
use crate::source::Source;
use crate::web::Grobid;
use crate::{Parsed, pdf};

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
