//! The folder under `runs/` that a run gets if the user names none.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use paperdeck_files::FileError;

const PARENT: &str = "runs";

/// It is removed again if the run is refused before it writes anything.
pub struct FreshFolder {
    pub path: PathBuf,
    made_parent: bool,
}

impl FreshFolder {
    pub fn next(config: &str) -> PathBuf {
        let name = Path::new(config).file_stem().unwrap_or_default().display();
        let mut folders = (1u64..).map(|number| Path::new(PARENT).join(format!("{name}-{number}")));
        folders
            .find(|folder| folder.symlink_metadata().is_err())
            .unwrap_or_default()
    }

    /// Making a folder succeeds for only one of the calls that try at once.
    pub fn claim(config: &str) -> Result<Self, FileError> {
        let made_parent = !Path::new(PARENT).exists();
        loop {
            let path = Self::next(config);
            fs::create_dir_all(PARENT).map_err(|cause| FileError::writing(&path, cause))?;
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Self { path, made_parent }),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(FileError::writing(&path, cause)),
            }
        }
    }
}

impl Drop for FreshFolder {
    fn drop(&mut self) {
        if fs::remove_dir(&self.path).is_ok() && self.made_parent {
            let _ = fs::remove_dir(PARENT);
        }
    }
}
