//! Papers and talks in Markdown.

use paperdeck_data::{Document, Figure, FigureKind, Section, meaning};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::outline::{self, abstract_after_label, headed, names, push_paragraph, split_number};
use crate::talk::{self, Slide};

enum Piece {
    Metadata(String),
    Heading(u8, String),
    Paragraph(String),
    Picture(String),
    Break,
}

pub fn is_markdown(text: &str) -> bool {
    let is_heading =
        |line: &str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let is_underline = |line: &str| {
        line.len() >= 3
            && ['=', '-']
                .iter()
                .any(|&mark| line.trim_matches(mark).is_empty())
    };
    text.lines().map(str::trim_end).any(is_heading)
        || text
            .lines()
            .map(str::trim_end)
            .filter(|it| is_underline(it))
            .count()
            >= 2
}

pub fn read_paper(text: &str) -> Document {
    let mut paper = Document {
        sections: vec![Section::default()],
        ..Document::default()
    };
    for piece in pieces(text) {
        let last = paper.sections.len() - 1;
        match piece {
            Piece::Metadata(keys) => read_metadata(&keys, &mut paper),
            Piece::Heading(_, words) if last == 0 && words == paper.title => {}
            Piece::Heading(_, words)
                if last == 0 && paper.title.is_empty() && can_be_title(&words) =>
            {
                paper.title = words
            }
            Piece::Heading(level, words) => paper.sections.push(Section {
                level: Some(level),
                ..headed(&words, None)
            }),
            Piece::Paragraph(words) => push_paragraph(&mut paper.sections[last].text, &words),
            Piece::Picture(caption) if !caption.is_empty() => {
                let number = (paper.figures.len() + 1).to_string();
                paper.figures.push(Figure {
                    kind: FigureKind::Figure,
                    number,
                    caption,
                    page: None,
                    region: None,
                });
            }
            Piece::Picture(_) | Piece::Break => {}
        }
    }
    let is_body = |it: &&Section| abstract_after_label(&it.heading).is_none();
    let top = paper
        .sections
        .iter()
        .filter(is_body)
        .filter_map(|it| it.level)
        .min()
        .unwrap_or(1);
    for level in paper.sections.iter_mut().filter_map(|it| it.level.as_mut()) {
        *level = level.saturating_sub(top) + 1;
    }
    outline::finish(paper)
}

fn can_be_title(heading: &str) -> bool {
    let is_numbered = split_number(heading).0.starts_with(char::is_numeric);
    !is_numbered && (meaning(heading).is_none() || heading.split(' ').count() > 2)
}

/// A slide starts at each heading and after each `---`.
pub fn read_talk(text: &str) -> Document {
    let (mut slides, mut levels) = (vec![Slide::default()], Vec::new());
    for piece in pieces(text) {
        let last = slides.len() - 1;
        match piece {
            Piece::Heading(level, title) => {
                levels.push(level);
                slides.push(Slide {
                    title,
                    ..Slide::default()
                });
            }
            Piece::Break => slides.push(Slide::default()),
            Piece::Paragraph(line) => slides[last].lines.push(line),
            Piece::Metadata(_) | Piece::Picture(_) => {}
        }
    }
    slides.retain(|it| !it.title.is_empty() || !it.lines.is_empty());
    talk::assemble(
        slides,
        matches!(levels[..], [first, second, ..] if first < second),
    )
}

/// The text of the headings and paragraphs. Code, tables, footnotes and formulas are left out.
fn pieces(text: &str) -> Vec<Piece> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_MATH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_HEADING_ATTRIBUTES;
    let (mut pieces, mut words, mut hidden, mut picture) = (Vec::new(), String::new(), 0, 0);
    let take = |words: &mut String| paperdeck_data::bullets::printable(&std::mem::take(words));
    for event in Parser::new_ext(text.trim_start_matches('\n'), options) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_) | Tag::FootnoteDefinition(_)) => {
                hidden += 1
            }
            Event::End(TagEnd::CodeBlock | TagEnd::Table | TagEnd::FootnoteDefinition) => {
                hidden -= 1
            }
            _ if hidden > 0 => {}
            Event::Text(text) | Event::Code(text) | Event::InlineMath(text) => words += &text,
            Event::SoftBreak | Event::HardBreak | Event::DisplayMath(_) => words.push(' '),
            Event::Start(Tag::Image { .. }) => picture = words.len(),
            Event::End(TagEnd::Image) => pieces.push(Piece::Picture(take(
                &mut words.split_off(picture.min(words.len())),
            ))),
            Event::End(TagEnd::MetadataBlock(_)) => {
                pieces.push(Piece::Metadata(std::mem::take(&mut words)))
            }
            Event::End(TagEnd::Heading(level)) => {
                pieces.push(Piece::Heading(level as u8, take(&mut words)))
            }
            Event::End(TagEnd::Paragraph | TagEnd::Item)
            | Event::Start(Tag::List(_) | Tag::Heading { .. }) => {
                pieces.extend(
                    Some(take(&mut words))
                        .filter(|it| !it.is_empty())
                        .map(Piece::Paragraph),
                );
            }
            Event::Rule => pieces.push(Piece::Break),
            _ => {}
        }
    }
    pieces
}

/// Pandoc's `title`, `author` and `abstract`, each on its line or on indented lines under it.
fn read_metadata(keys: &str, paper: &mut Document) {
    let lines: Vec<_> = keys.lines().collect();
    for entry in lines.chunk_by(|_, next| next.is_empty() || next.starts_with([' ', '\t', '-'])) {
        let Some((key, first)) = entry[0].split_once(':') else {
            continue;
        };
        let values = [first].into_iter().chain(entry[1..].iter().copied());
        let values = values.map(|it| {
            it.trim()
                .trim_start_matches(['|', '>', '-', ' '])
                .trim_matches(['"', '\''])
        });
        let values: Vec<_> = values.filter(|it| !it.is_empty()).collect();
        match key.to_lowercase().as_str() {
            "title" => paper.title = values.join(" "),
            "abstract" => paper.summary = values.join(" "),
            "author" | "authors" => {
                paper.authors = values
                    .iter()
                    .flat_map(|it| names(it.trim_start_matches("name:")))
                    .collect()
            }
            _ => {}
        }
    }
}
