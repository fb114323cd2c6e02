use paperdeck_checkpoints::TextError;
use paperdeck_files::FileError;
use paperdeck_model::Unavailable;

/// Why a stored model cannot be loaded or run.
#[derive(Debug, thiserror::Error)]
pub enum SystemError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Text(#[from] TextError),
    #[error(transparent)]
    Backend(#[from] Unavailable),
}
