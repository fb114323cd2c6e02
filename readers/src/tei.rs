//! Papers in GROBID's TEI, from version 0.4 on.

use paperdeck_data::{Document, Figure, FigureKind, PageStart, Section, meaning};
use paperdeck_files::xml::{self, Find, Node};

use crate::outline::{self, Numbering, headed, push_paragraph};
use crate::pdf::without_label;

pub fn read(text: &str) -> Result<Document, String> {
    let tree = xml::parse(text)?;
    let Some(root) = tree.root_element().below("TEI").next() else {
        return Err(format!(
            "is XML, but <{}> is not GROBID's TEI",
            tree.root_element().name()
        ));
    };
    let mut sections = vec![Section::default()];
    if let Some(body) = root.at("text/body") {
        read_division(body, &mut sections, &mut 0);
    }
    outline::infer_levels(&mut sections);
    let byline = root.at("teiHeader/fileDesc/sourceDesc/biblStruct/analytic");
    let authors = byline
        .into_iter()
        .flat_map(|it| it.all("author"))
        .filter_map(|it| it.at("persName"));
    let summary = root.at("teiHeader/profileDesc/abstract");
    Ok(Document {
        title: root
            .at("teiHeader/fileDesc/titleStmt/title")
            .map(Find::words)
            .unwrap_or_default(),
        authors: authors.map(name).filter(|it| !it.is_empty()).collect(),
        summary: summary.map(prose).unwrap_or_default(),
        sections: outline::body(sections),
        figures: root
            .at("text/body")
            .into_iter()
            .flat_map(|it| it.below("figure"))
            .filter_map(figure)
            .collect(),
    })
}

fn name(person: Node<'_, '_>) -> String {
    let parts = person.all("forename").chain(person.all("surname"));
    parts.map(Find::words).collect::<Vec<_>>().join(" ")
}

fn read_division(division: Node<'_, '_>, sections: &mut Vec<Section>, words: &mut usize) {
    for child in division.children() {
        match child.name() {
            "div"
                if !matches!(
                    child.attribute("type"),
                    Some("acknowledgement" | "annex" | "references")
                ) =>
            {
                read_division(child, sections, words)
            }
            "head" => match heading(child) {
                Some(opened) => sections.extend(opened),
                None => add(child, sections, words),
            },
            "p" => add(child, sections, words),
            "list" => child
                .all("item")
                .for_each(|item| add(item, sections, words)),
            _ => {}
        }
    }
}

/// `words` counts those of the last section.
fn add(paragraph: Node<'_, '_>, sections: &mut [Section], words: &mut usize) {
    let Some(section) = sections.last_mut() else {
        return;
    };
    if section.text.is_empty() {
        *words = 0;
    }
    let page = paragraph
        .descendants()
        .find_map(|it| boxes(it).next())
        .map(|it| it.0);
    if let Some(page) =
        page.filter(|&page| section.pages.last().is_none_or(|last| last.page < page))
    {
        section.pages.push(PageStart { page, word: *words });
    }
    let text = prose(paragraph);
    *words += text.split_whitespace().count();
    push_paragraph(&mut section.text, &text);
}

/// The sections that a heading opens: GROBID runs "2 Model" and "2.1 Overview" together. None if
/// it took the end of a sentence for a heading.
fn heading(head: Node<'_, '_>) -> Option<Vec<Section>> {
    let (number, mut words) = (
        head.attribute("n")
            .unwrap_or_default()
            .trim_end_matches('.'),
        head.words(),
    );
    if number.is_empty() && words.starts_with(char::is_lowercase) {
        if words.ends_with('.') && meaning(&words).is_none() {
            return None;
        }
        // Small capitals come out in either case.
        let lower = words.to_lowercase();
        let mut letters = lower.chars();
        if meaning(&words).is_some() {
            words = letters.next()?.to_uppercase().chain(letters).collect();
        }
    }
    let section = match Numbering::parse(number) {
        Some(_) => headed(&format!("{number}. {words}"), None),
        None => headed(&words, None),
    };
    let subsection = format!(" {}.1", section.number);
    Some(
        match section
            .heading
            .find(&subsection)
            .filter(|_| !section.number.is_empty())
        {
            Some(start) => {
                let (own, next) = section.heading.split_at(start);
                vec![
                    Section {
                        heading: own.to_owned(),
                        ..section.clone()
                    },
                    headed(next, None),
                ]
            }
            None => vec![section],
        },
    )
}

/// Without formulas and footnotes, and with a space between sentences.
fn prose(node: Node<'_, '_>) -> String {
    fn collect(node: Node<'_, '_>, text: &mut String) {
        for child in node.children() {
            match child.name() {
                _ if child.is_text() => text.push_str(child.text().unwrap_or_default()),
                "formula" | "note" | "figure" => text.push(' '),
                "ref" if child.attribute("type") == Some("foot") => {}
                "s" | "p" | "div" | "head" | "item" | "lb" => {
                    collect(child, text);
                    let is_label = child.name() == "head" && !text.ends_with([':', '.']);
                    text.push_str(if is_label { ": " } else { " " });
                }
                _ => collect(child, text),
            }
        }
    }
    let mut text = String::new();
    collect(node, &mut text);
    paperdeck_data::printable(&text)
}

fn figure(node: Node<'_, '_>) -> Option<Figure> {
    let caption = without_label(&prose(node.at("figDesc")?));
    let label = node.at("label").map(Find::words).unwrap_or_default();
    let head = node.at("head").map(Find::words).unwrap_or_default();
    let number = [label.split(' ').next(), head.split(' ').nth(1)]
        .into_iter()
        .flatten();
    let number = number
        .map(|it| it.trim_matches(|it: char| !it.is_alphanumeric()))
        .find(|it| !it.is_empty());
    let shown = node
        .children()
        .filter(|it| matches!(it.name(), "graphic" | "table"));
    let area = shown
        .flat_map(boxes)
        .reduce(|(page, a), (other, b)| (page, if page == other { a.union(b) } else { a }));
    (!caption.is_empty()).then(|| Figure {
        kind: if node.attribute("type") == Some("table") {
            FigureKind::Table
        } else {
            FigureKind::Figure
        },
        number: number.unwrap_or_default().to_owned(),
        caption,
        page: area.or_else(|| boxes(node).next()).map(|it| it.0),
        region: area
            .map(|(_, it)| [it.x0, it.y0, it.x1, it.y1].map(|edge| (edge * 10.0).round() / 10.0)),
    })
}

/// `coords` lists `page,x,y,width,height`, with `;` between them.
fn boxes<'a>(node: Node<'a, '_>) -> impl Iterator<Item = (usize, kurbo::Rect)> + 'a {
    node.attribute("coords")
        .unwrap_or_default()
        .split(';')
        .filter_map(|entry| {
            let numbers: Vec<f64> = entry.split(',').filter_map(|it| it.parse().ok()).collect();
            let [page, x, y, width, height] = numbers[..] else {
                return None;
            };
            let area = kurbo::Rect::new(x, y, x + width, y + height);
            area.is_finite().then_some((page as usize, area))
        })
}
