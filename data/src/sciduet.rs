//! SciDuet-ACL (Sun et al., NAACL 2021), as published.

use std::collections::BTreeMap;
use std::path::Path;

use paperdeck_files::http::{Client, HttpError};
use paperdeck_files::{FileError, parse_json, progress, read_json, read_text};
use rayon::prelude::*;
use serde::Deserialize;

use crate::document::text;
use crate::{Dataset, Document, Entry, Figure, FigureKind, Section, Split};

pub const URL: &str = "https://raw.githubusercontent.com/IBM/document2slides/main/SciDuet-ACL";
const TALKS: &str = "slides_w_images.json";
const SPLITS: [(Split, &str); 3] = [
    (Split::Train, "train-test-split/train.txt"),
    (Split::Validation, "train-test-split/val.txt"),
    (Split::Test, "train-test-split/test.txt"),
];

#[derive(Deserialize)]
struct Paper {
    #[serde(default, deserialize_with = "text")]
    title: String,
    #[serde(default, deserialize_with = "text", rename = "abstract")]
    summary: String,
    text: Vec<Sentence>,
    headers: Vec<Header>,
    #[serde(default)]
    figures: Option<Vec<Captioned>>,
}

#[derive(Deserialize)]
struct Captioned {
    /// Such as "Table 2: Scores".
    #[serde(default, deserialize_with = "text")]
    caption: String,
}

impl Captioned {
    fn figure(&self) -> Option<Figure> {
        let mut words = self.caption.splitn(3, ' ');
        let is_table = words.next()?.to_lowercase().starts_with("tab");
        Some(Figure {
            kind: if is_table {
                FigureKind::Table
            } else {
                FigureKind::Figure
            },
            number: words.next()?.trim_end_matches([':', '.']).to_owned(),
            caption: words.next()?.to_owned(),
            page: None,
            region: None,
        })
    }
}

#[derive(Deserialize)]
struct Sentence {
    string: String,
}

#[derive(Deserialize)]
struct Header {
    #[serde(default, deserialize_with = "text")]
    section: String,
    #[serde(default, deserialize_with = "text")]
    n: String,
    start: usize,
    /// Inclusive.
    end: usize,
}

pub(crate) fn parse_paper(json: &str, path: &Path) -> Result<Document, FileError> {
    let paper: Paper = parse_json(json, path, "a SciDuet paper")?;
    let joined = |start: usize, end: usize| {
        let sentences = paper.text.get(start..end)?.iter();
        Some(
            sentences
                .map(|it| it.string.as_str())
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    let (mut sections, mut covered) = (Vec::new(), 0);
    let unheaded = |start, end| {
        let text = joined(start, end).filter(|text| !text.is_empty())?;
        Some(Section {
            text,
            ..Section::default()
        })
    };
    for header in &paper.headers {
        let end = header.end.saturating_add(1);
        let text = joined(header.start, end).ok_or_else(|| {
            let (heading, count) = (&header.section, paper.text.len());
            FileError::new(
                path,
                format!("section `{heading}` lies outside the {count} sentences"),
            )
        })?;
        sections.extend(unheaded(covered, header.start));
        covered = covered.max(end);
        sections.push(Section {
            text: without_heading(&text, &header.section).to_owned(),
            heading: header.section.clone(),
            number: header.n.clone(),
            ..Section::default()
        });
    }
    sections.extend(unheaded(covered, paper.text.len()));
    Ok(Document {
        title: paper.title,
        summary: paper.summary,
        sections,
        figures: (paper.figures.iter().flatten())
            .filter_map(Captioned::figure)
            .collect(),
        ..Document::default()
    })
}

/// A section's first sentence usually starts with a copy of its heading.
fn without_heading<'a>(text: &'a str, heading: &str) -> &'a str {
    match text.strip_prefix(heading) {
        Some(rest) if rest.is_empty() || rest.starts_with(' ') => rest.trim_start(),
        _ => text,
    }
}

#[derive(Clone, Deserialize)]
pub(crate) struct Talk {
    slides: BTreeMap<u32, Slide>,
}

#[derive(Clone, Deserialize)]
struct Slide {
    #[serde(default, deserialize_with = "text")]
    title: String,
    #[serde(default, deserialize_with = "text")]
    text: String,
}

impl From<Talk> for Document {
    fn from(talk: Talk) -> Self {
        let sections = talk.slides.into_values().map(|slide| Section {
            heading: slide.title,
            text: slide.text,
            ..Section::default()
        });
        Self {
            sections: sections.collect(),
            ..Self::default()
        }
    }
}

