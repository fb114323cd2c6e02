//! What marks a Hugging Face model folder.

use std::path::Path;

pub(crate) const CONFIG: &str = "config.json";

pub(crate) const GENERATION_CONFIG: &str = "generation_config.json";

pub fn is_model_folder(folder: &Path) -> bool {
    folder.join(CONFIG).is_file()
}
