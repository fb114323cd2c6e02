//! Inference behind a trait object, on whichever backend.

use burn::prelude::Tensor;

use crate::incremental::Incremental;
use crate::kernels::{Kernels, Noise};
use crate::network::sources_of;
use crate::search::{self, Settings, Unrankable};
use crate::{
    Adapter, BackendKind, BackendTask, Config, EncoderCache, Example, HostTensor, Seq2Seq, Source,
    TrainingBackend, Unavailable, Weights,
};

/// How a decoding step's weights are held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    F32,
    /// Eight bits, with a scale for each 64 weights. Activations stay in `f32`.
    Int8,
}

/// How a network is run for inference.
#[derive(Clone, Copy, Debug, Default)]
pub struct Runtime {
    pub backend: BackendKind,
    pub precision: Precision,
}

impl BackendKind {
    pub fn engine(self, config: &Config, weights: Weights) -> Result<Box<dyn Engine>, Unavailable> {
        struct Load<'a>(&'a Config, Weights);
        impl BackendTask for Load<'_> {
            type Output = Box<dyn Engine>;

            fn run<B: TrainingBackend>(self, devices: Vec<B::Device>) -> Box<dyn Engine> {
                Box::new(Seq2Seq::<B::InnerBackend>::new(self.0, self.1, &devices[0]))
            }
        }
        self.run(1, Load(config, weights))
    }
}

/// A summed loss, and how many tokens, sentences or answers it is of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scored {
    pub total: f64,
    pub tokens: usize,
}

impl Scored {
    pub(crate) fn of<B: Kernels>(losses: Tensor<B, 1>) -> Self {
        let losses = HostTensor::of(losses).values;
        Self {
            tokens: losses.len(),
            total: losses.into_iter().map(f64::from).sum(),
        }
    }

    pub fn mean(self) -> f64 {
        self.total / self.tokens as f64
    }
}

impl std::iter::Sum for Scored {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            total: sum.total + part.total,
            tokens: sum.tokens + part.tokens,
        })
    }
}

/// A loaded network, on whichever backend. Batches are not empty.
pub trait Engine: Send {
    /// Another engine, with `adapter` merged in. Both share the weights that it leaves alone.
    fn adapted(&self, adapter: &Adapter) -> Box<dyn Engine>;

    fn with_precision(self: Box<Self>, precision: Precision) -> Box<dyn Engine>;

    /// The encoder's output, `[source tokens, width]`.
    fn encoded(&self, sources: &[Source]) -> HostTensor;

    /// Teacher-forced logits, `[target tokens, vocabulary]`.
    fn target_logits(&self, batch: &[Example]) -> HostTensor;

    fn score(&self, batch: &[Example]) -> Vec<Scored>;

    /// Each source's best hypothesis, with its start token and end token.
    fn generate(&self, sources: &[Source], search: &Settings) -> Result<Vec<Vec<u32>>, Unrankable>;
}

impl<B: Kernels> Engine for Seq2Seq<B> {
    fn adapted(&self, adapter: &Adapter) -> Box<dyn Engine> {
        Box::new(self.clone().with_adapter(adapter).merged())
    }

    fn with_precision(self: Box<Self>, precision: Precision) -> Box<dyn Engine> {
        match precision {
            Precision::F32 => self,
            Precision::Int8 => Box::new(self.rounded()),
        }
    }

    fn encoded(&self, sources: &[Source]) -> HostTensor {
        HostTensor::of(self.encode(&sources.iter().collect::<Vec<_>>()))
    }

    fn target_logits(&self, batch: &[Example]) -> HostTensor {
        HostTensor::of(self.logits(batch))
    }

    fn score(&self, batch: &[Example]) -> Vec<Scored> {
        self.score_with(batch, None)
    }

    fn generate(&self, sources: &[Source], search: &Settings) -> Result<Vec<Vec<u32>>, Unrankable> {
        let sources: Vec<_> = sources.iter().collect();
        let capacity = sources.len() * search.beams * search.max_length;
        let mut decoder = Incremental::new(self, &sources, capacity);
        B::hosting(move || search::run(&mut decoder, sources.len(), search))
    }
}

impl<B: Kernels> Seq2Seq<B> {
    /// `Engine::score`, with the encoder's outputs from `cache` if there is one.
    pub fn score_with(&self, batch: &[Example], cache: Option<&EncoderCache>) -> Vec<Scored> {
        let decoded = match cache {
            Some(cache) => self.decode(cache.encode(self, &sources_of(batch)), batch, Noise::OFF),
            None => self.forward(batch, Noise::OFF),
        };
        let losses = HostTensor::of(self.losses_of(decoded, batch, 0.0));
        let mut losses = losses.values.into_iter().map(f64::from);
        (batch.iter().map(|example| example.labels.len()))
            .map(|tokens| Scored {
                total: losses.by_ref().take(tokens).sum(),
                tokens,
            })
            .collect()
    }
}