/// Reads the folder `SciDuet-ACL`, or the repository that holds it.
pub fn read(folder: &Path) -> Result<Dataset, FileError> {
    let candidates = [folder.to_owned(), folder.join("SciDuet-ACL")];
    let folder = candidates
        .iter()
        .find(|it| it.join(TALKS).exists())
        .ok_or_else(|| {
            FileError::new(
                folder,
                format!("is not SciDuet-ACL: there is no {TALKS} in it"),
            )
        })?;
    let talks_path = folder.join(TALKS);
    let talks: BTreeMap<String, Talk> = read_json(&talks_path, "SciDuet's talks, by id")?;
    let mut splits = BTreeMap::new();
    for (split, list) in SPLITS {
        let entries = ids(&folder.join(list))?.into_par_iter().map(|id| {
            let path = folder.join(paper_file(&id));
            let paper = parse_paper(&read_text(&path)?, &path)?;
            let talk = (talks.get(&id).cloned()).ok_or_else(|| {
                FileError::new(&talks_path, format!("has no talk for paper {id}"))
            })?;
            let talk = Document {
                title: paper.title.clone(),
                ..talk.into()
            };
            Ok(Entry { id, paper, talk })
        });
        splits.insert(split, entries.collect::<Result<_, FileError>>()?);
    }
    Dataset::new("sciduet", splits).map_err(|problem| FileError::new(folder, problem))
}

/// Copies the published folder at `url` into `folder`.
pub fn download(url: &str, folder: &Path) -> Result<(), HttpError> {
    let client = Client::new(None);
    let fetch = |file: &str| {
        let url = format!("{}/{file}", url.trim_end_matches('/'));
        client.download(&url, &folder.join(file), None)
    };
    let mut files = vec![TALKS.to_owned()];
    for (_, list) in SPLITS {
        fetch(list)?;
        files.extend(ids(&folder.join(list))?.iter().map(|id| paper_file(id)));
    }
    let bar = progress::counter("SciDuet", files.len());
    (files.par_iter()).try_for_each(|file| fetch(file).map(|()| bar.inc(1)))
}

fn paper_file(id: &str) -> String {
    format!("paper_jsons/{id}.json")
}

/// Ids become file names, so nothing but letters, digits, `-` and `_` is let through.
fn ids(list: &Path) -> Result<Vec<String>, FileError> {
    (read_text(list)?.split_whitespace())
        .map(|id| {
            match id
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
            {
                true => Ok(id.to_owned()),
                false => Err(FileError::new(list, format!("`{id}` is not a paper's id"))),
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paper(headers: &str) -> Result<Document, FileError> {
        let text = [
            "Loose text.",
            "Data We use Lee et al.",
            "(2010) here.",
            "Databases grow.",
        ];
        let text = text.map(|string| serde_json::json!({ "string": string }));
        let json = format!(
            r#"{{"text": {}, "headers": {headers}}}"#,
            serde_json::json!(text)
        );
        parse_paper(&json, Path::new("1.json"))
    }

    #[test]
    fn sections_keep_all_text_but_their_heading() {
        let headers = r#"[{"section": "Data", "n": "2", "start": 1, "end": 2},
                          {"section": "Data", "n": null, "start": 3, "end": 3}]"#;
        let sections = paper(headers).unwrap().sections;
        let texts: Vec<_> = sections.iter().map(|it| it.text.as_str()).collect();
        assert_eq!(
            texts,
            [
                "Loose text.",
                "We use Lee et al. (2010) here.",
                "Databases grow."
            ]
        );
        assert_eq!((&*sections[0].heading, &*sections[1].number), ("", "2"));
    }

    #[test]
    fn a_range_past_the_text_is_refused() {
        let error = paper(r#"[{"section": "Data", "start": 1, "end": 4}]"#).unwrap_err();
        assert!(error.to_string().contains("outside the 4 sentences"));
    }

    #[test]
    fn slides_come_in_the_order_of_their_numbers() {
        let json = r#"{"slides": {"10": {"title": "b"}, "2": {"title": "a", "text": ["x", "y"]}}}"#;
        let talk: Document = serde_json::from_str::<Talk>(json).unwrap().into();
        assert_eq!(
            (&*talk.sections[0].text, &*talk.sections[1].heading),
            ("x\ny", "b")
        );
    }
}
