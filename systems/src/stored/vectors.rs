//! A frozen encoder's sentence vectors, kept on disk so that many runs compute them once.

use std::fs;
use std::path::{Path, PathBuf};

use paperdeck_checkpoints::{read_tensors, write_tensors};
use paperdeck_files::FileError;
use paperdeck_model::{BertConfig, Chunking, HostTensor, ScoringEngine, Window};

const KEY: &str = "vectors";

pub struct VectorCache {
    /// Named after all but the text that the vectors depend on.
    folder: Option<PathBuf>,
    width: usize,
}

impl VectorCache {
    /// `checksum` is of the encoder's weights. Without a `root`, nothing is kept.
    pub fn new(root: Option<&Path>, checksum: u32, bert: &BertConfig, chunking: Chunking) -> Self {
        let Chunking { texts, pooling } = chunking;
        let precision = bert.half.map_or("f32".into(), |it| it.to_string());
        let name = format!(
            "{checksum:08x}-{}-{pooling:?}-{texts}-{precision}",
            bert.stack.heads
        );
        Self {
            folder: root.map(|it| it.join(name.to_lowercase())),
            width: bert.width,
        }
    }

    /// A file that is damaged is computed again.
    pub fn vectors(
        &self,
        window: &Window,
        engine: &dyn ScoringEngine,
    ) -> Result<HostTensor, FileError> {
        let Some(folder) = &self.folder else {
            return Ok(engine.vectors(window));
        };
        let ids = window
            .sentences
            .iter()
            .map(|it| bytemuck::cast_slice(&it.ids));
        let sum = ids.fold(0, crc32c::crc32c_append);
        let path = folder.join(format!("{sum:08x}-{}.safetensors", window.tokens()));
        let kept = read_tensors(&path).ok().and_then(|mut it| it.remove(KEY));
        if let Some(vectors) = kept.filter(|it| it.shape == [window.sentences.len(), self.width]) {
            return Ok(vectors);
        }
        let vectors = engine.vectors(window);
        let draft = path.with_extension(std::process::id().to_string());
        fs::create_dir_all(folder).map_err(|it| FileError::writing(folder, it))?;
        write_tensors(&draft, [(KEY.to_owned(), (&vectors).into())])?;
        fs::rename(&draft, &path).map_err(|it| FileError::writing(&path, it))?;
        Ok(vectors)
    }
}
