//! Office files: a zip of parts that name each other in relationships.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::xml::{self, Find};

/// Of the parts that are read. A talk's videos and pictures are not.
const MOST_UNPACKED_BYTES: u64 = 256 << 20;

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    room: u64,
}

#[derive(Clone, Debug)]
pub struct Relationship {
    pub id: String,
    /// The last word of its type, such as `slideLayout`.
    pub kind: String,
    /// A part's full name; none for an address outside the file.
    pub part: Option<String>,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        // Office keeps encrypted files, like its old formats, in another container.
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(
                "is in an old Office format or needs a password; save it as a plain PPTX or as PDF"
                    .into(),
            );
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        Ok(Self {
            archive,
            room: MOST_UNPACKED_BYTES,
        })
    }

    pub fn has(&self, part: &str) -> bool {
        self.archive.index_for_name(part).is_some()
    }

    pub fn bytes(&mut self, part: &str) -> Result<Vec<u8>, String> {
        let broken = |cause: &dyn std::fmt::Display| damaged(format!("{part}: {cause}"));
        let file = self.archive.by_name(part).map_err(|it| broken(&it))?;
        let mut bytes = Vec::new();
        if file.size() <= self.room {
            (file.take(self.room + 1).read_to_end(&mut bytes)).map_err(|it| broken(&it))?;
            if let Some(room) = self.room.checked_sub(bytes.len() as u64) {
                self.room = room;
                return Ok(bytes);
            }
        }
        Err(format!(
            "unpacks to more than the limit of {} MiB",
            MOST_UNPACKED_BYTES >> 20
        ))
    }

    pub fn text(&mut self, part: &str) -> Result<String, String> {
        crate::decode(&self.bytes(part)?).map_err(|cause| damaged(format!("{part} {cause}")))
    }

    /// The name of the part that lists `part`'s relationships.
    pub fn relationships_name(part: &str) -> String {
        match part.rsplit_once('/') {
            Some((folder, name)) => format!("{folder}/_rels/{name}.rels"),
            None => format!("_rels/{part}.rels"),
        }
    }

    /// Those of the package itself, if `part` is empty.
    pub fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>, String> {
        let name = Self::relationships_name(part);
        if !self.has(&name) {
            return Ok(Vec::new());
        }
        let text = self.text(&name)?;
        let list = xml::parse(&text)?;
        let relationships = list.root_element().all("Relationship").filter_map(|it| {
            let is_inside = it.attribute("TargetMode") != Some("External");
            Some(Relationship {
                id: it.attribute("Id")?.to_owned(),
                kind: it.attribute("Type")?.rsplit('/').next()?.to_owned(),
                part: is_inside.then_some(resolve(part, it.attribute("Target")?)),
            })
        });
        Ok(relationships.collect())
    }

    /// The first part of a `kind` that `part` names.
    pub fn related(&mut self, part: &str, kind: &str) -> Result<Option<String>, String> {
        let mut relationships = self.relationships(part)?.into_iter();
        Ok(relationships
            .find(|it| it.kind == kind)
            .and_then(|it| it.part))
    }

    /// The name of a presentation's main part.
    pub fn presentation(&mut self) -> Result<String, String> {
        let main = self.related("", "officeDocument")?;
        (main.filter(|it| it.contains("presentation")))
            .ok_or_else(|| "is a zip file, but not a PPTX; save it as PPTX or PDF".into())
    }
}

fn resolve(from: &str, target: &str) -> String {
    let mut names: Vec<_> = from.split('/').collect();
    names.truncate(if target.starts_with('/') {
        0
    } else {
        names.len() - 1
    });
    for name in target.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("is a damaged or cut-off PPTX ({cause}); get or save it again")
}
