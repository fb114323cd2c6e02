//! Tells a file's format from its content, and hands it to that format's reader.

use std::path::Path;
use std::sync::Arc;

use paperdeck_data::{Kind, parse_document};
use paperdeck_files::{FileError, decode};

use crate::parsed::Parsed;
use crate::{markdown, pdf, plain, pptx, tei};

/// Of TEI, Markdown and plain text, whose trees take many times the file's size.
const MOST_TEXT_BYTES: usize = 64 << 20;

/// Longer ones first. They choose a folder's files, and never a file's format.
pub const EXTENSIONS: [&str; 10] = [
    ".grobid.tei.xml",
    ".tei.xml",
    ".pptx",
    ".json",
    ".xml",
    ".tei",
    ".pdf",
    ".markdown",
    ".md",
    ".txt",
];

pub fn has_document_extension(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with(['.', '~']) && stem(&name).len() < name.len()
}

/// A file's name without a document's extension. Ids have full stops of their own.
pub fn stem(name: &str) -> &str {
    let lower = name.to_ascii_lowercase();
    let stem = EXTENSIONS
        .iter()
        .find_map(|extension| lower.strip_suffix(extension));
    &name[..stem.map_or(name.len(), str::len)]
}

/// `name` is for messages, and `kind` settles what the format leaves open.
pub fn parse(bytes: Arc<Vec<u8>>, name: &Path, kind: Option<Kind>) -> Result<Parsed, FileError> {
    let fail = |problem: String| FileError::new(name, problem);
    if pdf::is_pdf(&bytes) && !pptx::is_office_file(&bytes) {
        return pdf::read(bytes, kind).map_err(fail);
    }
    if pptx::is_office_file(&bytes) {
        return Ok(Parsed::of(
            pptx::read(&bytes).map_err(fail)?,
            Some(Kind::Talk),
        ));
    }
    let text = decode(&bytes).map_err(|problem| match problem.starts_with("is not text") {
        true => fail("is not a PDF, a PPTX or text; is it damaged?".into()),
        false => fail(problem),
    })?;
    let start: String = text
        .trim_start()
        .chars()
        .take(200)
        .collect::<String>()
        .to_lowercase();
    let starts_with = |marks: &[&str]| marks.iter().any(|mark| start.starts_with(mark));
    let is_called = |extension: &str| {
        name.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case(extension))
    };
    let is_xml =
        starts_with(&["<?xml", "<tei"]) || start.starts_with('<') && text.contains("<teiHeader");
    let is_list = text.trim_end().ends_with(']')
        && (start.strip_prefix('['))
            .is_some_and(|it| it.trim_start().starts_with(['{', '[', ']', '"']));
    let is_markdown = markdown::is_markdown(&text);
    if starts_with(&["{"]) || is_list || is_called("json") && !is_xml && !is_markdown {
        let (document, kind) = parse_document(&text, name)?;
        return Ok(Parsed::of(document, kind));
    }
    if text.len() > MOST_TEXT_BYTES {
        return Err(fail(format!(
            "is larger than the limit of {} MiB for text; split it",
            MOST_TEXT_BYTES >> 20
        )));
    }
    if start.contains("<!doctype html") || start.starts_with('<') && start.contains("<html") {
        return Err(fail(
            "is a web page, not a paper; give the PDF or its address".into(),
        ));
    }
    if is_xml {
        return Ok(Parsed::of(
            tei::read(&text).map_err(fail)?,
            Some(Kind::Paper),
        ));
    }
    let document = match kind {
        Some(Kind::Talk) => markdown::read_talk(&text),
        _ if is_markdown => markdown::read_paper(&text),
        _ => plain::read(&text),
    };
    // As when a server's "Not found" was saved under the paper's name.
    if !document.has_text()
        || is_called("pdf")
            && text.split_whitespace().nth(50).is_none()
            && document.sections.len() < 2
    {
        return Err(fail(
            "is neither a PDF nor a text with a title and paragraphs".into(),
        ));
    }
    Ok(Parsed::of(document, None))
}
