//! The weights of a model folder, checked against its config.

mod file;
mod mapping;
mod pickle;
mod pytorch;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use paperdeck_files::{FileError, read_json};
use paperdeck_model::Weights;
use rayon::prelude::*;
use serde::Deserialize;

use self::mapping::{damaged, map, read_safetensors, release};
use crate::keys::{EMBEDDING, HEAD, Layout, TIED_COPIES};
pub use file::{Pending, read_tensors, write_tensors};
use stored::Stored;

const SAFETENSORS: &str = "model.safetensors";

/// The files that may hold or list a model's weights, in order of preference.
pub const WEIGHT_FILES: [&str; 4] = [
    SAFETENSORS,
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
];

/// The names of the files that hold the tensors: `entry` itself, or the shards that it lists.
pub fn shards(folder: &Path, entry: &str) -> Result<BTreeSet<String>, FileError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    if !entry.ends_with(".json") {
        return Ok([entry.to_owned()].into());
    }
    let path = folder.join(entry);
    let index: Index = read_json(&path, "an index of shards")?;
    let names: BTreeSet<_> = index.weight_map.into_values().collect();
    match (names.iter()).find(|&name| Path::new(name).file_name() != Some(name.as_ref())) {
        Some(name) => Err(FileError::new(
            &path,
            format!("names {name}, outside its folder"),
        )),
        None => Ok(names),
    }
}

pub fn load(folder: &Path, layout: &dyn Layout) -> Result<Weights, FileError> {
    let entry = WEIGHT_FILES.iter().find(|name| folder.join(name).exists());
    let entry = entry.ok_or_else(|| {
        FileError::new(
            folder,
            "has no weights: add model.safetensors or pytorch_model.bin",
        )
    })?;
    let files = (shards(folder, entry)?.iter())
        .map(|name| map(folder.join(name)))
        .collect::<Result<Vec<_>, _>>()?;
    let mut stored = BTreeMap::new();
    for (path, bytes) in &files {
        let tensors = match entry.contains("safetensors") {
            true => read_safetensors(bytes),
            false => pytorch::read(bytes),
        };
        stored.extend(tensors.map_err(|cause| damaged(path, &cause))?);
    }
    let release = |tensor: &Stored<'_>| {
        files
            .iter()
            .for_each(|(_, file)| release(file, tensor.bytes))
    };
    assemble(&stored, layout, release)
        .map_err(|problem| FileError::new(&folder.join(entry), problem))
}

/// Matches the stored tensors to the network's, refusing any that is missing, surplus or misshapen.
fn assemble(
    stored: &BTreeMap<String, Stored<'_>>,
    layout: &dyn Layout,
    release: impl Fn(&Stored<'_>) + Sync,
) -> Result<Weights, String> {
    let mut unused = BTreeMap::new();
    for (key, tensor) in stored {
        if let Some((other, _)) =
            (layout.plain(key)).and_then(|it| unused.insert(it, (key, tensor)))
        {
            return Err(format!("holds both {other} and {key}"));
        }
    }
    let shapes = layout.needed();
    let copies = TIED_COPIES.iter().filter(|&&key| !shapes.contains_key(key));
    let mut copies: Vec<_> = copies.filter_map(|&key| unused.remove(key)).collect();
    // `transformers` ties a head that is not stored, whatever the config says.
    let embedding = unused.get(EMBEDDING).copied();
    let (mut found, mut missing, mut weights) = (Vec::new(), Vec::new(), Weights::new());
    for (path, shape) in shapes {
        let key = layout.key(&path);
        let tensor = layout.plain(&key).and_then(|key| unused.remove(&key));
        let tensor = tensor.or(embedding.filter(|_| path == HEAD));
        match tensor.or_else(|| copies.pop_if(|_| path == EMBEDDING)) {
            Some((key, tensor)) if tensor.shape != shape => {
                let actual = &tensor.shape;
                return Err(format!(
                    "{key} has shape {actual:?}, but config.json needs {shape:?}"
                ));
            }
            Some((key, tensor)) => found.push((path, key, tensor)),
            None => match layout.stand_in(&path, &shape) {
                Some(tensor) => drop(weights.insert(path, tensor)),
                None => missing.push(key),
            },
        }
    }
    if !missing.is_empty() {
        return Err(format!(
            "lacks {}, which config.json needs",
            listed(&missing)
        ));
    }
    let surplus: Vec<_> = unused.into_values().map(|(key, _)| key.clone()).collect();
    if !surplus.is_empty() {
        return Err(format!(
            "holds {}, for which config.json has no place",
            listed(&surplus)
        ));
    }
    let read = |key: &str, tensor: &Stored<'_>| {
        let values = tensor.read().map_err(|cause| format!("{key} {cause}"));
        release(tensor);
        values
    };
    let loaded: Result<Vec<_>, String> = (found.into_par_iter())
        .map(|(path, key, tensor)| Ok((path, read(key, tensor)?)))
        .collect();
    weights.extend(loaded?);
    for (key, copy) in copies {
        if copy.shape != weights[EMBEDDING].shape || read(key, copy)? != weights[EMBEDDING] {
            return Err(format!(
                "{key} differs from the embedding, to which it must be tied"
            ));
        }
    }
    Ok(weights)
}

fn listed(keys: &[String]) -> String {
    const SHOWN: usize = 4;
    match keys.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => keys.join(", "),
    }
}

pub fn save(folder: &Path, layout: &dyn Layout, weights: &Weights) -> Result<(), FileError> {
    let tensors = (weights.iter()).map(|(path, tensor)| (layout.key(path), tensor.into()));
    write_tensors(&folder.join(SAFETENSORS), tensors)
}
