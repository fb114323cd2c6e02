//! Internal to paperdeck, with no stable API: the networks on burn, their kernels, and beam search.

mod adapter;
mod backend;
mod batch;
mod bert;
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
mod retrieval;
mod scorer;
pub mod search;
mod tower;
mod weights;

pub use adapter::{ADAPTABLE, Adapter, Factors};
pub use backend::{BackendKind, Task, Trainer, Unavailable};
pub use batch::{Example, Source, batches};
pub use bert::{Bert, BertConfig, Chunking, Pooling, Text, TextOptions};
pub use config::{Config, EncoderAttention, Family, SpecialTokens, Stack, T5};
pub use encoder_cache::EncoderCache;
pub use engine::{Engine, Precision, Runtime, Scored};
pub use gradients::{EncoderPass, StepOptions};
pub use incremental::Incremental;
pub use kernels::cpu::simd::arch as instruction_set;
pub use network::{LOGITS_BIAS, Seq2Seq};
pub use retrieval::{Lookup, RetrievalEngine};
pub use scorer::{Design, Place, Scorer, ScorerConfig, ScoringEngine, Window};
pub use tower::sinusoids;
pub use weights::{HostTensor, Learning, Parameters, Shapes, Trained, Weights};
