//! From a folder of pairs to a dataset.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use paperdeck_data::{Dataset, Document, Entry, Kind, Origin, Split};
use paperdeck_files::{FileError, progress};
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::pairs::{self, Pair};
use crate::Source;
use crate::reader::Reader;

/// APPreD's.
const PROPORTIONS: [(Split, usize); 3] = [
    (Split::Train, 401),
    (Split::Validation, 20),
    (Split::Test, 45),
];

/// A pair that cannot be read is left out, with a warning, and listed in the dataset's origin.
pub fn build(folder: &Path, name: &str, seed: u64, reader: &Reader) -> Result<Dataset, FileError> {
    if folder.is_file() {
        return Err(FileError::new(folder, "is a file; give a folder of pairs"));
    }
    let pairs = pairs::find(folder)?;
    let bar = progress::counter("pairs", pairs.len());
    let read: Vec<_> = (pairs
        .par_iter()
        .map(|(id, pair)| (id, entry(id, pair, reader))))
    .inspect(|_| bar.inc(1))
    .collect();
    let (mut entries, mut skipped) = (Vec::new(), BTreeMap::new());
    for (id, entry) in read {
        match entry {
            Ok(entry) => entries.push(entry),
            Err(error) => {
                log::warn!("skipped {error}");
                let file = error.path.strip_prefix(folder).unwrap_or(&error.path);
                skipped.insert(id.clone(), format!("{}: {}", file.display(), error.problem));
            }
        }
    }
    if entries.is_empty() {
        let problem = "holds no readable pair; give a folder with papers/ID.pdf and slides/ID.pdf, as `data crawl` makes";
        return Err(FileError::new(folder, problem));
    }
    let mut dataset =
        Dataset::new(name, split(entries, seed)).map_err(|it| FileError::new(folder, it))?;
    dataset.origin = Some(Origin {
        seed,
        proportions: PROPORTIONS.into(),
        skipped,
    });
    Ok(dataset)
}

fn entry(id: &str, pair: &Pair, reader: &Reader) -> Result<Entry, FileError> {
    match (&pair.papers[..], &pair.talks[..]) {
        ([lone, ..], []) => Err(FileError::new(lone, "has no talk of the same name")),
        ([], [lone, ..]) => Err(FileError::new(lone, "has no paper of the same name")),
        (papers, talks) => Ok(Entry {
            id: id.to_owned(),
            paper: first_readable(papers, Kind::Paper, reader)?,
            talk: first_readable(talks, Kind::Talk, reader)?,
        }),
    }
}

fn first_readable(files: &[PathBuf], kind: Kind, reader: &Reader) -> Result<Document, FileError> {
    let bytes = Source::file(&files[0]).bytes();
    match bytes.and_then(|bytes| reader.read_text(bytes, &files[0], kind)) {
        Err(error) if files.len() > 1 => {
            log::warn!("{error}; trying {}", files[1].display());
            first_readable(&files[1..], kind, reader)
        }
        result => result.map(|it| it.document),
    }
}

/// `entries` are in order of their ids, so the split depends on the ids and the seed alone.
fn split(entries: Vec<Entry>, seed: u64) -> BTreeMap<Split, Vec<Entry>> {
    // The generator's own numbers, since `rand` may change how it shuffles.
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut drawn: Vec<_> = entries
        .into_iter()
        .map(|entry| (random.next_u64(), entry))
        .collect();
    drawn.sort_by_key(|it| it.0);
    let sizes = sizes(drawn.len());
    let mut drawn = drawn.into_iter().map(|it| it.1);
    let splits = PROPORTIONS.iter().zip(sizes).map(|(&(split, _), size)| {
        let mut entries: Vec<_> = drawn.by_ref().take(size).collect();
        entries.sort_by(|a, b| a.id.cmp(&b.id));
        (split, entries)
    });
    splits.collect()
}

/// From three pairs on, no split is empty.
fn sizes(count: usize) -> [usize; 3] {
    let total: usize = PROPORTIONS.iter().map(|it| it.1).sum();
    let share = |index: usize, from: usize| {
        ((2 * count * PROPORTIONS[index].1 + total) / (2 * total)).max(usize::from(count >= from))
    };
    let (validation, test) = (share(1, 3), share(2, 2));
    [count - validation - test, validation, test]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_split_has_appreds_proportions() {
        assert_eq!(
            [1, 2, 3, 100, 466].map(sizes),
            [[1, 0, 0], [1, 0, 1], [1, 1, 1], [86, 4, 10], [401, 20, 45]]
        );
    }
}
