//! A deck as a file.

mod beamer;
mod html;
mod markdown;
mod pptx;
mod tex;
mod xml;

use std::path::Path;

use paperdeck_files::{FileError, read_text, resolved, write_atomically};

pub use self::pptx::Template;
use crate::deck::Deck;
use crate::overflow::fitted;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Pptx,
    Beamer,
    Html,
    Markdown,
    /// Markdown with the front matter that Marp's editor plug-in looks for.
    Marp,
    Json,
}

/// The first for a format is the one that it is given.
const EXTENSIONS: [(&str, Format); 8] = [
    ("pptx", Format::Pptx),
    ("tex", Format::Beamer),
    ("html", Format::Html),
    ("htm", Format::Html),
    ("marp.md", Format::Marp),
    ("md", Format::Markdown),
    ("markdown", Format::Markdown),
    ("json", Format::Json),
];

impl Format {
    pub const UNKNOWN: &str = "unknown deck format; use .pptx, .tex, .html, .md or .json";

    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let found = EXTENSIONS
            .iter()
            .find(|it| name.ends_with(&format!(".{}", it.0)));
        found.map(|it| it.1)
    }

    /// Whether the file is a deck in this format that paperdeck wrote, in this release or an earlier one.
    pub fn is_our_deck(self, path: &Path) -> bool {
        let is_text = |test: fn(&str) -> bool| read_text(path).is_ok_and(|text| test(&text));
        match self {
            Self::Pptx => std::fs::read(path).is_ok_and(|bytes| pptx::is_ours(&bytes)),
            Self::Beamer => is_text(beamer::is_ours),
            Self::Html => is_text(html::is_ours),
            Self::Markdown | Self::Marp => is_text(markdown::is_ours),
            Self::Json => is_text(|text| {
                text.starts_with("{\n  \"format_version\": ")
                    && Deck::from_json(text.as_bytes(), Path::new("")).is_some()
            }),
        }
    }

    pub fn extension(self) -> &'static str {
        EXTENSIONS
            .iter()
            .find(|it| it.1 == self)
            .map_or("", |it| it.0)
    }
}

impl Deck {
    /// Writes the file whole or not at all. Beamer and Markdown keep their figures in a folder
    /// beside it, which is written first.
    pub fn save(
        &self,
        path: &Path,
        format: Format,
        template: Option<&Template>,
    ) -> Result<(), FileError> {
        let (shown, folder) = (fitted(self), figure_folder(path));
        if matches!(format, Format::Beamer | Format::Markdown | Format::Marp) {
            for picture in self.slides.iter().filter_map(|it| it.figure.as_ref()) {
                let file = path.with_file_name(&folder).join(picture.file_name());
                // The name is the picture's checksum, so one that differs has been touched up.
                if !resolved(&file).exists() {
                    write_atomically(&file, &picture.png)?;
                }
            }
        }
        let bytes = match format {
            Format::Pptx => {
                pptx::write(&shown, template).map_err(|it| FileError::writing(path, it))?
            }
            Format::Beamer => {
                let (source, lost) = beamer::write(&shown, &folder);
                if !lost.is_empty() {
                    let lost: String = lost.into_iter().take(20).collect();
                    log::warn!(
                        "{}: pdflatex has no glyph for these, which lose their accent or are shown as ?: {lost}",
                        path.display()
                    );
                }
                source.into()
            }
            Format::Html => html::write(&shown).into(),
            Format::Markdown | Format::Marp => {
                markdown::write(&shown, &folder, format == Format::Marp).into()
            }
            Format::Json => self.to_json().into(),
        };
        write_atomically(path, &bytes)
    }

    /// The formats that are one file of text.
    pub fn to_text(&self, format: Format) -> Option<String> {
        match format {
            Format::Markdown => Some(markdown::outline(self)),
            Format::Html => Some(html::write(&fitted(self))),
            Format::Json => Some(self.to_json()),
            Format::Pptx | Format::Beamer | Format::Marp => None,
        }
    }
}

/// With no character that TeX or a link would read as markup.
fn figure_folder(deck: &Path) -> String {
    let stem = deck.file_stem().unwrap_or_default().to_string_lossy();
    format!(
        "{}-figures",
        stem.replace(|it: char| !it.is_ascii_alphanumeric(), "-")
    )
}
