//! BART to LED: longer positions, a sliding window, and projections for the global tokens.

use paperdeck_model::{EncoderAttention, Family, HostTensor, Weights};

use crate::Description;
use crate::config::LARGEST_SIZE;

#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// The tokens that each token sees, on both sides together.
    pub window: usize,
    /// How many copies of BART's position table make up the encoder's.
    pub position_copies: usize,
}

impl Default for Conversion {
    /// As in `allenai/led-base-16384`.
    fn default() -> Self {
        Self {
            window: 1024,
            position_copies: 16,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ConversionError {
    #[error("it is an LED already")]
    Already,
    #[error("it is no BART")]
    NotBart,
    #[error("it scales its embeddings, which LED cannot do")]
    ScaledEmbedding,
    #[error("the window is {0}; it must be even and from 2 to {LARGEST_SIZE}")]
    Window(usize),
    #[error("the encoder would have {0} positions; it can have 1 to {LARGEST_SIZE}")]
    Positions(usize),
}

impl Description {
    pub fn is_bart(&self) -> bool {
        self.config.family == Family::Bart && !self.config.is_led()
    }

    pub fn into_led(mut self, conversion: Conversion) -> Result<Self, ConversionError> {
        let Conversion {
            window,
            position_copies,
        } = conversion;
        let positions = self
            .config
            .encoder
            .positions
            .saturating_mul(position_copies);
        if self.config.is_led() {
            return Err(ConversionError::Already);
        } else if !self.is_bart() {
            return Err(ConversionError::NotBart);
        } else if self.config.scale_embedding {
            return Err(ConversionError::ScaledEmbedding);
        } else if !(2..=LARGEST_SIZE).contains(&window) || window % 2 != 0 {
            return Err(ConversionError::Window(window));
        } else if !(1..=LARGEST_SIZE).contains(&positions) {
            return Err(ConversionError::Positions(positions));
        }
        let config = &mut self.config;
        config.encoder_attention = EncoderAttention::Windowed {
            windows: vec![window; config.encoder.layers],
            dilations: vec![vec![1; config.encoder.heads]; config.encoder.layers],
        };
        config.encoder.positions = positions;
        config.position_offset = 0;
        config.activation_dropout = 0.0;
        config.attention_dropout = 0.0;
        Ok(self)
    }
}

/// A BART's weights as an LED's. `offset` is the BART's `position_offset`.
pub(crate) fn led_weights(bart: Weights, offset: usize, conversion: Conversion) -> Weights {
    let mut weights = Weights::new();
    for (path, tensor) in bart {
        let tensor = match path.as_str() {
            "encoder.embed_positions.weight" => tile(&tensor, offset, conversion.position_copies),
            "decoder.embed_positions.weight" => tile(&tensor, offset, 1),
            _ => tensor,
        };
        let is_local = path.starts_with("encoder.") && path.contains(".self_attn.");
        if is_local && !path.contains("out_proj") {
            weights.insert(path.replace(".self_attn.", ".global_attn."), tensor.clone());
        }
        weights.insert(path, tensor);
    }
    weights
}

fn tile(table: &HostTensor, skipped_rows: usize, copies: usize) -> HostTensor {
    let (rows, width) = (table.shape[0] - skipped_rows, table.shape[1]);
    HostTensor {
        shape: vec![rows * copies, width],
        values: table.values[skipped_rows * width..].repeat(copies),
    }
}
