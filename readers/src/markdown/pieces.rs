//! The text of Markdown's headings and paragraphs. Code, tables, footnotes and formulas are left out.

use paperdeck_data::printable;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub enum Piece {
    Metadata(String),
    Heading(u8, String),
    Paragraph(String),
    /// A short paragraph that is all bold, as word processors export headings.
    Bold(String),
    Item(String),
    Picture(String),
    Break,
}

pub fn pieces(text: &str) -> Vec<Piece> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_MATH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_HEADING_ATTRIBUTES;
    let text = text.trim_start_matches('\n');
    let (mut pieces, mut words, mut html) = (Vec::new(), String::new(), String::new());
    let (mut hidden, mut lists, mut picture, mut raised) = (0, 0, 0, None);
    let take = |words: &mut String| printable(&std::mem::take(words));
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_) | Tag::FootnoteDefinition(_)) => {
                hidden += 1
            }
            Event::End(TagEnd::CodeBlock | TagEnd::Table | TagEnd::FootnoteDefinition) => {
                hidden -= 1
            }
            _ if hidden > 0 => {}
            // "$5-$10" is a price.
            Event::InlineMath(_) if text[span.end..].starts_with(char::is_numeric) => {
                words += &text[span]
            }
            Event::Text(text) | Event::Code(text) | Event::InlineMath(text) => words += &text,
            Event::SoftBreak | Event::HardBreak | Event::DisplayMath(_) => words.push(' '),
            Event::InlineHtml(tag) => inline_tag(&tag, &mut words, &mut raised),
            Event::Html(line) => html += line.trim_start(),
            Event::End(TagEnd::HtmlBlock) => pieces.extend(prose(&std::mem::take(&mut html))),
            Event::Start(Tag::Image { .. }) => picture = words.len(),
            Event::End(TagEnd::Image) => {
                let start = words.floor_char_boundary(picture);
                pieces.push(Piece::Picture(take(&mut words.split_off(start))))
            }
            Event::End(TagEnd::MetadataBlock(_)) => {
                pieces.push(Piece::Metadata(std::mem::take(&mut words)))
            }
            Event::End(TagEnd::Heading(level)) => {
                pieces.push(Piece::Heading(level as u8, take(&mut words)))
            }
            Event::End(TagEnd::Paragraph | TagEnd::Item)
            | Event::Start(Tag::List(_) | Tag::Heading { .. }) => {
                let piece = match text[span].trim() {
                    _ if lists > 0 => Piece::Item,
                    source if is_bold_line(source) => Piece::Bold,
                    _ => Piece::Paragraph,
                };
                pieces.extend(
                    Some(take(&mut words))
                        .filter(|it| !it.is_empty())
                        .map(piece),
                );
                lists += usize::from(matches!(event, Event::Start(Tag::List(_))));
            }
            Event::End(TagEnd::List(_)) => lists -= 1,
            Event::Rule => pieces.push(Piece::Break),
            _ => {}
        }
    }
    pieces
}

fn is_bold_line(source: &str) -> bool {
    let inside = source
        .strip_prefix("**")
        .and_then(|it| it.strip_suffix("**"));
    inside.is_some_and(|it| it.len() <= 160 && !it.contains("**") && !it.ends_with('.'))
}

/// `raised` is where an open `<sup>` started in `words`.
fn inline_tag(tag: &str, words: &mut String, raised: &mut Option<usize>) {
    let name = tag
        .trim_matches(['<', '>'])
        .split(' ')
        .next()
        .unwrap_or_default();
    match name.trim_end_matches('/').to_lowercase().as_str() {
        "br" | "/p" | "/li" | "/div" => words.push(' '),
        "sup" => *raised = Some(words.len()),
        "/sup" => {
            let start = words.floor_char_boundary(raised.take().unwrap_or(words.len()));
            let mark = words.split_off(start);
            // After a number or a unit it is a power; after a word, a citation.
            let is_citation = !mark.contains(char::is_alphabetic)
                && (words.ends_with(['.', ','])
                    || words.chars().rev().take(3).all(char::is_alphabetic));
            words.extend(mark.chars().filter(|_| !is_citation).map(superscript));
        }
        _ => {}
    }
}

fn superscript(character: char) -> char {
    let mut pairs = "0123456789-−+".chars().zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺".chars());
    pairs
        .find(|it| it.0 == character)
        .map_or(character, |it| it.1)
}

/// A block of HTML as one paragraph, unless it is a table, code or a comment.
fn prose(html: &str) -> Option<Piece> {
    let lower = html.to_lowercase();
    let is_hidden = [
        "<table", "<td", "<script", "<style", "<pre", "<!--", "<fig", "<svg",
    ]
    .iter()
    .any(|it| lower.contains(it));
    // After a word, the tags are inline ones, and the parser resolves the entities.
    let line = format!("x {}", html.replace('\n', " "));
    let (mut words, mut raised) = (String::new(), None);
    for event in Parser::new(&line).filter(|_| !is_hidden) {
        match event {
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::InlineHtml(tag) => inline_tag(&tag, &mut words, &mut raised),
            _ => {}
        }
    }
    Some(printable(words.strip_prefix('x')?))
        .filter(|it| !it.is_empty())
        .map(Piece::Paragraph)
}
