//! Text and JSON, as editors and other programs save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde::de::DeserializeOwned;

use crate::FileError;

const MOST_TEXT_BYTES: usize = 1 << 30;

/// Reads no more than it needs to see that there are over `most` bytes.
pub fn read_bytes(path: &Path, most: usize) -> Result<Vec<u8>, FileError> {
    let unreadable = |cause| FileError::reading(path, &cause);
    let file = File::open(path).map_err(unreadable)?;
    let stated = file.metadata().map_or(0, |it| it.len());
    let mut bytes = Vec::new();
    if stated <= most as u64 {
        (file.take(most as u64 + 1).read_to_end(&mut bytes)).map_err(unreadable)?;
    }
    if stated.max(bytes.len() as u64) > most as u64 {
        let problem = format!("is larger than the limit of {} MiB; split it", most >> 20);
        return Err(FileError::new(path, problem));
    }
    Ok(bytes)
}

/// The text of a UTF-8 or UTF-16 file, with `\n` line ends.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    decode(&read_bytes(path, MOST_TEXT_BYTES)?).map_err(|problem| FileError::new(path, problem))
}

/// As [`read_text`], from a file's bytes.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.starts_with(b"%PDF") {
        return Err("is a PDF, and text is needed here".into());
    }
    // Without a mark, UTF-16 shows in the zero half of its first ASCII characters.
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..128, 0, 1..128, 0, ..] => (UTF_16LE, 0),
        [0, 1..128, 0, 1..128, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    if encoding == UTF_8 && bytes.contains(&0) {
        return Err("is not text; save it as UTF-8".into());
    }
    let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])
    else {
        let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let name = encoding.name();
        return Err(format!(
            "line {line}: is not valid {name}; save the file as UTF-8"
        ));
    };
    if text.trim().is_empty() {
        return Err("is empty".into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `expected` says what the file should hold, as in "a paper".
pub fn read_json<T: DeserializeOwned>(path: &Path, expected: &str) -> Result<T, FileError> {
    parse_json(&read_text(path)?, path, expected)
}

/// Checks `format_version` first, so that a file from a later release is not called damaged.
pub fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    newest: u32,
    expected: &str,
) -> Result<T, FileError> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let text = read_text(path)?;
    let version = parse_json::<Versioned>(&text, path, expected)?.format_version;
    if version > newest {
        let problem = format!(
            "has format version {version}, and this paperdeck reads up to {newest}; upgrade it"
        );
        return Err(FileError::new(path, problem));
    }
    parse_json(&text, path, expected)
}

pub fn parse_json<T: DeserializeOwned>(
    text: &str,
    path: &Path,
    expected: &str,
) -> Result<T, FileError> {
    serde_json::from_str(text).map_err(|error| json_error(path, &error, 0, expected))
}

/// A record of a JSON Lines file, and the line that it starts on.
#[derive(Clone, Debug)]
pub struct Numbered<T> {
    pub line: usize,
    pub record: T,
}

pub fn read_json_lines<T: DeserializeOwned>(
    path: &Path,
    expected: &str,
) -> Result<Vec<Numbered<T>>, FileError> {
    parse_json_lines(&read_text(path)?, path, expected)
}

/// Blank lines are skipped.
fn parse_json_lines<T: DeserializeOwned>(
    text: &str,
    path: &Path,
    expected: &str,
) -> Result<Vec<Numbered<T>>, FileError> {
    let lines = text.lines().enumerate();
    lines
        // Files joined with `cat` keep each part's byte-order mark.
        .map(|(index, line)| (index, line.trim_start_matches('\u{feff}').trim()))
        .filter(|(_, line)| !line.is_empty())
        .map(|(index, line)| {
            // serde would also fill a record from an array, by position.
            if !line.starts_with('{') || line == "{" {
                let problem = format!("expected one JSON object a line: {expected}");
                return Err(FileError::at_line(path, index + 1, problem));
            }
            let record = serde_json::from_str(line)
                .map_err(|error| json_error(path, &error, index, expected))?;
            Ok(Numbered {
                line: index + 1,
                record,
            })
        })
        .collect()
}

fn json_error(
    path: &Path,
    error: &serde_json::Error,
    lines_before: usize,
    expected: &str,
) -> FileError {
    const LONGEST_CAUSE: usize = 160;
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |it| it.0);
    let cause: String = cause.chars().take(LONGEST_CAUSE).collect();
    let problem = match error.classify() {
        serde_json::error::Category::Eof => "the JSON ends too early; is the file cut off?".into(),
        serde_json::error::Category::Data => format!("{cause}; expected {expected}"),
        _ => format!(
            "not valid JSON ({cause}, column {}); expected {expected}",
            error.column()
        ),
    };
    FileError::at_line(path, lines_before + error.line(), problem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_line_ends_do_not_change_the_text() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [
            "é\nb".as_bytes(),
            "\u{feff}é\r\nb".as_bytes(),
            "é\rb".as_bytes(),
            &utf16,
        ] {
            assert_eq!(decode(bytes).unwrap(), "é\nb");
        }
    }

    #[test]
    fn utf_16_needs_no_mark() {
        assert_eq!(decode(b"{\0}\0").unwrap(), "{}");
        assert_eq!(decode(b"\0{\0}").unwrap(), "{}");
    }

    #[test]
    fn what_is_not_text_is_named() {
        assert!(
            decode(b"a\ncaf\xe9")
                .unwrap_err()
                .starts_with("line 2: is not valid UTF-8")
        );
        assert!(decode(b"%PDF-1.5").unwrap_err().contains("PDF"));
        assert!(decode(b"\x89PNG\0").unwrap_err().contains("not text"));
        assert_eq!(decode(b" \n").unwrap_err(), "is empty");
    }

    #[test]
    fn a_bad_record_is_reported_by_its_line() {
        let text = "{\"a\": 1}\n\n{\"a\": \"x\"}\n";
        type Record = std::collections::BTreeMap<String, u8>;
        let error = parse_json_lines::<Record>(text, Path::new("f"), "numbers").unwrap_err();
        assert!(
            error.to_string().starts_with("f: line 3: invalid type"),
            "{error}"
        );
    }
}
