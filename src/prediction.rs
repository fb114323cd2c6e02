//! A system's decks for a dataset's papers. Work that was stopped goes on from a journal.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use paperdeck_data::{Document, Entry, Prediction, RankedBullets, Rules, Summary};
use paperdeck_decks::{Length, compose};
use paperdeck_files::{FileError, Journal, StagedFile, resolved, write_json_lines};
use paperdeck_systems::{DeckPart, Slot, System};
use serde::{Deserialize, Serialize};

/// A line of the journal that is kept beside the output until that is whole.
#[derive(Serialize, Deserialize)]
struct Finished {
    /// Of the model, options and papers: the work of a different call is not reused.
    fingerprint: u64,
    paper: usize,
    #[serde(alias = "topic")]
    place: DeckPart,
    bullets: Vec<String>,
}

type Parts = BTreeMap<Slot, Vec<String>>;

pub fn predict(system: &System, entries: &[Entry]) -> Result<Vec<Prediction>> {
    let mut parts = Parts::new();
    system.write(
        entries,
        shown_bullets,
        |_| false,
        |slot, bullets| {
            parts.insert(slot, bullets);
            Ok(())
        },
    )?;
    Ok(joined(system, entries, parts))
}

pub fn predict_into(system: &System, entries: &[Entry], output: &Path) -> Result<()> {
    // An output that cannot be written is found out now, not after the work.
    drop(StagedFile::new(output)?);
    let (fingerprint, journal_path) = (
        fingerprint(system, entries)?,
        output.with_added_extension("partial"),
    );
    let mut earlier = read_journal(&journal_path, fingerprint)?;
    earlier.retain(|part| part.paper < entries.len());
    let done: Parts = earlier
        .iter()
        .map(|it| ((it.paper, it.place), it.bullets.clone()))
        .collect();
    if !done.is_empty() {
        log::info!(
            "resuming after {} finished parts in {}",
            done.len(),
            journal_path.display()
        );
    }
    let (mut parts, mut journal) = (done.clone(), None);
    system.write(
        entries,
        shown_bullets,
        |slot| done.contains_key(&slot),
        |(paper, place), bullets| {
            let journal = match &mut journal {
                Some(journal) => journal,
                None => {
                    // Written anew, without any line that was cut off or is stale.
                    write_json_lines(&journal_path, &earlier)?;
                    journal.insert(Journal::append_to(&journal_path)?)
                }
            };
            let part = Finished {
                fingerprint,
                paper,
                place,
                bullets,
            };
            journal.push(&part)?;
            parts.insert((paper, place), part.bullets);
            Ok(())
        },
    )?;
    write_json_lines(output, joined(system, entries, parts))?;
    if journal_path.exists() {
        fs::remove_file(&journal_path).map_err(|it| FileError::writing(&journal_path, it))?;
    }
    log::info!("{}: {} decks", output.display(), entries.len());
    Ok(())
}

/// Those of `ranked` that `slides` shows.
fn shown_bullets(paper: &Document, ranked: &RankedBullets, rules: Rules) -> Summary {
    let deck = compose(paper, ranked, rules, Length::default(), None).deck;
    let mut summary = Summary::default();
    for slide in deck.slides {
        if let Some(topic) = slide.topic {
            let bullets = slide.bullets.into_iter().map(|bullet| bullet.text);
            summary.bullets.entry(topic).or_default().extend(bullets);
        }
    }
    summary
}

fn joined(system: &System, entries: &[Entry], parts: Parts) -> Vec<Prediction> {
    let mut parts = parts.into_iter().peekable();
    let predictions = entries.iter().enumerate().map(|(paper, entry)| {
        let own = std::iter::from_fn(|| parts.next_if(|it| it.0.0 == paper));
        system.prediction(entry, own.map(|((_, place), bullets)| (place, bullets)))
    });
    predictions.collect()
}

fn fingerprint(system: &System, entries: &[Entry]) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    format!("{system:?}{entries:?}").hash(&mut hasher);
    for folder in system.folders() {
        let stamps = fs::read_dir(folder).and_then(|files| {
            let stamp = |path: PathBuf| Ok((fs::metadata(&path)?.modified()?, path));
            files
                .map(|file| stamp(file?.path()))
                .collect::<std::io::Result<Vec<_>>>()
        });
        let mut stamps = stamps.map_err(|cause| FileError::reading(folder, &cause))?;
        // Predictions may be kept in the model's own folder.
        stamps.retain(|(_, path)| {
            path.extension()
                .is_none_or(|it| it != "jsonl" && it != "partial")
        });
        stamps.sort();
        stamps.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

fn read_journal(path: &Path, fingerprint: u64) -> Result<Vec<Finished>> {
    const START: &[u8] = br#"{"fingerprint":"#;
    let bytes = fs::read(resolved(path)).unwrap_or_default();
    ensure!(
        bytes.starts_with(START) || START.starts_with(&bytes),
        "{}: exists, and is not paperdeck's journal; move it, or choose another output",
        path.display()
    );
    let lines = bytes.split(|&byte| byte == b'\n');
    let parts = lines.filter_map(|line| serde_json::from_slice::<Finished>(line).ok());
    let (ours, others): (Vec<_>, Vec<_>) = parts.partition(|part| part.fingerprint == fingerprint);
    if !others.is_empty() {
        log::warn!(
            "{}: is from another model, split or setting; starting afresh",
            path.display()
        );
    }
    Ok(ours)
}
