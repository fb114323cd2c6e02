//! The shape of a network.

use crate::kernels::Half;

/// The encoder or the decoder.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub layers: usize,
    pub heads: usize,
    pub feed_forward: usize,
    /// The longest sequence it takes.
    pub positions: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EncoderAttention {
    /// BART's.
    Full,
    /// LED's: a sliding window, and global tokens.
    Windowed {
        /// For each layer, the tokens seen on both sides together.
        windows: Vec<usize>,
        /// For each layer and head, the step between those tokens.
        dilations: Vec<Vec<usize>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpecialTokens {
    pub begin: u32,
    pub pad: u32,
    pub end: u32,
    pub decoder_start: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub vocabulary: usize,
    pub width: usize,
    pub encoder: Stack,
    pub decoder: Stack,
    pub encoder_attention: EncoderAttention,
    /// Unused rows at the start of both position tables: BART has two.
    pub position_offset: usize,
    /// Whether token embeddings are multiplied by the root of the width.
    pub scale_embedding: bool,
    pub dropout: f32,
    pub activation_dropout: f32,
    pub tokens: SpecialTokens,
    /// The format of the matrix products, if it is not `f32`. A checkpoint does not store it.
    pub half: Option<Half>,
}
