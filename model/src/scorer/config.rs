//! The shape of a sentence scorer.

use serde::{Deserialize, Serialize};

use crate::layers::LayerShape;
use crate::{BertConfig, Chunking, StackConfig};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Design {
    SciBertSum,
    BertSum,
    SummaRunner,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScorerConfig {
    pub design: Design,
    pub chunking: Chunking,
    pub freezes_encoder: bool,
    /// Layers of attention between sentences.
    pub layers: usize,
    /// The sentences that each one sees in SciBERTSUM, on both sides together.
    pub window: usize,
    /// Of each direction of SummaRuNNer's recurrent layers.
    pub hidden: usize,
    pub dropout: f32,
}

impl ScorerConfig {
    pub const MOST_LAYERS: usize = 24;
    pub const HIDDEN_SIZES: std::ops::RangeInclusive<usize> = 1..=4096;

    /// Whether a network can be built to it. A file may say anything.
    pub fn is_sound(&self) -> bool {
        self.layers <= Self::MOST_LAYERS
            && Self::HIDDEN_SIZES.contains(&self.hidden)
            && (2..=1 << 21).contains(&self.window)
            && self.chunking.texts > 0
    }

    /// Whether BERT's output is read, and never changes.
    pub fn has_fixed_vectors(&self) -> bool {
        self.freezes_encoder && self.design != Design::SummaRunner
    }

    pub(super) fn layer_shape(&self, bert: &BertConfig) -> LayerShape {
        let stack = StackConfig {
            feed_forward: 2 * bert.width,
            ..bert.stack
        };
        LayerShape {
            dropout: self.dropout,
            half: bert.half,
            ..LayerShape::new(bert.width, &stack)
        }
    }
}
