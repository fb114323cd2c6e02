//! Internal to paperdeck, with no stable API: Hugging Face folders and the hub, their tensors and
//! tokenisers, and the conversion of BART to LED.

mod adapter;
mod bert;
mod checkpoint;
mod config;
mod convert;
mod description;
mod folder;
mod generation;
mod hub;
mod keys;
pub mod pretrained;
mod tensors;
mod tiny;
mod tokenizer;

pub use self::description::Description;
pub use self::folder::is_model_folder;
pub use adapter::{
    ADAPTER_FOLDER, BASE_FOLDER, Base, StoredAdapter, checksum_of, is_adapter_folder,
};
pub use bert::BertDescription;
pub use checkpoint::Checkpoint;
pub use config::LARGEST_SIZE;
pub use convert::{Conversion, ConversionError};
pub use generation::{Decoding, DecodingError, GenerationConfig};
pub use hub::{Hub, HubError, Parts};
pub use keys::{Layout, key_of};
pub use tensors::{Pending, read_tensors, write_tensors};
pub use tiny::write_tiny_model;
pub use tokenizer::{Encoded, TextError, Tokenizer};
