//! Which of a template's layouts are used, and where their placeholders are.

use kurbo::{Insets, Rect, Size};
use paperdeck_files::Package;
use paperdeck_files::xml::{self, Find, Node};

use super::drawing::EMU_A_POINT;
use super::parts::Link;
use crate::deck::Slide;

#[derive(Clone, Debug)]
pub struct Placeholder {
    /// The attributes that a slide's shape needs to inherit from it.
    pub reference: String,
    pub bounds: Rect,
    pub insets: Insets,
    pub size: f64,
    pub has_bullets: bool,
    pub is_upper_case: bool,
    pub is_bold: bool,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub part: String,
    pub title: Placeholder,
    /// A cover's is its subtitle.
    pub body: Option<Placeholder>,
    pub footer: Option<Placeholder>,
    pub number: Option<Placeholder>,
    kind: String,
    /// Placeholders for content, of any type.
    contents: usize,
}

#[derive(Debug)]
pub struct Layouts {
    pub cover: Layout,
    pub content: Layout,
    pub body: Placeholder,
    title_only: Option<Layout>,
    pub page: Size,
    pub is_built_in: bool,
}

impl Layouts {
    pub fn choose(
        package: &mut Package<'_>,
        links: &[Link],
        page: Size,
        is_built_in: bool,
    ) -> Result<Self, String> {
        let mut layouts = Vec::new();
        for master in links.iter().filter(|it| it.kind == "slideMaster") {
            let text = package.text(&master.part)?;
            let tree = xml::parse(&text)?;
            let listed = package
                .relationships(&master.part)?
                .into_iter()
                .filter(|it| it.kind == "slideLayout");
            let mut parts: Vec<_> = listed.filter_map(|it| it.part).collect();
            parts.sort_by_key(|it| (it.len(), it.clone()));
            for part in parts {
                let text = package.text(&part)?;
                layouts.extend(layout(
                    part,
                    xml::parse(&text)?.root_element(),
                    tree.root_element(),
                ));
            }
        }
        let is_cover = |it: &&Layout| it.kind == "title" || it.title.reference.contains("ctrTitle");
        let roomy = layouts
            .iter()
            .filter(|it| !is_cover(it))
            .filter_map(|it| Some((it, it.body.clone()?)));
        let merit = |(layout, body): &(&Layout, Placeholder)| {
            let is_large = body.bounds.area() > 0.25 * page.area();
            (
                is_large,
                layout.contents == 1,
                matches!(&*layout.kind, "obj" | "tx"),
                is_large || body.bounds.area() > 0.1 * page.area(),
            )
        };
        let (content, body) = (roomy.rev().max_by_key(merit)).ok_or(
            "has no layout with a title and a text placeholder; add one in the Slide Master view",
        )?;
        Ok(Self {
            cover: layouts.iter().find(is_cover).unwrap_or(content).clone(),
            title_only: layouts
                .iter()
                .find(|it| it.kind == "titleOnly" && it.title.bounds == content.title.bounds)
                .cloned(),
            content: content.clone(),
            body,
            page,
            is_built_in,
        })
    }

    /// How wide a placeholder's font may be, against Arial. Verdana is among the widest.
    pub fn font_width(&self, slot: &Placeholder) -> f64 {
        let family = if self.is_built_in { 1.0 } else { 1.15 };
        family * if slot.is_bold { 1.13 } else { 1.0 }
    }

    pub fn of(&self, slide: &Slide) -> &Layout {
        self.title_only
            .as_ref()
            .filter(|_| slide.bullets.is_empty())
            .unwrap_or(&self.content)
    }
}

/// A placeholder's type, as the master knows it.
fn role<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    Some(match shape.at("nvSpPr/nvPr/ph")?.attribute("type") {
        Some("ctrTitle") => "title",
        None | Some("subTitle" | "obj") => "body",
        Some(other) => other,
    })
}

fn layout(part: String, root: Node<'_, '_>, master: Node<'_, '_>) -> Option<Layout> {
    let is_turned = |shape: &Node<'_, '_>| {
        shape
            .below("ph")
            .any(|it| it.attribute("orient") == Some("vert"))
    };
    let shapes = |wanted| {
        root.below("sp")
            .filter(move |it| role(*it) == Some(wanted) && !is_turned(it))
    };
    let largest = |wanted| {
        let placeholders = shapes(wanted).filter_map(|it| placeholder(it, master));
        placeholders.max_by(|a, b| a.bounds.area().total_cmp(&b.bounds.area()))
    };
    Some(Layout {
        part,
        title: largest("title")?,
        body: largest("body"),
        footer: largest("ftr"),
        number: largest("sldNum"),
        kind: root.attribute("type").unwrap_or_default().to_owned(),
        contents: root
            .below("sp")
            .filter_map(role)
            .filter(|it| !matches!(*it, "title" | "ftr" | "dt" | "sldNum"))
            .count(),
    })
}

/// What the layout leaves unsaid comes from the master's shape, and then from its styles.
fn placeholder(shape: Node<'_, '_>, master: Node<'_, '_>) -> Option<Placeholder> {
    let own = role(shape)?;
    let chain: Vec<_> = [shape]
        .into_iter()
        .chain(master.below("sp").find(|it| role(*it) == Some(own)))
        .collect();
    let style = master.at(if own == "title" {
        "txStyles/titleStyle/lvl1pPr"
    } else {
        "txStyles/bodyStyle/lvl1pPr"
    });
    let levels = || {
        chain
            .iter()
            .filter_map(|it| it.at("txBody/lstStyle/lvl1pPr"))
            .chain(style)
    };
    let place = chain.iter().find_map(|it| it.at("spPr/xfrm"))?;
    let points = |path, key| Some(place.at(path)?.number(key)? / EMU_A_POINT);
    let inset = |key, usual| {
        let stated = chain
            .iter()
            .find_map(|it| it.at("txBody/bodyPr")?.number(key));
        stated.map_or(usual, |it| it / EMU_A_POINT)
    };
    let mark = shape.at("nvSpPr/nvPr/ph")?;
    let reference = ["type", "idx"].into_iter().filter_map(|key| {
        Some(format!(
            r#" {key}="{}""#,
            crate::write::xml::escape_xml(mark.attribute(key)?)
        ))
    });
    let bullet = levels()
        .flat_map(|it| it.children())
        .find(|it| matches!(it.name(), "buNone" | "buChar" | "buBlip" | "buAutoNum"));
    Some(Placeholder {
        reference: reference.collect(),
        bounds: Rect::from_origin_size(
            (points("off", "x")?, points("off", "y")?),
            (points("ext", "cx")?, points("ext", "cy")?),
        ),
        insets: Insets::new(
            inset("lIns", 7.2),
            inset("tIns", 3.6),
            inset("rIns", 7.2),
            inset("bIns", 3.6),
        ),
        size: levels()
            .find_map(|it| it.at("defRPr")?.number("sz"))
            .map_or(18.0, |it| (it / 100.0).clamp(6.0, 200.0)),
        has_bullets: bullet.is_some_and(|it| it.name() != "buNone"),
        is_bold: matches!(
            levels().find_map(|it| it.at("defRPr")?.attribute("b")),
            Some("1" | "true")
        ),
        text: shape
            .below("t")
            .map(Find::words)
            .collect::<Vec<_>>()
            .join(" "),
        is_upper_case: levels().find_map(|it| it.at("defRPr")?.attribute("cap")) == Some("all"),
    })
}
