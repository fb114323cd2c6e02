//! How much arithmetic an example takes.

use paperdeck_model::{Config, EncoderAttention, Example};

use crate::TrainConfig;

pub fn window(network: &Config) -> usize {
    match &network.encoder_attention {
        EncoderAttention::Windowed { windows, .. } => windows.iter().sum::<usize>() / windows.len(),
        EncoderAttention::Full => network.encoder.positions,
    }
}

/// Multiply-adds of one forward pass.
#[derive(Clone, Copy)]
pub struct Work {
    pub encoder: Products,
    pub decoder: Products,
}

#[derive(Clone, Copy)]
pub struct Products {
    linear: f64,
    attention: f64,
}

impl Products {
    pub fn forward(self) -> f64 {
        self.linear + self.attention
    }
}

impl Work {
    pub fn of(example: &Example, network: &Config) -> Self {
        let (source, target, width) = (
            example.source.ids.len(),
            example.labels.len(),
            network.width,
        );
        let (encoder, decoder, reach) = (&network.encoder, &network.decoder, window(network) / 2);
        let band = source * source - source.saturating_sub(reach).pow(2);
        let decoding = target * (6 * width + 2 * decoder.feed_forward) + 2 * source * width;
        let products = |linear: usize, attention: usize| Products {
            linear: (width * linear) as f64,
            attention: (2 * width * attention) as f64,
        };
        Self {
            encoder: products(
                encoder.layers * source * (4 * width + 2 * encoder.feed_forward),
                encoder.layers * band,
            ),
            decoder: products(
                decoder.layers * decoding + target * network.vocabulary,
                decoder.layers * target * (source + target / 2),
            ),
        }
    }

    pub fn training(self, config: &TrainConfig) -> f64 {
        // Under an adapter, no large weight has a gradient.
        let linear = if config.lora_rank > 0 { 2.0 } else { 3.0 };
        let both_ways = |it: Products| linear * it.linear + 3.5 * it.attention;
        both_ways(self.decoder)
            + match (config.freeze_encoder, config.recompute) {
                (true, _) => 0.0,
                (_, true) => both_ways(self.encoder) + self.encoder.forward(),
                _ => both_ways(self.encoder),
            }
    }
}
