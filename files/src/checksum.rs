//! CRC-32C checksums, to notice a file that was cut off or changed by accident.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::FileError;

/// Of the files in a folder and below it, by path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checksums(BTreeMap<String, u32>);

impl Checksums {
    pub fn of(folder: &Path) -> Result<Self, FileError> {
        let mut sums = Self(BTreeMap::new());
        (sums.add(folder, "")).map_err(|cause| FileError::reading(folder, &cause))?;
        Ok(sums)
    }

    fn add(&mut self, folder: &Path, prefix: &str) -> io::Result<()> {
        for file in fs::read_dir(folder)? {
            let file = file?;
            let name = format!("{prefix}{}", file.file_name().display());
            if file.file_type()?.is_dir() {
                self.add(&file.path(), &(name + "/"))?;
            } else {
                self.0.insert(name, checksum(&file.path())?);
            }
        }
        Ok(())
    }

    pub fn verify(&self, folder: &Path) -> Result<(), FileError> {
        self.0.iter().try_for_each(|(name, &expected)| {
            let path = folder.join(name);
            match checksum(&path) {
                Ok(actual) if actual == expected => Ok(()),
                Ok(_) => Err(FileError::new(&path, "is cut off or damaged")),
                Err(cause) => Err(FileError::reading(&path, &cause)),
            }
        })
    }
}

fn checksum(path: &Path) -> io::Result<u32> {
    let mut sum = crc32c::Crc32cWriter::new(io::sink());
    io::copy(
        &mut BufReader::with_capacity(1 << 20, File::open(path)?),
        &mut sum,
    )?;
    Ok(sum.crc32c())
}
