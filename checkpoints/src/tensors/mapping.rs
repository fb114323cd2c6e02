//! Weight files, mapped into memory.

use std::fs::File;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use paperdeck_files::FileError;
use safetensors::{Dtype, SafeTensors};

use super::stored::{Element, Stored};

pub fn damaged(path: &Path, cause: &str) -> FileError {
    FileError::new(
        path,
        format!("is damaged or cut off ({cause}); fetch it again"),
    )
}

#[allow(unsafe_code)]
pub fn map(path: PathBuf) -> Result<(PathBuf, Mmap), FileError> {
    let file = File::open(&path).map_err(|cause| FileError::reading(&path, &cause))?;
    // SAFETY: the map is read-only and dropped once the tensors are copied out. Checkpoints are
    // replaced by renaming, never rewritten in place.
    let bytes = unsafe { Mmap::map(&file) }.map_err(|cause| FileError::reading(&path, &cause))?;
    Ok((path, bytes))
}

/// Lets go of the mapped pages of a tensor that has been copied. Otherwise a model would count
/// twice towards the process's memory while it loads.
#[allow(unsafe_code)]
pub fn release(file: &Mmap, bytes: &[u8]) {
    #[cfg(unix)]
    if file.as_ptr_range().contains(&bytes.as_ptr()) {
        let offset = bytes.as_ptr().addr() - file.as_ptr().addr();
        // SAFETY: the map is shared and read-only, so a later read finds the same bytes in the file.
        let _ = unsafe {
            file.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, offset, bytes.len())
        };
    }
}

pub fn read_safetensors(bytes: &[u8]) -> Result<Vec<(String, Stored<'_>)>, String> {
    let file = SafeTensors::deserialize(bytes).map_err(|cause| cause.to_string())?;
    (file.tensors().into_iter())
        .map(|(key, view)| {
            let element = match view.dtype() {
                Dtype::F64 => Element::F64,
                Dtype::F32 => Element::F32,
                Dtype::F16 => Element::F16,
                Dtype::BF16 => Element::Bf16,
                _ => Element::Other,
            };
            Ok((key, Stored::contiguous(view.data(), element, view.shape())))
        })
        .collect()
}
