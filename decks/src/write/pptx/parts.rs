//! The parts of a file that is being written, and the zip that they become.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use paperdeck_files::Package;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::write::xml::escape_xml;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// By name, each with its content type.
#[derive(Clone, Debug, Default)]
pub struct Parts(BTreeMap<String, (String, Vec<u8>)>);

#[derive(Clone, Debug)]
pub struct Link {
    pub id: String,
    pub kind: String,
    pub part: String,
}

impl Link {
    pub fn new(id: &str, kind: &str, part: &str) -> Self {
        Self {
            id: id.into(),
            kind: kind.into(),
            part: part.into(),
        }
    }
}

pub fn declared(xml: &str) -> Vec<u8> {
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n{xml}").into()
}

impl Parts {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// `name`, or one like it if the template has a part of that name.
    pub fn unused(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.has(&name) {
            name.insert(name.len() - ".xml".len(), '0');
        }
        name
    }

    pub fn add(&mut self, name: &str, content_type: &str, bytes: Vec<u8>) {
        self.0.insert(name.into(), (content_type.into(), bytes));
    }

    /// `kind` is a presentation's kind of part, such as `slide`, or `theme`.
    pub fn add_xml(&mut self, name: &str, kind: &str, xml: String) {
        let family = if kind == "theme" {
            ""
        } else {
            "presentationml."
        };
        self.add(
            name,
            &format!("application/vnd.openxmlformats-officedocument.{family}{kind}+xml"),
            declared(&xml),
        );
    }

    pub fn add_links(&mut self, from: &str, links: &[Link]) {
        let entries = links.iter().map(|Link { id, kind, part }| {
            let family = if kind == "core-properties" {
                "package/2006/relationships/metadata"
            } else {
                "officeDocument/2006/relationships"
            };
            format!(
                r#"<Relationship Id="{}" Type="{SCHEMAS}/{family}/{kind}" Target="{}"/>"#,
                escape_xml(id),
                escape_xml(&relative(from, part))
            )
        });
        let xml = format!(
            r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{}</Relationships>"#,
            entries.collect::<String>()
        );
        self.add(&Package::relationships_name(from), "", declared(&xml));
    }

    pub fn zip(&self) -> Result<Vec<u8>, String> {
        let typed = self.0.iter().filter(|(name, _)| !name.ends_with(".rels"));
        let overrides: String = typed
            .map(|(name, (kind, _))| {
                format!(
                    r#"<Override PartName="/{}" ContentType="{}"/>"#,
                    escape_xml(name),
                    escape_xml(kind)
                )
            })
            .collect();
        let types = declared(&format!(
            r#"<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>"#
        ));
        let files = self
            .0
            .iter()
            .map(|(name, (_, bytes))| (name.as_str(), bytes));
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in [("[Content_Types].xml", &types)].into_iter().chain(files) {
            let method = if name.ends_with(".png") {
                CompressionMethod::Stored
            } else {
                CompressionMethod::Deflated
            };
            let options = SimpleFileOptions::default().compression_method(method);
            archive
                .start_file(name, options)
                .map_err(|it| it.to_string())?;
            archive.write_all(bytes).map_err(|it| it.to_string())?;
        }
        Ok(archive.finish().map_err(|it| it.to_string())?.into_inner())
    }
}

/// The way from the part `from` to the part `to`.
fn relative(from: &str, to: &str) -> String {
    let folders: Vec<_> = from.split('/').rev().skip(1).collect();
    let shared = folders
        .iter()
        .rev()
        .zip(to.split('/'))
        .take_while(|(a, b)| *a == b)
        .count();
    "../".repeat(folders.len() - shared) + &to.split('/').skip(shared).collect::<Vec<_>>().join("/")
}
