//! Writing that leaves either the old content or the whole new one.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::{Builder, NamedTempFile, TempDir};

use crate::FileError;

/// Starts the name of whatever is not whole yet.
const STAGED: &str = ".paperdeck-";

/// A file that takes its name only when it is whole.
pub struct StagedFile {
    file: NamedTempFile,
    target: PathBuf,
}

impl StagedFile {
    pub fn new(target: &Path) -> Result<Self, FileError> {
        if names_a_folder(target) {
            return Err(FileError::new(target, "is a folder; give a file name"));
        }
        // Through a link, it is the file behind it that is replaced.
        let target = fs::canonicalize(target).unwrap_or_else(|_| target.to_owned());
        if target.exists() && !target.is_file() {
            return Err(FileError::new(
                &target,
                "is not a regular file; give a file name",
            ));
        }
        let file = (temporary(0o666).tempfile_in(parent_of(&target)?))
            .map_err(|cause| FileError::writing(&target, cause.kind()))?;
        Ok(Self { file, target })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        let written = self.file.as_file_mut().write_all(bytes);
        written.map_err(|cause| FileError::writing(&self.target, cause))
    }

    pub fn commit(self) -> Result<(), FileError> {
        (self.file.as_file().sync_all())
            .and_then(|()| Ok(self.file.persist(&self.target)?))
            .map(drop)
            .map_err(|cause| FileError::writing(&self.target, cause))
    }
}

/// Whether `path` is a folder, or is written as one, with a separator at its end.
pub fn names_a_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let mut file = StagedFile::new(path)?;
    file.write(bytes)?;
    file.commit()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), FileError> {
    let text = serde_json::to_string_pretty(value).map_err(|it| FileError::writing(path, it))?;
    write_atomically(path, (text + "\n").as_bytes())
}

pub fn write_json_lines<T: Serialize>(
    path: &Path,
    records: impl IntoIterator<Item = T>,
) -> Result<(), FileError> {
    let mut file = StagedFile::new(path)?;
    for record in records {
        file.write(json_line(path, &record)?.as_bytes())?;
    }
    file.commit()
}

/// A new folder that takes its name only when it is whole.
pub struct StagedFolder {
    folder: TempDir,
    target: PathBuf,
    is_inside: bool,
}

impl StagedFolder {
    pub fn new(target: &Path) -> Result<Self, FileError> {
        ensure_vacant(target)?;
        let is_inside = target.exists();
        let home = if is_inside {
            target
        } else {
            parent_of(target)?
        };
        let folder = (temporary(0o777).tempdir_in(home))
            .map_err(|cause| FileError::writing(target, cause.kind()))?;
        Ok(Self {
            folder,
            target: target.to_owned(),
            is_inside,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn commit(self) -> Result<(), FileError> {
        let staged = self.folder.path();
        settle_names(staged);
        // An empty folder that exists is filled, not replaced: it may be a mount, a link's target
        // or someone's working directory.
        let moved = if self.is_inside {
            fs::read_dir(staged).and_then(|mut entries| {
                entries.try_for_each(|entry| {
                    let name = entry?.file_name();
                    fs::rename(staged.join(&name), self.target.join(name))
                })
            })
        } else {
            fs::rename(staged, &self.target)
        };
        moved.map_err(|cause| FileError::writing(&self.target, cause))?;
        staged.parent().inspect(|folder| settle_names(folder));
        Ok(())
    }
}

/// Refuses a path that holds anything.
pub fn ensure_vacant(folder: &Path) -> Result<(), FileError> {
    let is_empty = || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    if folder.exists() && !is_empty() {
        let problem = "already exists and is not an empty folder; choose another name or remove it";
        return Err(FileError::new(folder, problem));
    }
    Ok(())
}

/// Removes `folder` so that it is never seen half gone.
pub fn remove_folder(folder: &Path) -> Result<(), FileError> {
    let name = folder.file_name().unwrap_or_default().display();
    let hidden = folder.with_file_name(format!("{STAGED}{name}"));
    (fs::rename(folder, &hidden).and_then(|()| fs::remove_dir_all(&hidden)))
        .map_err(|cause| FileError::new(folder, format!("cannot be removed: {cause}")))
}

pub fn is_staged(path: &Path) -> bool {
    (path.file_name()).is_some_and(|name| name.to_string_lossy().starts_with(STAGED))
}

/// Clears away what a killed process had staged in `folder`. Nothing else may be writing there.
pub fn remove_staged(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for path in entries
        .map(|entry| entry.path())
        .filter(|path| is_staged(path))
    {
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}

/// Puts a folder's list of names on the disk, where the system can do that.
fn settle_names(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

pub(crate) fn json_line(path: &Path, record: &impl Serialize) -> Result<String, FileError> {
    Ok(serde_json::to_string(record).map_err(|cause| FileError::writing(path, cause))? + "\n")
}

/// The folder that will hold `path`, made if need be.
pub(crate) fn parent_of(path: &Path) -> Result<&Path, FileError> {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    let parent = parent.unwrap_or(Path::new("."));
    fs::create_dir_all(parent).map_err(|cause| FileError::writing(parent, cause))?;
    Ok(parent)
}

/// `mode` is narrowed by the umask, as for any new file; tempfile's own default is owner-only.
fn temporary(mode: u32) -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(STAGED);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = mode;
    builder
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_write_leaves_the_old_file_and_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("deck.md");
        write_atomically(&path, b"old").unwrap();
        StagedFile::new(&path).unwrap().write(b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn only_an_empty_folder_is_filled() {
        let parent = tempfile::tempdir().unwrap();
        let target = parent.path().join("dataset");
        fs::create_dir(&target).unwrap();
        let staged = StagedFolder::new(&target.join(".")).unwrap();
        fs::write(staged.path().join("a"), "1").unwrap();
        staged.commit().unwrap();
        assert!(target.join("a").is_file());
        assert_eq!(fs::read_dir(&target).unwrap().count(), 1);
        assert!(StagedFolder::new(&target).is_err());
    }
}
