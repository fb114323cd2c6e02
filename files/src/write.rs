//! Writing that leaves either the old content or the whole new one.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use tempfile::{NamedTempFile, TempDir};

use crate::{FileError, staging};

/// A file that takes its name only when it is whole.
pub struct StagedFile {
    file: NamedTempFile,
    /// As the caller named it, and where that leads.
    target: PathBuf,
    real: PathBuf,
}

impl StagedFile {
    pub fn new(target: &Path) -> Result<Self, FileError> {
        if names_a_folder(target) {
            return Err(FileError::new(target, "is a folder; give a file name"));
        }
        // Through a link, it is the file behind it that is replaced.
        let real = resolved(target);
        let earlier = fs::metadata(&real).ok();
        if let Some(earlier) = &earlier {
            if !earlier.is_file() {
                return Err(FileError::new(
                    target,
                    "is not a regular file; give a file name",
                ));
            }
            // Renaming over a file asks only its folder's leave.
            let is_denied = (File::options().write(true).open(&real))
                .is_err_and(|cause| cause.kind() == ErrorKind::PermissionDenied);
            if earlier.permissions().readonly() || is_denied {
                return Err(FileError::new(
                    target,
                    "is read-only; make it writable, or choose another name",
                ));
            }
        }
        let file = staging::file_in(parent_of(&real)?)
            .map_err(|cause| FileError::writing(target, cause.kind()))?;
        earlier.inspect(|earlier| keep_access(file.as_file(), earlier));
        Ok(Self {
            file,
            target: target.to_owned(),
            real,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        let written = self.file.as_file_mut().write_all(bytes);
        written.map_err(|cause| FileError::writing(&self.target, cause))
    }

    pub fn commit(self) -> Result<(), FileError> {
        (self.file.as_file().sync_all())
            .and_then(|()| Ok(self.file.persist(&self.real)?))
            .map(drop)
            .map_err(|cause| FileError::writing(&self.target, cause))
    }
}

/// Gives a file the mode and owner of the one that it replaces, as far as the system allows.
fn keep_access(file: &File, earlier: &fs::Metadata) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, Some(earlier.uid()), Some(earlier.gid()))
            .or_else(|_| fchown(file, None, Some(earlier.gid())));
    }
    let _ = file.set_permissions(earlier.permissions());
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
    _lock: Option<File>,
}

impl StagedFolder {
    pub fn new(target: &Path) -> Result<Self, FileError> {
        ensure_vacant(target)?;
        let target = &resolved(target);
        let is_inside = target.exists();
        let home = if is_inside {
            target
        } else {
            parent_of(target)?
        };
        let (folder, lock) =
            staging::folder_in(home).map_err(|cause| FileError::writing(target, cause.kind()))?;
        Ok(Self {
            folder,
            target: target.to_owned(),
            is_inside,
            _lock: lock,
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

/// Refuses a path that holds anything but what a killed process left unfinished.
pub fn ensure_vacant(folder: &Path) -> Result<(), FileError> {
    let real = resolved(folder);
    if !real.exists() {
        return Ok(());
    }
    let mut problem = "already exists and is not an empty folder".to_owned();
    if let Ok(entries) = fs::read_dir(real) {
        let paths = entries.flatten().map(|entry| entry.path());
        match paths
            .filter(|path| staging::abandoned(path).is_none())
            .min()
        {
            None => return Ok(()),
            // It may be hidden, and the folder look empty.
            Some(first) => {
                problem += &format!(
                    " (it holds {})",
                    first.file_name().unwrap_or_default().display()
                )
            }
        }
    }
    Err(FileError::new(
        folder,
        problem + "; choose another name or remove it",
    ))
}

/// Where `path` leads through links and `..`, also if folders on the way are yet to be made.
pub fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    absolute
        .components()
        .fold(PathBuf::new(), |mut reached, part| {
            match part {
                Component::ParentDir => drop(reached.pop()),
                _ => reached.push(part),
            }
            fs::canonicalize(&reached).unwrap_or(reached)
        })
}

/// Removes `folder` so that it is never seen half gone.
pub fn remove_folder(folder: &Path) -> Result<(), FileError> {
    let name = folder.file_name().unwrap_or_default().display();
    let hidden = folder.with_file_name(format!("{}{name}", staging::PREFIX));
    (fs::rename(folder, &hidden).and_then(|()| fs::remove_dir_all(&hidden)))
        .map_err(|cause| FileError::new(folder, format!("cannot be removed: {cause}")))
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

    #[cfg(unix)]
    #[test]
    fn a_file_keeps_its_mode_and_a_read_only_one_its_content() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("deck.md");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        write_atomically(&path, b"new").unwrap();
        assert_eq!(
            fs::metadata(&path).unwrap().permissions().mode() & 0o777,
            0o600
        );
        fs::set_permissions(&path, PermissionsExt::from_mode(0o444)).unwrap();
        let error = write_atomically(&path, b"newer").unwrap_err();
        assert!(error.problem.contains("read-only"));
        assert_eq!(fs::read(&path).unwrap(), b"new");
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
