//! The one place where inference is compiled for each backend. Callers get a trait object, so
//! that editing them rebuilds no network.

use burn::backend::NdArray;
use burn_flex::Flex;

use crate::incremental::Incremental;
use crate::kernels::{Kernels, Noise};
use crate::search::{self, Settings, Unrankable};
use crate::{Config, Example, HostTensor, Seq2Seq, Source, Weights};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackendKind {
    /// The tuned CPU kernels.
    #[default]
    Flex,
    /// Plain tensor operations only.
    NdArray,
}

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

impl Runtime {
    pub fn engine(self, config: &Config, weights: Weights) -> Box<dyn Engine> {
        match self.backend {
            BackendKind::Flex => self.engine_on::<Flex>(config, weights),
            BackendKind::NdArray => self.engine_on::<NdArray>(config, weights),
        }
    }

    fn engine_on<B: Kernels>(self, config: &Config, weights: Weights) -> Box<dyn Engine> {
        let network = Seq2Seq::<B>::new(config, weights, &Default::default());
        Box::new(match self.precision {
            Precision::F32 => network,
            Precision::Int8 => network.rounded(),
        })
    }
}

/// A target's cross-entropy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scored {
    pub total: f64,
    pub tokens: usize,
}

impl Scored {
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
    /// The encoder's output, `[source tokens, width]`.
    fn encoded(&self, sources: &[Source]) -> HostTensor;

    /// Teacher-forced logits, `[target tokens, vocabulary]`.
    fn target_logits(&self, batch: &[Example]) -> HostTensor;

    fn score(&self, batch: &[Example]) -> Vec<Scored>;

    /// Each source's best hypothesis, with its start token and end token.
    fn generate(&self, sources: &[Source], search: &Settings) -> Result<Vec<Vec<u32>>, Unrankable>;
}

impl<B: Kernels> Engine for Seq2Seq<B> {
    fn encoded(&self, sources: &[Source]) -> HostTensor {
        HostTensor::of(self.encode(&sources.iter().collect::<Vec<_>>()))
    }

    fn target_logits(&self, batch: &[Example]) -> HostTensor {
        HostTensor::of(self.logits(batch))
    }

    fn score(&self, batch: &[Example]) -> Vec<Scored> {
        let losses = HostTensor::of(self.token_losses(batch, Noise::OFF));
        let mut losses = losses.values.into_iter().map(f64::from);
        (batch.iter().map(|example| example.labels.len()))
            .map(|tokens| Scored {
                total: losses.by_ref().take(tokens).sum(),
                tokens,
            })
            .collect()
    }

    fn generate(&self, sources: &[Source], search: &Settings) -> Result<Vec<Vec<u32>>, Unrankable> {
        let sources: Vec<_> = sources.iter().collect();
        let capacity = sources.len() * search.beams * search.max_length;
        let mut decoder = Incremental::new(self, &sources, capacity);
        // A step is a hundred short parallel calls. From inside the pool they start at once; from
        // outside, each would put this thread to sleep and wake another.
        rayon::scope(move |_| search::run(&mut decoder, sources.len(), search))
    }
}
