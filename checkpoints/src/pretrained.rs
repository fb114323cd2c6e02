//! The trained weights that are compiled into the binary. pretrained/README.md describes them.

use std::path::{Path, PathBuf};

use paperdeck_files::{FileError, write_atomically};

pub const FORECAST: &str = include_str!("../pretrained/default/forecast.json");

/// Stands for the four adapters wherever a model is asked for.
pub const LED: &str = "led";

macro_rules! adapters {
    ($($topic:literal),*) => {
        [$(adapters!($topic:
            "adapter_model.safetensors",
            "adapter_config.json",
            "base_model.json",
            "paperdeck.json",
            "generation_config.json",
            "config.json"
        )),*]
    };
    ($topic:literal: $($file:literal),*) => {
        [$((
            concat!($topic, "/", $file),
            include_bytes!(concat!("../pretrained/led/", $topic, "/", $file)),
        )),*]
    };
}

static LED_FILES: [[(&str, &[u8]); 6]; 4] =
    adapters!("introduction", "method", "result", "conclusion");

/// Models are read from folders, so the adapters are written into `cache`, once. Another
/// release's have another folder.
pub(crate) fn unpack_led(cache: &Path) -> Result<PathBuf, FileError> {
    let files = LED_FILES.as_flattened();
    let checksum = (files.iter()).fold(0, |sum, it| crc32c::crc32c_append(sum, it.1));
    let folder = cache.join(format!("{LED}-{checksum:08x}"));
    for (name, bytes) in files {
        let path = folder.join(name);
        if !std::fs::read(&path).is_ok_and(|it| it == *bytes) {
            write_atomically(&path, bytes)?;
        }
    }
    Ok(folder)
}
