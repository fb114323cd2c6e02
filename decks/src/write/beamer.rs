//! A Beamer source that pdflatex compiles.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::tex::escape;
use crate::deck::{Deck, Slide};
use crate::layout::{BODY, BOLD, COVER_TITLE, FRAME, PAGE, TITLE};

const PREAMBLE: &str = include_str!("../../assets/preamble.tex");
/// Beamer's page is 160 mm wide.
const SCALE: f64 = 453.5 / PAGE.width;

pub fn is_ours(text: &str) -> bool {
    text.starts_with(r"\documentclass[aspectratio=169,t]{beamer}")
        && text.contains(r"\newcommand{\shown}[4]")
}

/// The source, with its figures in `folder`, and the characters that it could not set.
pub fn write(deck: &Deck, folder: &str) -> (String, BTreeSet<char>) {
    let mut lost = BTreeSet::new();
    let mut text = |text: &str| escape(text, &mut lost);
    let title = deck.shown_title();
    let size = SCALE * BOLD.fitting(&title, COVER_TITLE.size(), 38.0);
    // Bookmarks cannot hold mathematics.
    let plain = |text: &str| {
        escape(
            &text.replace(
                |it: char| !it.is_ascii_alphanumeric() && !" ,.:-".contains(it),
                "",
            ),
            &mut BTreeSet::new(),
        )
    };
    let mut source = format!(
        "{PREAMBLE}\\setbeamerfont{{title}}{{size=\\sized{{{size:.1}}}}}\n\n\\title{{\\texorpdfstring{{{}}}{{{}}}}}\n\\author{{\\texorpdfstring{{{}}}{{{}}}}}\n\\date{{}}\n\n\
         \\begin{{document}}\n\n\\begin{{frame}}[plain,c]\n\\titlepage\n\\end{{frame}}\n",
        text(&title),
        plain(&title),
        text(&deck.byline()),
        plain(&deck.byline()),
    );
    let mut section = None;
    for slide in &deck.slides {
        if let Some(topic) = slide.topic.filter(|&it| section.replace(it) != Some(it)) {
            let _ = write!(source, "\n\\section{{{}}}\n", topic.heading());
        }
        source += &frame(slide, folder, &mut text);
    }
    (source + "\n\\end{document}\n", lost)
}

fn frame(slide: &Slide, folder: &str, text: &mut impl FnMut(&str) -> String) -> String {
    let arranged = FRAME.arrange_slide(slide);
    // Two lines of title would take room from the body, which here starts right under it.
    let one_line = TITLE.with_size((TITLE.width(), 48.0)).size();
    let size = SCALE * BOLD.fitting(&slide.title, one_line, 30.0);
    let mut source = format!(
        "\n\\begin{{frame}}\n\\frametitle{{\\sized{{{size:.1}}}{}}}\n",
        text(&slide.title)
    );
    let items: String = slide
        .bullets
        .iter()
        .map(|it| format!("  \\item {}\n", text(&it.text)))
        .collect();
    let list = match items.is_empty() {
        true => String::new(),
        false => format!(
            "\\begin{{itemize}}\\sized{{{:.1}}}\\setlength{{\\itemsep}}{{0.5em}}\n{items}\\end{{itemize}}\n",
            SCALE * arranged.size
        ),
    };
    if let (Some(figure), Some(placed)) = (&slide.figure, arranged.figure) {
        let (width, size) = (
            0.97 * SCALE * placed.picture.width(),
            SCALE * placed.caption_size,
        );
        let picture = format!(
            "\\shown{{{width:.1}}}{{{folder}/{}}}{{{size:.1}}}{{{}}}\n",
            figure.file_name(),
            text(&figure.caption)
        );
        let [left, right] = [arranged.text, placed.caption].map(|it| it.width() / BODY.width());
        source += &match placed.is_beside {
            true => format!(
                "\\begin{{columns}}[T,onlytextwidth]\n\\column{{{left:.2}\\textwidth}}\n{list}\\column{{{right:.2}\\textwidth}}\n{picture}\\end{{columns}}\n"
            ),
            false => format!("{list}\\vfill\n{picture}"),
        };
    } else {
        source += &list;
    }
    for note in slide.speaker_notes() {
        let _ = writeln!(source, "\\note{{\\tiny {}\\par}}", text(&note));
    }
    source + "\\end{frame}\n"
}
