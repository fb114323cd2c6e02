//! Low-rank adapters (LoRA): each adapted layer's weight `W` becomes `W + alpha / rank × up · down`.

use std::collections::BTreeMap;

use burn_flex::Flex;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::kernels::Kernels;
use crate::layers::{Factors, Linear};
use crate::{Config, HostTensor, Parameters, Seq2Seq, Weights};

/// The last part of the path of each layer that can be adapted.
pub const ADAPTABLE: [&str; 6] = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"];

#[derive(Clone, Debug)]
pub struct Adapter {
    pub rank: usize,
    pub alpha: f64,
    /// By the layer's path, such as `decoder.layers.0.fc1`.
    pub layers: BTreeMap<String, Factors>,
}

impl Config {
    /// The path and `[outputs, inputs]` of each layer that can be adapted. The global tokens' own
    /// projections cannot: they serve one token in thousands.
    pub fn adaptable_layers(&self) -> BTreeMap<String, [usize; 2]> {
        let layers = self.shapes().into_iter().filter_map(|(path, shape)| {
            let layer = path.strip_suffix(".weight")?;
            let fits = ADAPTABLE.contains(&layer.rsplit('.').next()?);
            (fits && !layer.contains("global_attn")).then(|| (layer.into(), [shape[0], shape[1]]))
        });
        layers.collect()
    }
}

impl Adapter {
    /// An adapter that changes nothing yet, drawn as PEFT draws it.
    pub fn new(layers: BTreeMap<String, [usize; 2]>, rank: usize, alpha: f64, seed: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        let layers = layers.into_iter().map(|(path, [outputs, inputs])| {
            let bound = (inputs as f32).sqrt().recip();
            let values = (0..rank * inputs).map(|_| generator.random_range(-bound..bound));
            let down = HostTensor {
                shape: vec![rank, inputs],
                values: values.collect(),
            };
            let up = HostTensor {
                shape: vec![outputs, rank],
                values: vec![0.0; outputs * rank],
            };
            (path, Factors { down, up })
        });
        Self {
            rank,
            alpha,
            layers: layers.collect(),
        }
    }

    pub fn merged_into(&self, base: Weights, config: &Config) -> Weights {
        let network = Seq2Seq::<Flex>::new(config, base, &Default::default());
        network.with_adapter(self).merged().weights()
    }
}

impl<B: Kernels> Seq2Seq<B> {
    /// From here on only the adapter is trained.
    pub fn with_adapter(self, adapter: &Adapter) -> Self {
        let mut network = self.freezing(&|_| true);
        let scale = (adapter.alpha / adapter.rank as f64) as f32;
        for (path, layer) in network.linear_layers() {
            if let Some(factors) = adapter.layers.get(&path) {
                layer.adapt(factors.clone(), scale);
            }
        }
        network
    }

    /// The adapter added into the weights, which then cost nothing more to run. Only the adapted
    /// layers are copied: the rest stay shared with any clone of this network.
    pub fn merged(mut self) -> Self {
        self.linear_layers().for_each(|(_, layer)| layer.merge());
        self
    }

    /// The adapter's present values.
    pub fn factors(&self) -> BTreeMap<String, Factors> {
        let mut network = self.clone();
        (network.linear_layers())
            .filter_map(|(path, layer)| Some((path, layer.factors()?)))
            .collect()
    }

    fn linear_layers(&mut self) -> impl Iterator<Item = (String, &mut Linear<B>)> {
        let encoder = (self.encoder.layers.iter_mut().enumerate())
            .map(|(index, layer)| (format!("encoder.layers.{index}"), layer.linear_layers()));
        let decoder = (self.decoder.layers.iter_mut().enumerate())
            .map(|(index, layer)| (format!("decoder.layers.{index}"), layer.linear_layers()));
        encoder.chain(decoder).flat_map(|(prefix, layers)| {
            (layers.into_iter()).map(move |(name, layer)| (format!("{prefix}.{name}"), layer))
        })
    }
}
