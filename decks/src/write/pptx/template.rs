//! A presentation without its slides.

use std::collections::HashMap;
use std::path::Path;

use kurbo::Size;
use paperdeck_files::xml::{self, Find};
use paperdeck_files::{FileError, Package, read_bytes};

use super::drawing::{EMU_A_POINT, NAMESPACES};
use super::layouts::Layouts;
use super::parts::{Link, Parts};

const MOST_BYTES: usize = 256 << 20;
/// What a presentation's look is made of. The rest belongs to its old slides.
const KEPT: [&str; 8] = [
    "slideMaster",
    "notesMaster",
    "handoutMaster",
    "theme",
    "presProps",
    "tableStyles",
    "font",
    "tags",
];
const KEPT_AFTER_SIZES: [&str; 4] = [
    "embeddedFontLst",
    "custDataLst",
    "kinsoku",
    "defaultTextStyle",
];

#[derive(Debug)]
pub struct Template {
    pub(super) parts: Parts,
    pub(super) main: String,
    pub(super) links: Vec<Link>,
    pub(super) layouts: Layouts,
    /// The main part's opening and closing tags, and its children by name.
    tags: [String; 2],
    children: HashMap<String, String>,
}

impl Template {
    /// Reads a PPTX or a POTX.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::parse(&read_bytes(path, MOST_BYTES)?, false)
            .map_err(|problem| FileError::new(path, problem))
    }

    pub(super) fn parse(bytes: &[u8], is_built_in: bool) -> Result<Self, String> {
        let mut package = Package::open(bytes)?;
        let main = package.presentation()?;
        let text = package.text(&main)?;
        let tree = xml::parse(&text)?;
        let root = tree.root_element();
        let side = |key| {
            Some(root.at("sldSz")?.number(key)? / EMU_A_POINT).filter(|it| (50.0..1e4).contains(it))
        };
        let page = Size::new(side("cx").unwrap_or(720.0), side("cy").unwrap_or(540.0));
        if !root
            .tag_name()
            .namespace()
            .is_some_and(|it| NAMESPACES.contains(it))
        {
            return Err("is in the Strict variant of PPTX; save it as an ordinary one".into());
        }
        let links = package
            .relationships(&main)?
            .into_iter()
            .filter(|it| KEPT.contains(&it.kind.as_str()));
        let links: Vec<_> = links
            .filter_map(|it| {
                Some(Link {
                    part: it.part?,
                    id: it.id,
                    kind: it.kind,
                })
            })
            .collect();
        let whole = &text.trim_start()[root.range()];
        let first = root
            .first_child()
            .map_or(whole.len(), |it| it.range().start - root.range().start);
        // Data that a program attached names parts that are not kept.
        let children = root
            .children()
            .filter(|it| it.name() != "custDataLst" || it.at("custData").is_none());
        Ok(Self {
            parts: copy(&mut package, &links)?,
            layouts: Layouts::choose(&mut package, &links, page, is_built_in)?,
            tags: [
                whole[..first].into(),
                whole[whole.rfind('<').unwrap_or(0)..].into(),
            ],
            children: children
                .map(|it| (it.name().into(), text.trim_start()[it.range()].into()))
                .collect(),
            main,
            links,
        })
    }

    /// The main part, listing the slides and the notes' master that have these links' ids.
    pub(super) fn presentation(&self, slides: &[String], notes_master: &str) -> String {
        let own = |name: &str| self.children.get(name).cloned();
        let slides: String = (slides.iter().zip(256..))
            .map(|(link, id)| format!(r#"<p:sldId id="{id}" r:id="{link}"/>"#))
            .collect();
        let children = [
            own("sldMasterIdLst"),
            Some(format!(
                r#"<p:notesMasterIdLst {NAMESPACES}><p:notesMasterId r:id="{notes_master}"/></p:notesMasterIdLst>"#
            )),
            own("handoutMasterIdLst"),
            Some(format!("<p:sldIdLst {NAMESPACES}>{slides}</p:sldIdLst>")),
            own("sldSz"),
            own("notesSz"),
        ];
        let children: String = children
            .into_iter()
            .chain(KEPT_AFTER_SIZES.map(own))
            .flatten()
            .collect();
        format!("{}{children}{}", self.tags[0], self.tags[1])
    }
}

/// The parts that `links` name, and all that those name.
fn copy(package: &mut Package<'_>, links: &[Link]) -> Result<Parts, String> {
    let text = package.text("[Content_Types].xml")?;
    let types = xml::parse(&text)?;
    let content_type = |part: &str| {
        let find = |element, key, value: &str| {
            let mut entries = types.root_element().all(element);
            entries.find(|it| {
                it.attribute(key)
                    .is_some_and(|it| it.eq_ignore_ascii_case(value))
            })
        };
        let entry = find("Override", "PartName", &format!("/{part}"))
            .or_else(|| find("Default", "Extension", part.rsplit('.').next()?));
        entry
            .and_then(|it| it.attribute("ContentType"))
            .unwrap_or("application/octet-stream")
    };
    let mut parts = Parts::default();
    let mut waiting: Vec<_> = links.iter().map(|it| it.part.clone()).collect();
    while let Some(part) = waiting.pop() {
        if parts.has(&part) {
            continue;
        }
        parts.add(&part, content_type(&part), package.bytes(&part)?);
        let list = Package::relationships_name(&part);
        if package.has(&list) {
            parts.add(&list, "", without_old_slides(&package.text(&list)?)?.into());
            let linked = package.relationships(&part)?.into_iter();
            waiting.extend(
                linked
                    .filter(|it| it.kind != "slide")
                    .filter_map(|it| it.part),
            );
        }
    }
    Ok(parts)
}

/// A master's button that led to one of the template's slides leads to the new title slide.
fn without_old_slides(list: &str) -> Result<String, String> {
    let list = list.trim_start();
    let (tree, mut changed) = (xml::parse(list)?, list.to_owned());
    let links = tree.root_element().children().rev();
    for link in links.filter(|it| {
        it.attribute("Type")
            .is_some_and(|it| it.ends_with("/slide"))
    }) {
        if let Some(target) = link.attribute_node("Target") {
            changed.replace_range(target.range_value(), "/ppt/slides/slide1.xml");
        }
    }
    Ok(changed)
}
