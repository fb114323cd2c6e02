//! An adapter's folder, in PEFT's format, and the base model that it belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use paperdeck_files::{FileError, read_json, read_versioned, write_json};
use paperdeck_model::{Adapter, Config, Factors, HostTensor, Weights};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::tensors::{read_tensors, write_tensors};
use crate::{Hub, HubError, Parts, key_of};

const FORMAT_VERSION: u32 = 1;
const SETTINGS: &str = "adapter_config.json";
const TENSORS: &str = "adapter_model.safetensors";
const BASE_RECORD: &str = "base_model.json";

/// Where an export keeps its adapters' base model, beside or inside their folders.
pub const BASE_FOLDER: &str = "base";

/// Where a model that an adapter was merged into keeps that adapter.
pub const ADAPTER_FOLDER: &str = "adapter";

/// PEFT's settings that would change what the same tensors compute.
const UNSUPPORTED: [&str; 4] = ["use_rslora", "use_dora", "alpha_pattern", "fan_in_fan_out"];

pub fn is_adapter_folder(folder: &Path) -> bool {
    folder.join(SETTINGS).is_file()
}

/// The model that an adapter, or a head, was trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Base {
    /// A hub name or a folder.
    pub name: String,
    /// Of its weights as the adapter meets them: a BART's may have become an LED's.
    pub checksum: u32,
}

#[derive(Clone)]
pub struct StoredAdapter {
    pub adapter: Adapter,
    pub base: Base,
}

#[derive(Deserialize)]
struct Settings {
    base_model_name_or_path: String,
    r: usize,
    lora_alpha: f64,
    target_modules: Vec<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct BaseRecord {
    format_version: u32,
    checksum: u32,
}

pub fn checksum_of(weights: &Weights) -> u32 {
    let sum = |(_, tensor): (_, &HostTensor)| crc32c::crc32c(bytemuck::cast_slice(&tensor.values));
    let sums: Vec<u32> = weights.par_iter().map(sum).collect();
    crc32c::crc32c(bytemuck::cast_slice(&sums))
}

fn read_settings(folder: &Path) -> Result<(Settings, Base), FileError> {
    let path = folder.join(BASE_RECORD);
    let record: BaseRecord = read_versioned(&path, FORMAT_VERSION, "a base model's record")?;
    let settings: Settings = read_json(&folder.join(SETTINGS), "an adapter's config")?;
    let base = Base {
        name: settings.base_model_name_or_path.clone(),
        checksum: record.checksum,
    };
    Ok((settings, base))
}

/// Of the adapter in `folder`, whose tensors stay unread.
pub(crate) fn base_of(folder: &Path) -> Result<Base, FileError> {
    Ok(read_settings(folder)?.1)
}

impl StoredAdapter {
    /// None if `folder` holds a whole model.
    pub fn load(folder: &Path, config: &Config) -> Result<Option<Self>, FileError> {
        if !is_adapter_folder(folder) {
            return Ok(None);
        }
        let (settings, base) = read_settings(folder)?;
        let path = folder.join(SETTINGS);
        let is_set = |value: &Value| ![json!(null), json!(false), json!({})].contains(value);
        if let Some(key) =
            (UNSUPPORTED.iter()).find(|&&it| settings.others.get(it).is_some_and(is_set))
        {
            return Err(FileError::new(
                &path,
                format!("sets `{key}`, which paperdeck cannot apply"),
            ));
        }
        if settings.r == 0 {
            return Err(FileError::new(&path, "has `r` 0; it must be 1 or more"));
        }
        let path = folder.join(TENSORS);
        let tensors = read_tensors(&path)?;
        let layers =
            assemble(tensors, &settings, config).map_err(|it| FileError::new(&path, it))?;
        Ok(Some(Self {
            adapter: Adapter {
                rank: settings.r,
                alpha: settings.lora_alpha,
                layers,
            },
            base,
        }))
    }

    pub(crate) fn save(&self, folder: &Path, config: &Config) -> Result<(), FileError> {
        let layers = &self.adapter.layers;
        let modules: Vec<_> = layers.keys().map(|path| key_of(path, config)).collect();
        let settings = json!({
            "peft_type": "LORA",
            "task_type": "SEQ_2_SEQ_LM",
            "base_model_name_or_path": self.base.name,
            "r": self.adapter.rank,
            "lora_alpha": self.adapter.alpha,
            "lora_dropout": 0.0,
            "bias": "none",
            "target_modules": modules,
            "inference_mode": true,
        });
        write_json(&folder.join(SETTINGS), &settings)?;
        let record = BaseRecord {
            format_version: FORMAT_VERSION,
            checksum: self.base.checksum,
        };
        write_json(&folder.join(BASE_RECORD), &record)?;
        let tensors = modules
            .iter()
            .zip(layers.values())
            .flat_map(|(module, factors)| {
                let [down, up] = factor_keys(module);
                [(down, (&factors.down).into()), (up, (&factors.up).into())]
            });
        write_tensors(&folder.join(TENSORS), tensors)
    }
}

fn factor_keys(module: &str) -> [String; 2] {
    ["A", "B"].map(|factor| format!("base_model.model.{module}.lora_{factor}.weight"))
}

fn assemble(
    mut tensors: Weights,
    settings: &Settings,
    config: &Config,
) -> Result<BTreeMap<String, Factors>, String> {
    let mut layers = BTreeMap::new();
    for (path, [outputs, inputs]) in config.adaptable_layers() {
        let module = key_of(&path, config);
        // As in PEFT, a target is a module's whole name or its last parts.
        let names = |target: &String| format!(".{module}").ends_with(&format!(".{target}"));
        if !settings.target_modules.iter().any(names) {
            continue;
        }
        let mut take = |key: String, shape: [usize; 2]| match tensors.remove(&key) {
            Some(tensor) if tensor.shape == shape => Ok(tensor),
            Some(tensor) => Err(format!(
                "{key} has shape {:?}, but needs {shape:?}",
                tensor.shape
            )),
            None => Err(format!("lacks {key}, which {SETTINGS} needs")),
        };
        let [down, up] = factor_keys(&module);
        let (down, up) = (
            take(down, [settings.r, inputs])?,
            take(up, [outputs, settings.r])?,
        );
        layers.insert(path, Factors { down, up });
    }
    match tensors.keys().next() {
        Some(key) => Err(format!("holds {key}, for which {SETTINGS} has no place")),
        None => Ok(layers),
    }
}

impl Base {
    pub(crate) fn refusal(&self, folder: &Path, problem: &str) -> FileError {
        let problem = format!(
            "its base model {} {problem}. Set `base_model_name_or_path` to the model that it was trained on",
            self.name
        );
        FileError::new(&folder.join(SETTINGS), problem)
    }

    pub(crate) fn locate(&self, folder: &Path, parts: Parts) -> Result<PathBuf, FileError> {
        // An export names its base by an absolute path, for PEFT, and may have been moved since.
        let carried = [
            folder.join(BASE_FOLDER),
            folder.join("..").join(BASE_FOLDER),
        ];
        match carried.into_iter().find(|it| it.is_dir()) {
            Some(carried) if Path::new(&self.name).ends_with(BASE_FOLDER) => Ok(carried),
            _ => (Hub::from_environment().locate(&self.name, parts)).map_err(|cause| match cause {
                HubError::Offline { .. } | HubError::Network { .. } => {
                    FileError::new(folder, format!("needs its base model: {cause}"))
                }
                _ => self.refusal(folder, &format!("was not found: {cause}")),
            }),
        }
    }
}
