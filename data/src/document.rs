//! A paper or a talk, in the thesis's format.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Topic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Paper,
    /// One section a slide, and one line of text a bullet.
    Talk,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    #[serde(default, deserialize_with = "text")]
    pub title: String,
    #[serde(
        default,
        deserialize_with = "lenient",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub authors: Vec<String>,
    #[serde(default, deserialize_with = "text", rename = "abstract")]
    pub summary: String,
    pub sections: Vec<Section>,
    #[serde(
        default,
        deserialize_with = "lenient",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub figures: Vec<Figure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    #[serde(default, deserialize_with = "text")]
    pub heading: String,
    /// Such as `5.2`, where the heading does not start with it.
    #[serde(
        default,
        deserialize_with = "text",
        skip_serializing_if = "String::is_empty"
    )]
    pub number: String,
    /// 1 for a section, 2 for its subsection, and so on.
    #[serde(
        default,
        deserialize_with = "lenient",
        skip_serializing_if = "Option::is_none"
    )]
    pub level: Option<u8>,
    #[serde(deserialize_with = "text")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Label::is_unset")]
    pub topic: Label,
    #[serde(
        default,
        deserialize_with = "lenient",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub pages: Vec<PageStart>,
}

/// Where a section's text reaches a page.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageStart {
    /// Counted from 1.
    pub page: usize,
    /// How many of the text's words come before it.
    pub word: usize,
}

/// A figure or a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub kind: FigureKind,
    /// Such as `3`, `IV` or `S1`.
    #[serde(default, deserialize_with = "text")]
    pub number: String,
    /// Without its "Figure 3:".
    #[serde(default, deserialize_with = "text")]
    pub caption: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// Left, top, right and bottom, in points from the page's top left corner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<[f64; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FigureKind {
    Figure,
    Table,
}

impl Section {
    /// The page that the text's `word`th word stands on.
    pub fn page_of(&self, word: usize) -> Option<usize> {
        let start = self.pages.iter().rfind(|start| start.word <= word);
        start.map(|start| start.page)
    }
}

/// In JSON: an absent key, null, or a topic's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Option<Topic>", into = "Option<Topic>")]
pub enum Label {
    #[default]
    Unset,
    Pruned,
    Topic(Topic),
}

impl Label {
    fn is_unset(&self) -> bool {
        *self == Self::Unset
    }
}

impl From<Option<Topic>> for Label {
    fn from(topic: Option<Topic>) -> Self {
        topic.map_or(Self::Pruned, Self::Topic)
    }
}

impl From<Label> for Option<Topic> {
    fn from(label: Label) -> Self {
        match label {
            Label::Topic(topic) => Some(topic),
            _ => None,
        }
    }
}

impl Document {
    pub fn has_text(&self) -> bool {
        let texts = self.sections.iter().map(|section| &section.text);
        texts
            .chain([&self.summary])
            .any(|text| !text.trim().is_empty())
    }
}

/// A string, or what people write in its place: null, a number, or a list of lines.
pub(crate) fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a text is not a string or a list of strings")]
    enum Text {
        Whole(String),
        Lines(Vec<String>),
        Number(serde_json::Number),
    }
    Ok(match Option::deserialize(deserializer)? {
        None => String::new(),
        Some(Text::Whole(text)) => text,
        Some(Text::Lines(lines)) => lines.join("\n"),
        Some(Text::Number(number)) => number.to_string(),
    })
}

/// Other tools use these keys for values of other shapes, which are ignored as unknown keys are.
pub(crate) fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    Ok(serde_json::from_value(value).unwrap_or_default())
}
