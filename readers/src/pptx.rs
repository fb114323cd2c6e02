//! Talks in PowerPoint's format.

use std::collections::{HashMap, HashSet};

use paperdeck_data::{Document, printable};
use paperdeck_files::xml::{self, Find, Node};
use paperdeck_files::{Package, Relationship};

use crate::outline::without_bullet;
use crate::talk::{self, Slide};

const MOST_SLIDES: usize = 2000;

pub fn is_office_file(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

struct Shape {
    /// A placeholder's type.
    role: Option<String>,
    /// Its top as a share of the slide's height, and its left edge. A placeholder may have none.
    place: Option<(f64, f64)>,
    lines: Vec<String>,
}

#[derive(Default)]
struct Sheet {
    shapes: Vec<Shape>,
    pictures: Vec<String>,
}

pub fn read(bytes: &[u8]) -> Result<Document, String> {
    let mut package = Package::open(bytes)?;
    let main = package.presentation()?;
    let (text, links) = (package.text(&main)?, package.relationships(&main)?);
    let tree = xml::parse(&text)?;
    let height = tree
        .root_element()
        .at("sldSz")
        .and_then(|it| it.number("cy"))
        .unwrap_or(6_858_000.0);
    let listed: Vec<_> = tree
        .root_element()
        .at("sldIdLst")
        .into_iter()
        .flat_map(|it| it.all("sldId"))
        .collect();
    if listed.len() > MOST_SLIDES {
        return Err(format!(
            "has {} slides, and the limit is {MOST_SLIDES}; split it",
            listed.len()
        ));
    }
    let mut sheets = Vec::new();
    for entry in listed {
        let part = linked(entry, "id", &links)
            .ok_or("is a damaged PPTX: it lists a slide that it lacks")?;
        sheets.extend(read_slide(&mut package, part, height)?);
    }
    remove_footers(&mut sheets);
    let has_cover = sheets.first().is_some_and(|it| {
        it.shapes.iter().any(|shape| {
            shape.role.as_deref() == Some("ctrTitle") || shape.role.as_deref() == Some("subTitle")
        })
    });
    Ok(talk::assemble(
        sheets.into_iter().map(to_slide).collect(),
        has_cover,
    ))
}

/// The part that an attribute in the relationships' namespace names.
fn linked<'a>(node: Node<'_, '_>, attribute: &str, links: &'a [Relationship]) -> Option<&'a str> {
    let id = node
        .attributes()
        .find(|it| it.name() == attribute && it.namespace().is_some())?;
    links.iter().find(|it| it.id == id.value())?.part.as_deref()
}

/// None for a hidden slide.
fn read_slide(package: &mut Package<'_>, part: &str, height: f64) -> Result<Option<Sheet>, String> {
    let (text, links) = (package.text(part)?, package.relationships(part)?);
    let tree = xml::parse(&text).map_err(|problem| format!("{part} {problem}"))?;
    let root = tree.root_element();
    if matches!(root.attribute("show"), Some("0" | "false")) {
        return Ok(None);
    }
    let mut sheet = Sheet::default();
    // A fallback repeats its choice for older programs.
    let shown = root.descendants().filter(|it| {
        matches!(it.name(), "sp" | "graphicFrame" | "pic")
            && !it.ancestors().any(|it| it.name() == "Fallback")
    });
    for node in shown {
        // A group has coordinates of its own, so its shapes are taken to be where it is.
        let outermost = node
            .ancestors()
            .filter(|it| it.name() == "grpSp")
            .last()
            .unwrap_or(node);
        let corner = outermost.below("xfrm").next().and_then(|it| it.at("off"));
        let place = corner.and_then(|it| Some((it.number("y")? / height, it.number("x")?)));
        let mut lines: Vec<_> = match node.below("tbl").next() {
            Some(table) => table
                .all("tr")
                .map(|row| row.below("p").map(paragraph).collect::<Vec<_>>().join(" "))
                .collect(),
            None => node.below("p").map(paragraph).collect(),
        };
        if let Some(diagram) = node
            .below("relIds")
            .next()
            .and_then(|it| linked(it, "dm", &links))
        {
            let text = package.text(diagram)?;
            lines.extend(xml::parse(&text)?.root_element().below("p").map(paragraph));
        }
        let lines = lines
            .iter()
            .map(|line| printable(line))
            .map(|it| without_bullet(&it).unwrap_or(&it).to_owned());
        let lines: Vec<_> = lines
            .filter(|it| it.contains(char::is_alphanumeric))
            .collect();
        let role = node
            .below("ph")
            .next()
            .map(|it| it.attribute("type").unwrap_or("body").to_owned());
        if lines.is_empty() {
            let picture = node
                .below("blip")
                .next()
                .and_then(|it| linked(it, "embed", &links));
            sheet.pictures.push(format!("{picture:?} {place:?}"));
        } else if !matches!(role.as_deref(), Some("ftr" | "sldNum" | "dt" | "hdr")) {
            sheet.shapes.push(Shape { role, place, lines });
        }
    }
    Ok(Some(sheet))
}

fn paragraph(node: Node<'_, '_>) -> String {
    let is_number = |it: Node<'_, '_>| {
        it.parent()
            .is_some_and(|it| it.attribute("type") == Some("slidenum"))
    };
    let texts = node.descendants().filter_map(|it| match it.name() {
        "t" if !is_number(it) => it.text(),
        "br" => Some(" "),
        _ => None,
    });
    // Symbol fonts put their pictures in the private use area.
    texts
        .collect::<String>()
        .replace(|it| ('\u{e000}'..='\u{f8ff}').contains(&it), " ")
}

/// Plain text boxes that many slides have at their foot.
fn remove_footers(sheets: &mut [Sheet]) {
    let pattern = |shape: &Shape| {
        let is_low = shape.place.is_some_and(|it| it.0 > 0.88);
        is_low.then(|| shape.lines.concat().replace(char::is_numeric, ""))
    };
    let mut counts = HashMap::<_, usize>::new();
    for sheet in sheets.iter() {
        for pattern in sheet
            .shapes
            .iter()
            .filter_map(pattern)
            .collect::<HashSet<_>>()
        {
            *counts.entry(pattern).or_default() += 1;
        }
    }
    let least = (2 * sheets.len()).div_ceil(5).max(2);
    for sheet in sheets {
        sheet
            .shapes
            .retain(|shape| pattern(shape).is_none_or(|it| counts[&it] < least));
    }
}

fn to_slide(
    Sheet {
        mut shapes,
        pictures,
    }: Sheet,
) -> Slide {
    shapes.sort_by_key(|it| {
        it.place
            .map(|(top, left)| ((top * 25.0) as i64, left as i64))
    });
    let is_title = |it: &Shape| matches!(it.role.as_deref(), Some("title" | "ctrTitle"));
    let heads = |it: &Shape| {
        it.place.is_some_and(|it| it.0 < 0.15)
            && it.lines.len() == 1
            && it.lines[0].split(' ').count() <= 15
    };
    let title = shapes
        .iter()
        .position(is_title)
        .or_else(|| shapes.iter().position(heads));
    Slide {
        title: title
            .map(|it| shapes.remove(it).lines.join(" "))
            .unwrap_or_default(),
        lines: shapes.into_iter().flat_map(|it| it.lines).collect(),
        pictures,
        number: None,
    }
}
