//! One HTML file that needs nothing else.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use kurbo::Rect;

use super::xml::escape_xml;
use crate::deck::{Deck, Slide};
use crate::layout::{BOLD, COVER_BYLINE, COVER_TITLE, FRAME, TITLE};

const STYLE: &str = include_str!("../../assets/deck.css");
const SCRIPT: &str = include_str!("../../assets/deck.js");

pub fn is_ours(text: &str) -> bool {
    text.contains("</style>\n</head>\n<body>\n<section class=\"slide cover\">\n")
}

pub fn write(deck: &Deck) -> String {
    let (title, byline) = (deck.shown_title(), deck.byline());
    let mut html = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<section class=\"slide cover\">\n{}{}</section>\n",
        escape_xml(&title),
        text_box(
            "h1",
            &title,
            COVER_TITLE,
            BOLD.fitting(&title, COVER_TITLE.size(), 40.0)
        ),
        text_box(
            "p",
            &byline,
            COVER_BYLINE,
            FRAME.fitting(&byline, COVER_BYLINE.size(), 22.0)
        ),
    );
    for (slide, number) in deck.slides.iter().zip(2..) {
        html += &section(slide, number);
    }
    html + "<script>\n" + SCRIPT + "</script>\n</body>\n</html>\n"
}

fn section(slide: &Slide, number: usize) -> String {
    let arranged = FRAME.arrange_slide(slide);
    let mut html = String::from("<section class=\"slide\">\n");
    html += &text_box(
        "h2",
        &slide.title,
        TITLE,
        BOLD.fitting(&slide.title, TITLE.size(), 30.0),
    );
    if !slide.bullets.is_empty() {
        let items: String = slide
            .bullets
            .iter()
            .map(|it| format!("<li>{}</li>\n", escape_xml(&it.text)))
            .collect();
        let _ = writeln!(
            html,
            "<ul style=\"{};font-size:{}px\">\n{items}</ul>",
            position(arranged.text),
            arranged.size
        );
    }
    if let (Some(figure), Some(placed)) = (&slide.figure, arranged.figure) {
        let (picture, data) = (
            position(placed.picture),
            BASE64_STANDARD.encode(&figure.png),
        );
        let (alt, caption) = (
            escape_xml(&figure.caption),
            text_box(
                "figcaption",
                &figure.caption,
                placed.caption,
                placed.caption_size,
            ),
        );
        let _ = writeln!(
            html,
            "<figure><img style=\"{picture}\" alt=\"{alt}\" src=\"data:image/png;base64,{data}\">\n{caption}</figure>"
        );
    }
    let topic = slide.topic.map(|it| it.heading()).unwrap_or_default();
    let notes: String = slide
        .speaker_notes()
        .iter()
        .map(|it| format!("<p>{}</p>", escape_xml(it)))
        .collect();
    html + &format!(
        "<footer><span>{topic}</span><span>{number}</span></footer>\n<aside>{notes}</aside>\n</section>\n"
    )
}

fn text_box(tag: &str, text: &str, area: Rect, size: f64) -> String {
    format!(
        "<{tag} style=\"{};font-size:{size}px\">{}</{tag}>\n",
        position(area),
        escape_xml(text)
    )
}

fn position(area: Rect) -> String {
    format!(
        "left:{:.1}px;top:{:.1}px;width:{:.1}px;height:{:.1}px",
        area.x0,
        area.y0,
        area.width(),
        area.height()
    )
}
