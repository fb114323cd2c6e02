//! Decoding one token at a time, from caches.

use burn::prelude::Tensor;

use crate::decoder::Memory;
use crate::kernels::{Ancestry, Kernels, Noise, Pattern, Qkv, Ranking, Span};
use crate::layers::{KeysAndValues, Projections};
use crate::search::{Continuations, Extension};
use crate::{Seq2Seq, Source};

/// The decoder's state for a batch of sources.
///
/// The self-attention caches only grow. When beams are reordered no key moves: each beam keeps
/// the list of the cache rows that its ancestors wrote.
pub struct Incremental<'a, B: Kernels> {
    network: &'a Seq2Seq<B>,
    source_lengths: Vec<usize>,
    /// For each layer, computed once and shared by all beams of a source.
    memories: Vec<KeysAndValues<B>>,
    caches: Vec<KeysAndValues<B>>,
    used_rows: usize,
    /// For each hypothesis of the last step, its cache rows.
    ancestries: Vec<Vec<u32>>,
}

impl<'a, B: Kernels> Incremental<'a, B> {
    /// `capacity` is the most extensions that all steps together will bring.
    pub fn new(network: &'a Seq2Seq<B>, sources: &[&Source], capacity: usize) -> Self {
        let encoded = network.encode(sources);
        let shape = network.decoder.frame.shape;
        let empty = || {
            Tensor::zeros(
                [capacity, shape.heads * shape.head_width],
                &encoded.device(),
            )
        };
        let layers = &network.decoder.layers;
        Self {
            network,
            source_lengths: sources.iter().map(|source| source.ids.len()).collect(),
            memories: (layers.iter())
                .map(|layer| layer.encoder_attn.keys_and_values(encoded.clone()))
                .collect(),
            caches: (layers.iter())
                .map(|_| KeysAndValues {
                    keys: empty(),
                    values: empty(),
                })
                .collect(),
            used_rows: 0,
            ancestries: Vec::new(),
        }
    }

    /// A row of next-token logits for each extension.
    pub fn logits(&mut self, extensions: &[Extension]) -> Tensor<B, 2> {
        let (network, shape) = (self.network, self.network.decoder.frame.shape);
        let first_row = self.used_rows;
        self.used_rows += extensions.len();
        self.ancestries = (extensions.iter().zip(first_row as u32..))
            .map(|(extension, row)| match extension.parent {
                Some(parent) => [self.ancestries[parent].as_slice(), &[row]].concat(),
                None => vec![row],
            })
            .collect();
        let mut spans: Vec<_> = (self.source_lengths.iter())
            .map(|&length| Span::new(0, length))
            .collect();
        for extension in extensions {
            spans[extension.source].queries += 1;
        }
        let plan = network.decoder_plan(Pattern::Full, spans, Noise::OFF);

        let ids: Vec<u32> = extensions.iter().map(|it| it.token).collect();
        let positions = self.ancestries.iter().map(|rows| rows.len() - 1);
        let mut hidden = (network.decoder).enter(network.embed_tokens(&ids), positions, Noise::OFF);
        let bias = network.decoder.bias();
        let seen = Ancestry {
            heads: shape.heads,
            scale: shape.scale,
            rows: &self.ancestries,
        };
        // Taken out, because a cache is written in place only while nothing else holds it.
        let states = std::mem::take(&mut self.caches)
            .into_iter()
            .zip(&self.memories);
        for (layer, (cache, memory)) in network.decoder.layers.iter().zip(states) {
            let attend = |own: &Projections<B>, input: Tensor<B, 2>| {
                let new = own.keys_and_values(input.clone());
                let cache = KeysAndValues {
                    keys: B::write_rows(cache.keys, first_row, new.keys),
                    values: B::write_rows(cache.values, first_row, new.values),
                };
                self.caches.push(cache.clone());
                let bias = bias.clone();
                B::attend_rows(
                    Qkv {
                        bias,
                        ..own.against(input, cache)
                    },
                    seen,
                )
            };
            let memory = Memory {
                projected: memory.clone(),
                plan: &plan,
            };
            hidden = layer.forward(hidden, attend, memory, Noise::OFF);
        }
        B::project(network.finish_decoding(hidden, Noise::OFF), network.head())
    }
}

impl<B: Kernels> Continuations for Incremental<'_, B> {
    fn rank(
        &mut self,
        extensions: &[Extension],
        banned: &[Vec<u32>],
        count: usize,
    ) -> Vec<Ranking> {
        B::rank(self.logits(extensions), banned, count)
    }
}
