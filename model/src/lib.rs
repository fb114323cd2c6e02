//! Internal to paperdeck, with no stable API: LED and BART on burn, their kernels, and beam search.

mod backend;
mod batch;
mod config;
mod decoder;
mod encoder;
mod gradients;
mod incremental;
pub mod kernels;
mod layers;
mod network;
pub mod search;
mod weights;

pub use backend::{BackendKind, Engine, Precision, Runtime, Scored};
pub use batch::{Example, Source, batches};
pub use config::{Config, EncoderAttention, SpecialTokens, Stack};
pub use gradients::StepOptions;
pub use incremental::Incremental;
pub use kernels::cpu::simd::arch as instruction_set;
pub use network::Seq2Seq;
pub use weights::{HostTensor, LOGITS_BIAS, Weights};
