//! Slides with `---` between them, as Marp, reveal.js and Pandoc read them.

use std::fmt::Write;

use paperdeck_data::printable;

use super::xml::escape_xml;
use crate::deck::{Deck, Slide};
use crate::layout::FRAME;

const BETWEEN_SLIDES: &str = "\n---\n\n";
/// Marp's page is 1,280 pixels wide.
const PIXELS_A_POINT: f64 = 4.0 / 3.0;
/// Marp reads its directives in a comment too, where no other program shows them.
const DIRECTIVES: &str = "<!--
paginate: true
style: |
  section { display: block; align-content: start; padding: 36px 75px; font: 28px/1.2 Arial, sans-serif; }
  section:has(h1) { align-content: center; }
  h2 { margin: 12px 0 32px; font-size: 38px; }
  li { margin-bottom: 0.4em; }
  section:has(img) { font-size: 23px; }
  p:has(img) { margin: 0; font-size: 17px; text-align: center; }
  img[alt~=beside] { margin-left: 24px; max-width: none; }
  p:has(img[alt~=beside]) { float: right; width: min-content; }
-->
";

pub(super) fn is_ours(text: &str) -> bool {
    text.contains("img[alt~=beside] {")
}

/// The titles and bullets alone, for reading in a terminal.
pub fn outline(deck: &Deck) -> String {
    let slides = deck
        .slides
        .iter()
        .filter(|it| !it.bullets.is_empty() || it.figure.is_none());
    let slides = slides.map(|slide| format!("{}\n{}", heading(slide), list(slide)));
    let cover = format!("# {}\n", escape(&deck.shown_title()));
    [cover]
        .into_iter()
        .chain(slides)
        .collect::<Vec<_>>()
        .join(BETWEEN_SLIDES)
}

/// With the figures, which are in `folder`, and with the speaker's notes as comments.
pub(super) fn write(deck: &Deck, folder: &str, has_front_matter: bool) -> String {
    let mut text = String::from(if has_front_matter {
        "---\nmarp: true\n---\n\n"
    } else {
        ""
    });
    let _ = write!(text, "# {}\n\n", escape(&deck.shown_title()));
    if !deck.authors.is_empty() {
        let _ = write!(text, "{}\n\n", escape(&deck.byline()));
    }
    text += DIRECTIVES;
    for slide in &deck.slides {
        let mut parts = vec![heading(slide), list(slide)];
        if let (Some(figure), Some(placed)) = (&slide.figure, FRAME.arrange_slide(slide).figure) {
            let (width, side) = (
                0.94 * PIXELS_A_POINT * placed.picture.width(),
                if placed.is_beside { " beside" } else { "" },
            );
            let picture = format!(
                "![w:{width:.0}{side}]({folder}/{})\n{}\n",
                figure.file_name(),
                escape(&figure.caption)
            );
            parts.insert(if placed.is_beside { 1 } else { 2 }, picture);
        }
        let notes: Vec<_> = slide
            .speaker_notes()
            .iter()
            .map(|it| escape_xml(it).replace("--", "- -"))
            .collect();
        if !notes.is_empty() {
            // The label keeps a note from being read as a directive.
            parts.push(format!(
                "<!--\nNotes.\n  {}\n-->\n",
                notes.join("\n  ").replace(": ", ":\u{a0}")
            ));
        }
        parts.retain(|it| !it.is_empty());
        text = text + BETWEEN_SLIDES + &parts.join("\n");
    }
    text
}

/// It starts with the slide's topic, so that a program can find the four parts.
fn heading(slide: &Slide) -> String {
    let title = escape(&slide.title);
    match slide.topic.map(|it| it.heading()) {
        Some(topic) if title.is_empty() || title.trim_end_matches('s') == topic => {
            format!("## {topic}\n")
        }
        Some(topic) if !title.starts_with(&topic) => format!("## {topic}: {title}\n"),
        _ => format!("## {title}\n"),
    }
}

fn list(slide: &Slide) -> String {
    slide
        .bullets
        .iter()
        .map(|it| format!("- {}\n", escape(&it.text)))
        .collect()
}

/// Keeps the paper's text from being read as markup, HTML or mathematics.
fn escape(text: &str) -> String {
    let text = printable(text);
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::new();
    for (index, character) in text.char_indices() {
        let ends_word = || {
            text[index + 1..]
                .chars()
                .next()
                .is_none_or(|next| next == ' ')
        };
        let starts_list = match character {
            '-' | '+' => index == 0,
            '.' | ')' => index == digits && digits > 0 && ends_word(),
            _ => false,
        };
        // Marp's emoji, as in 1:100:5; Pandoc's citations, and its attributes after a heading.
        let starts_extension = match character {
            ':' => (text[index + 1..].split_once(':'))
                .is_some_and(|(name, _)| !name.is_empty() && !name.contains(' ')),
            '@' => !text[..index].ends_with(char::is_alphanumeric),
            '{' => text.ends_with('}') && !text[..index].ends_with(char::is_alphanumeric),
            _ => false,
        };
        match character {
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            _ if starts_list || starts_extension || r"\`*_[]#>|~$^".contains(character) => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("a < b & c"), "a &lt; b &amp; c");
        assert_eq!(
            escape("50% of $x_1$\u{7}\n\\input{x}"),
            r"50% of \$x\_1\$ \\input{x}"
        );
        assert_eq!(
            escape("^sup^ at 1:100:5, P@5 by @lee {.a}"),
            r"\^sup\^ at 1\:100:5, P@5 by \@lee \{.a}"
        );
        assert_eq!(escape("<script>"), r"&lt;script\>");
        assert_eq!(
            [escape("1. One"), escape("1.5 up"), escape("---")],
            [r"1\. One", "1.5 up", r"\---"]
        );
    }
}
