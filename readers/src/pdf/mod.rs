//! PDF: from pages of glyphs and drawings to a paper or a talk.

mod content;
mod crop;
mod fonts;
mod furniture;
mod geometry;
mod limits;
mod lines;
mod page;
mod paper;
mod talk;
mod words;

use std::sync::Arc;

use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use paperdeck_data::Kind;
use paperdeck_files::guarded;

use self::content::{Drawing, Interpreter};
pub use self::crop::crop;
pub use self::limits::is_cut_off;
use self::lines::Line;
use self::page::Page;
pub use self::paper::without_label;
use crate::parsed::Parsed;

/// Readers accept a little rubbish before the header.
pub fn is_pdf(bytes: &[u8]) -> bool {
    let start = bytes.windows(5).take(1024).position(|it| it == b"%PDF-");
    start.is_some_and(|start| start == 0 || bytes.windows(6).any(|it| it == b"endobj"))
}

/// Without a `kind`, a file whose pages lie on their long side is a talk.
pub fn read(bytes: Arc<Vec<u8>>, kind: Option<Kind>) -> Result<Parsed, String> {
    guarded::run(limits::MOST_TIME, move || {
        let (pages, warnings) = pages(&open(bytes)?)?;
        let wide = pages
            .iter()
            .filter(|it| it.bounds.width() > it.bounds.height());
        let looks = if 2 * wide.count() > pages.len() {
            Kind::Talk
        } else {
            Kind::Paper
        };
        let kind = kind.unwrap_or(looks);
        let document = match kind {
            Kind::Paper => paper::read(pages),
            Kind::Talk => talk::read(pages),
        };
        Ok(Parsed {
            document,
            kind: Some(kind),
            warnings,
        })
    })?
}

fn open(bytes: Arc<Vec<u8>>) -> Result<Pdf, String> {
    limits::check_file(&bytes)?;
    let pdf = Pdf::new(bytes).map_err(|cause| match cause {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {
            "password needed; save a copy without one, as `qpdf --decrypt` does"
        }
        LoadPdfError::Decryption(_) => {
            "is encrypted in a way that cannot be read; save a plain copy"
        }
        LoadPdfError::Invalid => DAMAGED,
    })?;
    limits::check_pages(pdf.pages().len())?;
    Ok(pdf)
}

const DAMAGED: &str = "is a damaged PDF; get or save it again";

/// The pages, and warnings about those whose text is lost.
fn pages(pdf: &Pdf) -> Result<(Vec<Page>, Vec<String>), String> {
    let mut interpreter = Interpreter::default();
    let (mut pages, mut unmapped, mut damaged) = (Vec::new(), Vec::new(), Vec::new());
    for (page, number) in pdf.pages().iter().zip(1..) {
        let marks = interpreter.run(page)?;
        if marks.unmapped > marks.glyphs.len() {
            unmapped.push(number);
        }
        if marks.is_damaged {
            damaged.push(number);
        }
        pages.push(Page {
            bounds: marks.bounds,
            lines: words::fragments(&marks.glyphs),
            drawings: marks.drawings,
        });
    }
    let has_text = |page: &&Page| page.lines.iter().any(|line| line.letters() > 0);
    let readable = pages.iter().filter(has_text).count();
    if pages.is_empty() || readable == 0 && !damaged.is_empty() {
        return Err(DAMAGED.into());
    }
    if unmapped.len() >= readable.max(1) {
        return Err(format!(
            "its fonts map no glyphs to Unicode, so there is no text layer to read; {OCR}"
        ));
    }
    // A scan often has a stamp in real text on each page, or a cover.
    let is_scan = |page: &&Page| {
        let fills = |it: &Drawing| it.is_image && it.bounds.area() > 0.7 * page.bounds.area();
        page.bounds.height() > page.bounds.width()
            && page.drawings.iter().any(fills)
            && page.lines.iter().map(Line::letters).sum::<usize>() < 200
    };
    if readable == 0 || 2 * pages.iter().filter(is_scan).count() > pages.len() {
        return Err(format!("has no text layer; if it is a scan, {OCR}"));
    }
    let faults = [
        (
            unmapped,
            "most glyphs have no Unicode mapping, and are left out",
        ),
        (damaged, "damaged, so text may be missing"),
    ];
    let warnings = faults
        .iter()
        .filter(|it| !it.0.is_empty())
        .map(|(numbers, fault)| {
            let numbers: Vec<_> = numbers.iter().map(usize::to_string).collect();
            format!("page {}: {fault}", numbers.join(", "))
        });
    Ok((pages, warnings.collect()))
}

const OCR: &str = "run OCR on it first, as `ocrmypdf` does";
