//! Where a document is: a file, an address, or an id at arXiv or the ACL Anthology.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use paperdeck_files::{FileError, read_bytes};
use regex::Regex;

use crate::format;
use crate::limits::MOST_BYTES;
use crate::web::{self, Polite};

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    name: PathBuf,
    url: Option<String>,
}

impl Source {
    pub fn file(path: &Path) -> Self {
        Self {
            name: path.to_owned(),
            url: None,
        }
    }

    /// A file of that name wins over an id.
    pub fn locate(input: &Path) -> Self {
        let text = input.to_str().filter(|_| !input.exists());
        Self {
            name: input.to_owned(),
            url: text.and_then(|it| address(it, &web::arxiv(), &web::anthology())),
        }
    }

    pub fn name(&self) -> &Path {
        &self.name
    }

    /// A name for what is made from it, with no extension.
    pub fn stem(&self) -> String {
        let Some(url) = &self.url else {
            let name = self.name.file_name().unwrap_or_default().to_string_lossy();
            let stem = format::stem(&name);
            let other = self.name.file_stem().filter(|_| stem.len() == name.len());
            return other
                .map_or(stem.into(), |it| it.to_string_lossy())
                .into_owned();
        };
        let path = url
            .split(['?', '#'])
            .next()
            .unwrap_or(url)
            .trim_end_matches('/');
        web::safe_name(format::stem(path.rsplit('/').next().unwrap_or(path)))
    }

    pub fn bytes(&self) -> Result<Vec<u8>, FileError> {
        match &self.url {
            None => read_bytes(&self.name, MOST_BYTES),
            Some(url) => Polite::new(Duration::ZERO).get(url).map_err(|cause| {
                FileError::new(&self.name, format!("{cause}; check the address and the network, or download the file and give its path"))
            }),
        }
    }
}

/// A paper's page at either site stands for its PDF.
fn address(input: &str, arxiv: &str, anthology: &str) -> Option<String> {
    static IDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"^(?i:arxiv:|(?:https?://)?(?:www\.)?arxiv\.org/abs/)?((?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?)/?$",
            r"^(?i:acl:|(?:https?://)?aclanthology\.org/)?([A-Z]\d\d-\d{4}|\d{4}\.[a-z0-9]+-[a-z0-9]+\.\d+)/?$",
        ]
        .map(|pattern| Regex::new(pattern).unwrap())
    });
    match IDS.each_ref().map(|it| it.captures(input)) {
        [Some(id), _] => Some(format!("{arxiv}/pdf/{}", &id[1])),
        [_, Some(id)] => Some(format!("{anthology}/{}.pdf", &id[1])),
        _ => web::is_address(input).then(|| input.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_pages_become_addresses_of_pdfs() {
        for (input, expected) in [
            ("2206.10883v3", Some("X/pdf/2206.10883v3")),
            ("arXiv:cs/0112017", Some("X/pdf/cs/0112017")),
            ("https://arxiv.org/abs/1912.10667", Some("X/pdf/1912.10667")),
            ("P19-1419", Some("A/P19-1419.pdf")),
            (
                "https://aclanthology.org/2020.acl-main.207/",
                Some("A/2020.acl-main.207.pdf"),
            ),
            ("http://example.org/a.pdf", Some("http://example.org/a.pdf")),
            ("P19-1419.pdf", None),
            ("2206.10883.pdf", None),
            ("file:///a.pdf", None),
        ] {
            assert_eq!(address(input, "X", "A").as_deref(), expected, "{input}");
        }
    }
}
