//! Internal to paperdeck, with no stable API: LED and BART on burn, their kernels, and beam search.

mod adapter;
mod backend;
mod batch;
mod config;
mod decoder;
mod encoder;
mod encoder_cache;
mod engine;
mod gradients;
mod incremental;
pub mod kernels;
mod layers;
mod network;
pub mod search;
mod weights;

pub use adapter::{ADAPTABLE, Adapter, Factors};
pub use backend::{BackendKind, Task, Trainer, Unavailable};
pub use batch::{Example, Source, batches};
pub use config::{Config, EncoderAttention, SpecialTokens, Stack};
pub use encoder_cache::EncoderCache;
pub use engine::{Engine, Precision, Runtime, Scored};
pub use gradients::{EncoderPass, StepOptions};
pub use incremental::Incremental;
pub use kernels::cpu::simd::arch as instruction_set;
pub use network::Seq2Seq;
pub use weights::{HostTensor, LOGITS_BIAS, Weights};
