//! The Anthology's XML: which papers have a talk, and where both are.

use paperdeck_files::xml::{self, Find, Node};

use crate::web::safe_name;

#[derive(Debug, PartialEq)]
pub struct Listing {
    /// Safe as a file name.
    pub id: String,
    pub paper: Remote,
    pub talk: Remote,
}

#[derive(Debug, PartialEq)]
pub struct Remote {
    pub url: String,
    pub crc32: Option<u32>,
}

pub fn listings(text: &str, site: &str) -> Result<Vec<Listing>, String> {
    let tree = xml::parse(text)?;
    let root = tree.root_element();
    if !matches!(root.name(), "collection" | "volume") {
        return Err(format!(
            "is not the Anthology's XML: it holds <{}>, not <collection>",
            root.name()
        ));
    }
    let listings = root.below("paper").filter_map(|paper| {
        let is_talk = |it: &Node<'_, '_>| {
            it.attribute("type")
                .is_some_and(|it| it.trim().eq_ignore_ascii_case("presentation"))
        };
        let (url, talk) = (paper.at("url")?, paper.all("attachment").find(is_talk)?);
        let remote = |node: Node<'_, '_>, within_site: String| Remote {
            url: Some(node.words())
                .filter(|it| it.contains("://"))
                .unwrap_or(within_site),
            crc32: node
                .attribute("hash")
                .and_then(|it| u32::from_str_radix(it.trim(), 16).ok()),
        };
        let id = Some(url.words())
            .filter(|it| !it.contains("://"))
            .unwrap_or_else(|| {
                let mut ids: Vec<_> = paper
                    .ancestors()
                    .filter_map(|it| it.attribute("id"))
                    .collect();
                ids.reverse();
                ids.join("-")
            });
        Some(Listing {
            id: safe_name(&id),
            paper: remote(url, format!("{site}/{}.pdf", url.words())),
            talk: remote(talk, format!("{site}/attachments/{}", talk.words())),
        })
    });
    Ok(listings.collect())
}
