//! What each format's parser gives.

use paperdeck_data::{Document, Kind};

#[derive(Debug)]
pub struct Parsed {
    pub document: Document,
    /// Where the format tells.
    pub kind: Option<Kind>,
    pub warnings: Vec<String>,
}

impl Parsed {
    pub(crate) fn of(document: Document, kind: Option<Kind>) -> Self {
        Self {
            document,
            kind,
            warnings: Vec::new(),
        }
    }
}
