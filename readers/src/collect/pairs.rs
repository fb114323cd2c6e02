//! Which of a folder's files are papers, and which are their talks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use paperdeck_data::Kind;
use paperdeck_files::FileError;

use crate::format::{EXTENSIONS, has_document_extension, stem};

const TALK_NAMES: [&str; 5] = ["slides", "talks", "talk", "presentations", "presentation"];
const PAPER_NAMES: [&str; 2] = ["papers", "paper"];

/// Each side's files, the most exact format first.
#[derive(Debug, Default)]
pub struct Pair {
    pub papers: Vec<PathBuf>,
    pub talks: Vec<PathBuf>,
}

/// In order of their names.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries =
        std::fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<_> = entries.map_err(|cause| FileError::reading(folder, &cause))?;
    paths.sort();
    Ok(paths)
}

/// By id. Three layouts are known: `papers/ID` with `slides/ID`, `ID/paper` with `ID/slides`, and
/// `ID` with `ID.slides` beside it.
pub fn find(folder: &Path) -> Result<BTreeMap<String, Pair>, FileError> {
    let entries = files_in(folder)?;
    let has_sides = entries
        .iter()
        .any(|it| it.is_dir() && side(&name(it)).is_some());
    let mut pairs = BTreeMap::<_, Pair>::new();
    for entry in entries {
        let files = if entry.is_dir() {
            files_in(&entry)?
        } else {
            vec![entry.clone()]
        };
        for file in files
            .into_iter()
            .filter(|it| has_document_extension(it) && !it.is_dir())
        {
            let (outer, own) = (name(&entry), name(&file));
            let found = match (entry.is_dir(), side(&outer)) {
                (true, Some(kind)) => Some((without_side(stem(&own)).0, kind)),
                _ if has_sides => None,
                (true, None) => side(stem(&own))
                    .or(without_side(stem(&own)).1)
                    .map(|kind| (&*outer, kind)),
                (false, _) => {
                    let (id, kind) = without_side(stem(&own));
                    let is_pptx = own.to_lowercase().ends_with(".pptx");
                    Some((
                        id,
                        kind.unwrap_or(if is_pptx { Kind::Talk } else { Kind::Paper }),
                    ))
                }
            };
            if let Some((id, kind)) = found {
                let pair = pairs.entry(id.to_owned()).or_default();
                (if kind == Kind::Paper {
                    &mut pair.papers
                } else {
                    &mut pair.talks
                })
                .push(file);
            }
        }
    }
    for files in pairs
        .values_mut()
        .flat_map(|it| [&mut it.papers, &mut it.talks])
    {
        files.sort_by_key(|file| {
            EXTENSIONS
                .iter()
                .position(|it| name(file).to_lowercase().ends_with(it))
        });
    }
    Ok(pairs)
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn side(name: &str) -> Option<Kind> {
    let is_among = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    (is_among(&PAPER_NAMES).then_some(Kind::Paper)).or(is_among(&TALK_NAMES).then_some(Kind::Talk))
}

/// `P19-1419.Presentation` is the talk of `P19-1419`.
fn without_side(stem: &str) -> (&str, Option<Kind>) {
    match stem.rsplit_once(['.', '_', '-', ' ']) {
        Some((id, last)) if side(last).is_some() => (id, side(last)),
        _ => (stem, None),
    }
}
