//! A deck, as every format is written from it and as its JSON holds it.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use kurbo::Size;
use paperdeck_data::{Topic, printable};
use paperdeck_files::{FileError, decode, parse_json};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

const FORMAT_VERSION: u64 = 1;
const EXPECTED: &str = r#"a deck: {"title", "slides": [{"title", "bullets": [TEXT]}]}"#;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deck {
    #[serde(deserialize_with = "or_default")]
    pub title: String,
    #[serde(deserialize_with = "or_default")]
    pub authors: Vec<String>,
    /// Those after the title slide.
    pub slides: Vec<Slide>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Slide {
    #[serde(deserialize_with = "or_default")]
    pub title: String,
    pub topic: Option<Topic>,
    #[serde(deserialize_with = "bullets")]
    pub bullets: Vec<Bullet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figure: Option<Picture>,
    /// The speaker's own, shown before the sources.
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "String::is_empty"
    )]
    pub notes: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bullet {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    #[serde(deserialize_with = "or_default")]
    pub sentence: String,
    #[serde(deserialize_with = "or_default")]
    pub section: String,
    pub page: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    #[serde(default, deserialize_with = "or_default")]
    pub caption: String,
    /// The paper's whole caption, and where it stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// In points on the paper's page. It keeps a small figure from being blown up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<f64>,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub png: Vec<u8>,
}

impl Deck {
    /// None if `bytes` are not a deck's JSON, but perhaps a paper's.
    pub fn from_json(bytes: &[u8], name: &Path) -> Option<Result<Self, FileError>> {
        let text = decode(bytes).ok()?;
        let keys: Value = serde_json::from_str(&text).ok()?;
        if !keys["slides"].is_array() || !keys["sections"].is_null() {
            return None;
        }
        Some(match keys["format_version"].as_u64() {
            Some(version) if version > FORMAT_VERSION => Err(FileError::new(
                name,
                format!(
                    "has format version {version}, and this paperdeck reads up to {FORMAT_VERSION}; upgrade it"
                ),
            )),
            _ => parse_json(&text, name, EXPECTED),
        })
    }

    pub(crate) fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Versioned<'a> {
            format_version: u64,
            #[serde(flatten)]
            deck: &'a Deck,
        }
        let versioned = Versioned {
            format_version: FORMAT_VERSION,
            deck: self,
        };
        serde_json::to_string_pretty(&versioned).expect("a deck has only strings for keys") + "\n"
    }

    pub(crate) fn shown_title(&self) -> String {
        Some(printable(&self.title))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| "Untitled".into())
    }

    /// A long list of authors would fill the title slide.
    pub(crate) fn byline(&self) -> String {
        const MOST_NAMES: usize = 8;
        match self.authors.get(MOST_NAMES) {
            None => printable(&self.authors.join(", ")),
            Some(_) => printable(&format!(
                "{} and others",
                self.authors[..MOST_NAMES - 2].join(", ")
            )),
        }
    }
}

impl Slide {
    /// A paragraph each.
    pub(crate) fn speaker_notes(&self) -> Vec<String> {
        let own = self.notes.lines().map(str::to_owned);
        let bullets = (self.bullets.iter().zip(1..)).filter_map(|(bullet, number)| {
            Some(format!("{number}. {}", bullet.source.as_ref()?.quote()))
        });
        let figure = self
            .figure
            .iter()
            .filter_map(|it| it.source.as_ref())
            .map(Source::quote);
        own.chain(bullets)
            .chain(figure)
            .map(|it| printable(&it))
            .filter(|it| !it.is_empty())
            .collect()
    }
}

impl Source {
    fn quote(&self) -> String {
        let section = Some(self.section.clone()).filter(|it| !it.is_empty());
        let place: Vec<_> = section
            .into_iter()
            .chain(self.page.map(|it| format!("page {it}")))
            .collect();
        match place.join(", ") {
            place if place.is_empty() => format!("“{}”", self.sentence),
            place => format!("“{}” ({place})", self.sentence),
        }
    }
}

impl Picture {
    /// In points on the paper's page, or else a point for two pixels.
    pub(crate) fn size(&self) -> Size {
        let pixels = png_size(&self.png).unwrap_or(Size::new(1.0, 1.0));
        let width = self.width.filter(|it| (1.0..1e5).contains(it));
        pixels * width.map_or(0.5, |it| it / pixels.width)
    }

    /// Taken from its content, so that writing a deck never spoils an earlier one's pictures.
    pub(crate) fn file_name(&self) -> String {
        format!("figure-{:08x}.png", crc32fast::hash(&self.png))
    }
}

fn png_size(png: &[u8]) -> Option<Size> {
    let header = png.strip_prefix(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")?;
    let &[width, height] = header.as_chunks().0.first_chunk()?;
    let size = Size::new(
        u32::from_be_bytes(width).into(),
        u32::from_be_bytes(height).into(),
    );
    (size.min_side() > 0.0 && png.windows(4).rev().any(|it| it == b"IEND")).then_some(size)
}

fn to_base64<S: Serializer>(png: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(png))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let text = String::deserialize(deserializer)?.replace(char::is_whitespace, "");
    let png = BASE64_STANDARD
        .decode(text)
        .ok()
        .filter(|it| png_size(it).is_some());
    png.ok_or_else(|| serde::de::Error::custom("`png` is not a whole PNG file in base64"))
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Someone who adds a bullet writes only its text.
fn bullets<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Bullet>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = r#"a bullet is not a string or {"text", "source"}"#
    )]
    enum Written {
        Text(String),
        Whole(Bullet),
    }
    let written: Vec<Written> = or_default(deserializer)?;
    let bullets = written.into_iter().map(|bullet| match bullet {
        Written::Text(text) => Bullet { text, source: None },
        Written::Whole(bullet) => bullet,
    });
    Ok(bullets.filter(|it| !it.text.trim().is_empty()).collect())
}
