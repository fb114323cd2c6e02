//! Papers and talks in Markdown.

mod pieces;

use paperdeck_data::{Document, Figure, FigureKind, Section, meaning};

use self::pieces::{Piece, pieces};
use crate::outline::{self, abstract_after_label, headed, names, push_paragraph, split_number};
use crate::talk::{self, Slide};

/// Plain text has rules and number signs too, so the marks must be on what reads as a heading.
pub fn is_markdown(text: &str) -> bool {
    let lines: Vec<_> = text.trim_start().lines().map(str::trim_end).collect();
    let is_heading = |line: &&str| {
        let words = line.trim_start_matches('#');
        words.len() < line.len()
            && words.starts_with(' ')
            && !words[1..].starts_with(char::is_lowercase)
    };
    let is_rule = |line: &str, mark: char| line.len() >= 3 && line.trim_matches(mark).is_empty();
    let is_marked = |pair: &[&str]| {
        let is_bold = pair[0].starts_with("**") && pair[0].ends_with("**");
        let is_underlined = is_rule(pair[1], '=') || is_rule(pair[1], '-');
        (is_bold || is_underlined) && pair[0].split(' ').count() <= 4 && meaning(pair[0]).is_some()
    };
    let has_metadata = matches!(lines[..], ["---", keys, ..] if keys.contains(':'));
    has_metadata || lines.iter().any(is_heading) || lines.windows(2).any(is_marked)
}

pub fn read_paper(text: &str) -> Document {
    let mut paper = Document {
        sections: vec![Section::default()],
        ..Document::default()
    };
    let pieces = pieces(text);
    let has_headings = pieces
        .iter()
        .filter(|it| matches!(it, Piece::Heading(..)))
        .count()
        > 2;
    for piece in pieces {
        let last = paper.sections.len() - 1;
        let piece = match piece {
            Piece::Bold(words) if !has_headings => {
                Piece::Heading(1 + headed(&words, None).level.unwrap_or(1), words)
            }
            other => other,
        };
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
            Piece::Item(words) if !paper.sections[last].text.is_empty() => {
                paper.sections[last].text += &format!("\n\n{words}")
            }
            Piece::Paragraph(words) | Piece::Bold(words) | Piece::Item(words) => {
                push_paragraph(&mut paper.sections[last].text, &words)
            }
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
    let is_first_section = matches!(split_number(heading).0, "0" | "1");
    !is_first_section && (meaning(heading).is_none() || heading.split(' ').count() > 2)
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
            Piece::Paragraph(line) | Piece::Bold(line) | Piece::Item(line) => {
                slides[last].lines.push(line)
            }
            Piece::Metadata(_) | Piece::Picture(_) => {}
        }
    }
    slides.retain(|it| !it.title.is_empty() || !it.lines.is_empty());
    talk::assemble(
        slides,
        matches!(levels[..], [first, second, ..] if first < second),
    )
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ruled_table_or_a_hash_does_not_make_text_markdown() {
        assert!(!is_markdown(
            "Heaps\n\nIntroduction\nWe count the\n# of turns.\n\nTable 1\n-----\na b\n-----\n"
        ));
        assert!(
            [
                "# Heaps\nText.",
                "Results\n---\nText.",
                "**Results**\n\nText."
            ]
            .map(is_markdown)
                == [true; 3]
        );
    }

    #[test]
    fn bold_lines_are_headings_where_there_are_no_others() {
        let paper = read_paper(
            "# 10 Rules for Heaps\n\n**1. Introduction**\n\nAir.\n\n**2. Results**\n\n- rain\n- snow",
        );
        let sections: Vec<_> = paper
            .sections
            .iter()
            .map(|it| (&*it.heading, &*it.text))
            .collect();
        assert_eq!(paper.title, "10 Rules for Heaps");
        assert_eq!(
            sections,
            [("Introduction", "Air."), ("Results", "rain\n\nsnow")]
        );
    }

    #[test]
    fn html_and_prices_keep_their_meaning() {
        let paper = read_paper(
            "Heaps<sup>1,2</sup> of 10<sup>3</sup> kg<br>cost $5-$10.\n\n<p>Air &amp; <b>rain</b>.</p>\n\n<!-- no -->\n",
        );
        assert_eq!(
            paper.sections[0].text,
            "Heaps of 10³ kg cost $5-$10.\n\nAir & rain."
        );
    }
}
