//! A document in the thesis's JSON or in SciDuet's.

use std::path::Path;

use paperdeck_files::{FileError, parse_json};
use serde_json::{Map, Value};

use crate::{Document, Kind, sciduet};

const EXPECTED: &str = r#"a document: {"title", "abstract", "sections": [{"heading", "text"}]}"#;

/// The document, and its kind where the format tells.
pub fn parse_document(text: &str, path: &Path) -> Result<(Document, Option<Kind>), FileError> {
    let keys: Map<String, Value> = parse_json(text, path, EXPECTED)?;
    let has = |key| keys.get(key).is_some_and(|value| !value.is_null());
    if has("sections") {
        Ok((parse_json(text, path, EXPECTED)?, None))
    } else if has("headers") {
        Ok((sciduet::parse_paper(text, path)?, Some(Kind::Paper)))
    } else if has("slides") {
        let talk: sciduet::Talk = parse_json(text, path, "a SciDuet talk")?;
        Ok((talk.into(), Some(Kind::Talk)))
    } else if keys.values().any(|value| value.get("slides").is_some()) {
        Err(FileError::new(
            path,
            "holds many talks; read its folder with `data import sciduet`",
        ))
    } else {
        Err(FileError::new(
            path,
            format!("has no `sections`; expected {EXPECTED}"),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Label, Rules, Topic};

    fn parse(text: &str) -> Result<Document, String> {
        let parsed = parse_document(text, Path::new("p.json"));
        parsed.map(|it| it.0).map_err(|error| error.to_string())
    }

    #[test]
    fn a_given_topic_wins_and_null_prunes() {
        let mut document = parse(
            r#"{"title": null, "extra": 1, "authors": [{"id": 7}], "figures": 2, "sections": [
                {"heading": "Results", "text": "A."},
                {"heading": "Results", "text": ["B.", "C."], "topic": "Method"},
                {"heading": "Results", "text": "D.", "topic": null}]}"#,
        )
        .unwrap();
        document.classify(Rules::Default, Kind::Paper);
        let labels: Vec<_> = document.sections.iter().map(|it| it.topic).collect();
        let expected = [
            Label::Topic(Topic::Result),
            Label::Topic(Topic::Method),
            Label::Pruned,
        ];
        assert_eq!(labels, expected);
        assert_eq!(
            parse(&serde_json::to_string(&document).unwrap()).unwrap(),
            document
        );
    }

    #[test]
    fn what_is_not_a_document_is_explained() {
        for (text, cause) in [
            (
                r#"{"sections": [{"heading": "A", "body": "B"}]}"#,
                "missing field `text`",
            ),
            (
                r#"{"sections": [{"text": "", "topic": "aim"}]}"#,
                "unknown topic `aim`",
            ),
            (r#"{"sections": [{"text": "cut"#, "ends too early"),
            (r#"{"name": "x"}"#, "has no `sections`"),
            ("[1]", "expected a document"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(
                error.starts_with("p.json: ") && error.contains(cause),
                "{error}"
            );
        }
    }
}
