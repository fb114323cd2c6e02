//! What all jobs in a folder share, so that no report mixes two studies.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, ensure};
use paperdeck_data::Split;
use paperdeck_files::{FileError, is_staged, read_versioned, write_json};
use serde::{Deserialize, Serialize};

use super::{Scale, Study};

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "study.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    scale: Scale,
    set: Vec<String>,
    data_checksum: u32,
    papers: BTreeMap<Split, usize>,
}

impl Study {
    /// Refuses a folder that holds anything but this study.
    pub fn check_folder(&self) -> Result<()> {
        let Some(then) = self.manifest()? else {
            return Ok(());
        };
        ensure!(
            then.scale == self.scale && then.set == self.changes,
            "{}: was run with {}. Use that, or choose another folder with -o",
            self.folder.display(),
            flags(then.scale, &then.set)
        );
        Ok(())
    }

    /// For a report: takes the scale and changes that the folder was run with.
    pub fn adopt_folder(&mut self) -> Result<()> {
        let nothing = || {
            FileError::new(
                &self.folder,
                "has no job to report on; check -o and --scale",
            )
        };
        let then = self.manifest()?.ok_or_else(nothing)?;
        (self.scale, self.changes) = (then.scale, then.set);
        Ok(())
    }

    pub fn claim_folder(&self) -> Result<()> {
        fs::create_dir_all(&self.folder).map_err(|it| FileError::writing(&self.folder, it))?;
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            scale: self.scale,
            set: self.changes.clone(),
            data_checksum: self.checksum,
            papers: self.dataset().sizes(),
        };
        let path = self.folder.join(FILE);
        Ok(if path.exists() {
            Ok(())
        } else {
            write_json(&path, &manifest)
        }?)
    }

    pub fn flags(&self) -> String {
        flags(self.scale, &self.changes)
    }

    /// None for a folder that is free.
    fn manifest(&self) -> Result<Option<Manifest>> {
        let (path, folder) = (self.folder.join(FILE), self.folder.display());
        // Listed first: another job may claim the folder at this moment.
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let is_used = entries.into_iter().any(|it| !is_staged(&it.path()));
        if !path.exists() {
            ensure!(
                !is_used,
                "{folder}: holds other files; choose a new folder with -o"
            );
            return Ok(None);
        }
        let manifest: Manifest = read_versioned(&path, FORMAT_VERSION, "a study's manifest")?;
        ensure!(
            manifest.data_checksum == self.checksum && manifest.papers == self.dataset().sizes(),
            "{folder}: is of another dataset; choose another folder with -o"
        );
        Ok(Some(manifest))
    }
}

fn flags(scale: Scale, changes: &[String]) -> String {
    let scale = format!("--scale {scale:?}").to_lowercase();
    changes
        .iter()
        .fold(scale, |flags, it| format!("{flags} --set {it}"))
}
