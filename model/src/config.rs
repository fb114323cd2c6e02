//! The shape of a network.

use crate::kernels::{Activation, Half};

/// Stored with the parameters, but never trained.
pub const LOGITS_BIAS: &str = "final_logits_bias";

/// What sets the encoder-decoders apart, beyond their sizes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// And LED: learnt positions, and a norm after each sum.
    Bart,
    /// Fixed positions, and a norm before each block.
    Pegasus,
    /// A bias by distance in place of positions, a norm before each block, and no biases.
    T5(T5),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct T5 {
    pub head_width: usize,
    /// Distances share this many biases, and from `farthest` on they all share one.
    pub buckets: usize,
    pub farthest: usize,
    pub epsilon: f32,
    /// From version 1.1 on: a gated GELU, and an output layer apart from the embedding.
    pub is_gated: bool,
    pub has_own_head: bool,
}

/// The encoder or the decoder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StackConfig {
    pub layers: usize,
    pub heads: usize,
    pub feed_forward: usize,
    /// The longest sequence it takes.
    pub positions: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EncoderAttention {
    Full,
    /// LED's, which `led.rs` explains.
    Windowed {
        /// For each layer, the tokens seen on both sides together.
        windows: Vec<usize>,
        /// For each layer and head, the step between those tokens.
        dilations: Vec<Vec<usize>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpecialTokens {
    /// Only BART and LED start a text with one.
    pub begin: Option<u32>,
    pub pad: u32,
    pub end: u32,
    pub decoder_start: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub family: Family,
    pub activation: Activation,
    pub vocabulary: usize,
    pub width: usize,
    pub encoder: StackConfig,
    pub decoder: StackConfig,
    pub encoder_attention: EncoderAttention,
    /// Unused rows at the start of both position tables: BART has two.
    pub position_offset: usize,
    /// Whether token embeddings are multiplied by the root of the width.
    pub scale_embedding: bool,
    pub dropout: f32,
    pub activation_dropout: f32,
    pub attention_dropout: f32,
    pub tokens: SpecialTokens,
    /// The format of the matrix products, if it is not `f32`. A checkpoint does not store it.
    pub half: Option<Half>,
}

impl Config {
    pub fn is_led(&self) -> bool {
        self.encoder_attention != EncoderAttention::Full
    }

    pub fn t5(&self) -> Option<T5> {
        match self.family {
            Family::T5(t5) => Some(t5),
            _ => None,
        }
    }

    /// Whether the tensor at `path` is stored with the parameters, but never trained.
    pub fn is_fixed(&self, path: &str) -> bool {
        path == LOGITS_BIAS || self.family == Family::Pegasus && path.contains("embed_positions")
    }
}
