//! Which stream of noise each part of a network draws its dropout masks from.

use crate::kernels::Noise;

/// The parts of a forward pass that draw dropout masks, numbered apart.
pub(crate) enum DropoutSite {
    SourceEmbedding,
    TargetEmbedding,
    Encoder(usize),
    Decoder(usize),
}

impl DropoutSite {
    pub(crate) fn of(self, noise: Noise) -> Noise {
        noise.fork(match self {
            Self::SourceEmbedding => 0,
            Self::TargetEmbedding => 1,
            Self::Encoder(layer) => 2 + 2 * layer,
            Self::Decoder(layer) => 3 + 2 * layer,
        })
    }
}
