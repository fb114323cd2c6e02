//! One safetensors file of `f32` tensors. It is written a tensor at a time, so that a copy of all
//! of them is never in memory.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use paperdeck_files::FileError;
use paperdeck_model::{HostTensor, Weights};
use safetensors::{Dtype, SafeTensorError, View};

use super::mapping::{damaged, map, read_safetensors, release};

/// A tensor whose values are fetched when their turn comes.
pub struct Pending<'a> {
    shape: Vec<usize>,
    fetch: Box<dyn Fn() -> Cow<'a, [f32]> + 'a>,
}

impl<'a> Pending<'a> {
    pub fn new(shape: Vec<usize>, fetch: impl Fn() -> Vec<f32> + 'a) -> Self {
        let fetch = Box::new(move || Cow::Owned(fetch()));
        Self { shape, fetch }
    }
}

impl<'a> From<&'a HostTensor> for Pending<'a> {
    fn from(tensor: &'a HostTensor) -> Self {
        Self {
            shape: tensor.shape.clone(),
            fetch: Box::new(|| Cow::Borrowed(&tensor.values)),
        }
    }
}

impl View for Pending<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        match (self.fetch)() {
            Cow::Borrowed(values) => Cow::Borrowed(bytemuck::cast_slice(values)),
            Cow::Owned(values) => Cow::Owned(bytemuck::cast_slice(&values).to_vec()),
        }
    }

    fn data_len(&self) -> usize {
        self.shape.iter().product::<usize>() * size_of::<f32>()
    }
}

pub fn write_tensors<'a>(
    path: &Path,
    tensors: impl IntoIterator<Item = (String, Pending<'a>)>,
) -> Result<(), FileError> {
    // `transformers` refuses a file that does not name its framework.
    let metadata = [("format".to_owned(), "pt".to_owned())];
    safetensors::serialize_to_file(tensors, Some(metadata.into()), path)
        .and_then(|()| Ok(File::options().write(true).open(path)?.sync_all()?))
        .map_err(|cause| match cause {
            SafeTensorError::IoError(cause) => FileError::writing(path, cause),
            cause => FileError::writing(path, cause),
        })
}

pub fn read_tensors(path: &Path) -> Result<Weights, FileError> {
    let (_, file) = map(path.to_owned())?;
    let mut tensors = Weights::new();
    for (key, stored) in read_safetensors(&file).map_err(|cause| damaged(path, &cause))? {
        let tensor = (stored.read()).map_err(|it| FileError::new(path, format!("{key} {it}")))?;
        release(&file, stored.bytes);
        tensors.insert(key, tensor);
    }
    Ok(tensors)
}
