//! The hidden files and folders that hold an output until it is whole.
//!
//! Each is locked by the process that writes it. The system lets go of the lock however that
//! process ends, so one that can be locked was left by a killed process, and is cleared away.
//! A cluster's file system may keep each host's locks apart, so the name also tells the host.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use tempfile::{Builder, NamedTempFile, TempDir};

pub(crate) const PREFIX: &str = ".paperdeck-";
/// With the prefix, no name that a user would choose.
const SUFFIX: &str = ".unfinished";
static OWN_SUFFIX: LazyLock<String> = LazyLock::new(|| {
    let host = fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("-{:08x}{SUFFIX}", crc32c::crc32c(&host))
});
/// Longer than another host takes to write one file.
const ELSEWHERE_AT_MOST: Duration = Duration::from_secs(3600);

pub(crate) fn file_in(folder: &Path) -> io::Result<NamedTempFile> {
    clear_abandoned_once(folder);
    loop {
        let file = builder(0o666).tempfile_in(folder)?;
        if claim(Some(file.as_file()), file.path()) {
            return Ok(file);
        }
    }
}

/// With the handle that holds its lock, where the system opens folders.
pub(crate) fn folder_in(folder: &Path) -> io::Result<(TempDir, Option<File>)> {
    clear_abandoned_once(folder);
    loop {
        let staged = builder(0o777).tempdir_in(folder)?;
        let lock = File::open(staged.path()).ok();
        if claim(lock.as_ref(), staged.path()) {
            return Ok((staged, lock));
        }
    }
}

/// False if another process took it for abandoned before it was locked. On a file system without
/// locks, nothing is ever taken for abandoned.
fn claim(handle: Option<&File>, path: &Path) -> bool {
    let _ = handle.map(File::lock);
    path.exists()
}

pub fn is_staged(path: &Path) -> bool {
    (path.file_name()).is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
}

/// The lock on `path`, if a killed process left it.
pub(crate) fn abandoned(path: &Path) -> Option<File> {
    let is_ours = is_staged(path) && path.to_string_lossy().ends_with(SUFFIX);
    let handle = is_ours.then(|| File::open(path).ok())??;
    let age = handle
        .metadata()
        .ok()?
        .modified()
        .ok()?
        .elapsed()
        .unwrap_or_default();
    let is_in_sight = path.to_string_lossy().ends_with(&*OWN_SUFFIX) || age > ELSEWHERE_AT_MOST;
    (is_in_sight && handle.try_lock().is_ok()).then_some(handle)
}

/// Once, so that writing many files does not list their folder as often.
fn clear_abandoned_once(folder: &Path) {
    static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let mut cleared = CLEARED.lock().unwrap_or_else(PoisonError::into_inner);
    if cleared.insert(folder.to_owned()) {
        for path in entries(folder) {
            if let Some(_lock) = abandoned(&path) {
                remove(&path);
            }
        }
    }
}

/// Clears away all that is staged in `folder`. Nothing else may be writing there.
pub fn remove_staged(folder: &Path) {
    entries(folder)
        .filter(|path| is_staged(path))
        .for_each(|path| remove(&path));
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// `mode` is narrowed by the umask, as for any new file; tempfile's own default is owner-only.
fn builder(mode: u32) -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX).suffix(&*OWN_SUFFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = mode;
    builder
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_what_no_process_holds_is_abandoned() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, lock) = folder_in(parent.path()).unwrap();
        let file = file_in(parent.path()).unwrap();
        assert!(abandoned(folder.path()).is_none() && abandoned(file.path()).is_none());
        drop(lock);
        assert!(abandoned(folder.path()).is_some());
        let users = parent.path().join(".paperdeck-backup");
        fs::write(&users, "mine").unwrap();
        assert!(abandoned(&users).is_none());
    }
}
