//! The user's outline.

use std::path::Path;

use paperdeck_data::printable;
use paperdeck_files::{FileError, read_text};

/// More than any talk has, so the file is something else.
const MOST_TITLES: usize = 200;
const LONGEST_TITLE: usize = 200;

/// A title a line, with or without Markdown's marks for headings and lists.
pub fn read(path: &Path) -> Result<Vec<String>, FileError> {
    let mut titles = Vec::new();
    for (line, text) in (1..).zip(
        read_text(path)?
            .replace("\r\n", "\n")
            .split(['\n', '\r'])
            .map(printable),
    ) {
        let title = match text.split_once(' ') {
            Some((mark, rest)) if is_mark(mark) => rest,
            _ => &text,
        };
        if title.chars().count() > LONGEST_TITLE {
            let problem =
                format!("has more than {LONGEST_TITLE} characters; write one slide's title a line");
            return Err(FileError::at_line(path, line, problem));
        }
        titles.extend(
            title
                .contains(char::is_alphanumeric)
                .then(|| title.to_owned()),
        );
    }
    match titles.len() {
        1..=MOST_TITLES => Ok(titles),
        count => Err(FileError::new(
            path,
            format!("has {count} titles; write from 1 to {MOST_TITLES}, one a line"),
        )),
    }
}

fn is_mark(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']);
    word.chars().all(|it| "#-*+•".contains(it)) || number.is_some_and(|it| it.parse::<u8>().is_ok())
}
