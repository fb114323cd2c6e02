//! D2S's dense retriever: one BERT for queries, passages and headings.

use burn::optim::GradientsParams;
use burn::prelude::Tensor;
use serde::{Deserialize, Serialize};

use crate::bert::{Embeds, Pass, gradients_through};
use crate::kernels::{Dense, Kernels, Noise, Targets};
use crate::layers::or_zeros;
use crate::{
    BackendKind, BackendTask, Bert, BertConfig, Chunking, HostTensor, Pooling, Scored, Text,
    TextOptions, TrainingBackend, Unavailable, Weights,
};

const EACH_ALONE: Chunking = Chunking {
    texts: 1,
    pooling: Pooling::Mean,
};
/// Of a passage's relevance; the rest is its own similarity.
const HEADING_SHARE: f32 = 0.25;
/// Cosines lie too close together for a softmax as they are.
const SHARPNESS: f32 = 20.0;

/// Some queries against the passages of one paper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    /// The queries, then the passages, then the headings.
    pub texts: Vec<Text>,
    pub queries: usize,
    /// For each passage, its heading's place among the headings.
    pub headings: Vec<u32>,
    /// For training: queries, each with a passage that answers it.
    pub answers: Vec<(u32, u32)>,
}

pub trait RetrievalEngine: Send {
    /// `[queries, passages]`.
    fn relevance(&self, lookup: &Lookup) -> HostTensor;
}

impl BackendKind {
    pub fn retriever(
        self,
        config: &BertConfig,
        weights: Weights,
    ) -> Result<Box<dyn RetrievalEngine>, Unavailable> {
        struct Load<'a>(&'a BertConfig, Weights);
        impl BackendTask for Load<'_> {
            type Output = Box<dyn RetrievalEngine>;

            fn run<B: TrainingBackend>(self, devices: Vec<B::Device>) -> Self::Output {
                Box::new(Bert::<B::InnerBackend>::new(self.0, self.1, &devices[0]))
            }
        }
        self.run(1, Load(config, weights))
    }
}

impl<B: Kernels> Embeds<B> for Bert<B> {
    fn embed(&self, pass: &Pass<'_>, noise: Noise) -> Tensor<B, 2> {
        let vectors = self.pooled(pass, EACH_ALONE.pooling, None, noise);
        vectors.clone() / ((vectors.clone() * vectors).sum_dim(1) + 1e-12).sqrt()
    }
}

impl<B: Kernels> RetrievalEngine for Bert<B> {
    fn relevance(&self, lookup: &Lookup) -> HostTensor {
        let vectors = self.embed_all(&self.passes(&lookup.texts, EACH_ALONE), Noise::OFF);
        let queries = vectors.clone().narrow(0, 0, lookup.queries);
        HostTensor::of(B::project(queries, passages(vectors, lookup)))
    }
}

impl<B: Kernels> Bert<B> {
    /// The cross-entropy of each answer among the paper's passages.
    pub fn retrieval_loss(&self, lookup: &Lookup) -> Scored {
        let vectors = self.embed_all(&self.passes(&lookup.texts, EACH_ALONE), Noise::OFF);
        Scored::of(losses(vectors, lookup))
    }
}

impl<B: TrainingBackend> Bert<B> {
    pub fn retrieval_gradients(
        &self,
        lookup: &Lookup,
        options: TextOptions,
    ) -> (f32, GradientsParams) {
        let passes = self.passes(&lookup.texts, EACH_ALONE);
        gradients_through(self, &passes, options, |vectors| losses(vectors, lookup))
    }
}

/// A layer with an output for each passage.
fn passages<B: Kernels>(vectors: Tensor<B, 2>, lookup: &Lookup) -> Dense<B> {
    let (first, count) = (lookup.queries, lookup.headings.len());
    let rows: Vec<u32> = (lookup.headings.iter())
        .map(|at| at + (first + count) as u32)
        .collect();
    let weight = vectors.clone().narrow(0, first, count) * (1.0 - HEADING_SHARE)
        + B::lookup(vectors, &rows) * HEADING_SHARE;
    Dense {
        bias: or_zeros(None, &weight),
        weight,
        int8: None,
        half: None,
    }
}

fn losses<B: Kernels>(vectors: Tensor<B, 2>, lookup: &Lookup) -> Tensor<B, 1> {
    let (queries, ids): (Vec<u32>, Vec<u32>) = lookup.answers.iter().copied().unzip();
    let queries = B::lookup(vectors.clone(), &queries) * SHARPNESS;
    let targets = Targets {
        ids: &ids,
        smoothing: 0.0,
    };
    B::cross_entropy(queries, passages(vectors, lookup), targets)
}
