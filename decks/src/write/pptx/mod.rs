//! PowerPoint: the deck's slides, added to a template's masters and layouts.

mod builtin;
mod drawing;
mod layouts;
mod parts;
mod slides;
mod template;

use paperdeck_files::Package;

use self::parts::{Link, Parts};
pub use self::template::Template;
use super::xml::escape_xml;
use crate::deck::Deck;

const PROPERTIES: &str = "docProps/core.xml";
const PROPERTIES_START: &str = r#"<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>"#;
const PROPERTIES_END: &str = "</dc:creator></cp:coreProperties>";

pub fn write(deck: &Deck, template: Option<&Template>) -> Result<Vec<u8>, String> {
    let own;
    let template = match template {
        Some(template) => template,
        None => {
            own = Template::parse(&builtin::presentation()?, true)?;
            &own
        }
    };
    let mut parts = template.parts.clone();
    let mut links = template.links.clone();
    let notes_master = links
        .iter()
        .find(|it| it.kind == "notesMaster")
        .cloned()
        .unwrap_or_else(|| {
            let link = builtin::add_notes_master(&mut parts);
            links.push(link.clone());
            link
        });
    let mut listed = Vec::new();
    for number in 1..=deck.slides.len() + 1 {
        let name = parts.unused(&format!("ppt/slides/slide{number}.xml"));
        match number.checked_sub(2).map(|it| &deck.slides[it]) {
            None => {
                parts.add_xml(&name, "slide", slides::cover(deck, &template.layouts));
                parts.add_links(
                    &name,
                    &[Link::new(
                        "rId1",
                        "slideLayout",
                        &template.layouts.cover.part,
                    )],
                );
            }
            Some(slide) => {
                let notes = parts.unused(&format!("ppt/notesSlides/notesSlide{number}.xml"));
                let layout = template.layouts.of(slide);
                let mut own = vec![
                    Link::new("rId1", "slideLayout", &layout.part),
                    Link::new("rId2", "notesSlide", &notes),
                ];
                if let Some(figure) = &slide.figure {
                    let picture = format!("ppt/media/{}", figure.file_name());
                    own.push(Link::new(slides::PICTURE_ID, "image", &picture));
                    parts.add(&picture, "image/png", figure.png.clone());
                }
                parts.add_xml(
                    &name,
                    "slide",
                    slides::content(slide, number, &template.layouts),
                );
                parts.add_links(&name, &own);
                parts.add_xml(&notes, "notesSlide", slides::notes(slide));
                parts.add_links(
                    &notes,
                    &[
                        Link::new("rId1", "notesMaster", &notes_master.part),
                        Link::new("rId2", "slide", &name),
                    ],
                );
            }
        }
        listed.push(format!("rIdDeckSlide{number}"));
        links.push(Link::new(&listed[number - 1], "slide", &name));
    }
    parts.add_xml(
        &template.main,
        "presentation.main",
        template.presentation(&listed, &notes_master.id),
    );
    parts.add_links(&template.main, &links);
    add_properties(&mut parts, deck, &template.main);
    parts.zip()
}

/// Any program that saves the deck again writes these properties in its own way.
pub fn is_ours(bytes: &[u8]) -> bool {
    let properties = Package::open(bytes).and_then(|mut package| package.text(PROPERTIES));
    properties.is_ok_and(|text| {
        text.as_bytes()
            .starts_with(&parts::declared(PROPERTIES_START))
            && text.ends_with(PROPERTIES_END)
    })
}

fn add_properties(parts: &mut Parts, deck: &Deck, main: &str) {
    // Readers refuse longer ones.
    let [title, authors] = [deck.shown_title(), deck.byline()]
        .map(|it| escape_xml(&it.chars().take(250).collect::<String>()));
    let properties =
        format!("{PROPERTIES_START}{title}</dc:title><dc:creator>{authors}{PROPERTIES_END}");
    parts.add(
        PROPERTIES,
        "application/vnd.openxmlformats-package.core-properties+xml",
        parts::declared(&properties),
    );
    parts.add_links(
        "",
        &[
            Link::new("rId1", "officeDocument", main),
            Link::new("rId2", "core-properties", PROPERTIES),
        ],
    );
}
