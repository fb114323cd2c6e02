//! The outputs of a frozen encoder, each computed once.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use burn::prelude::Tensor;

use crate::kernels::Kernels;
use crate::{HostTensor, Seq2Seq, Source};

/// Kept on the host, where there is more room than on a GPU, and where every device can read it.
#[derive(Default)]
pub struct EncoderCache(Mutex<HashMap<Source, Arc<OnceLock<HostTensor>>>>);

impl EncoderCache {
    /// What `network.encode(sources)` gives. Each source is encoded alone, so that its bits do not
    /// depend on the batch that it was first met in.
    pub fn encode<B: Kernels>(&self, network: &Seq2Seq<B>, sources: &[&Source]) -> Tensor<B, 2> {
        let parts = sources.iter().map(|&source| {
            let slot = {
                let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
                Arc::clone(slots.entry(source.clone()).or_default())
            };
            let encoded = slot.get_or_init(|| HostTensor::of(network.encode(&[source])));
            encoded.clone().on(&network.device())
        });
        Tensor::cat(parts.collect(), 0)
    }
}

impl fmt::Debug for EncoderCache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("EncoderCache")
    }
}
