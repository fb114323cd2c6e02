//! Dropout masks as a pure function of a seed and an element's index.
//!
//! Nothing is stored for the backward pass, a recomputed layer sees the mask it saw before,
//! and results depend on neither the thread count nor a backend's global generator.

/// Of the three rounds of a mask's hash.
pub(super) const MULTIPLIERS: [u32; 3] = [0x9E37_79B1, 0x85EB_CA6B, 0xC2B2_AE35];

/// The randomness of one forward pass, or of one part of it.
#[derive(Clone, Copy, Debug)]
pub struct Noise(Option<u64>);

impl Noise {
    /// No dropout, for evaluation.
    pub const OFF: Self = Self(None);

    pub fn seeded(seed: u64) -> Self {
        Self(Some(split_mix(seed)))
    }

    /// An independent stream for the part numbered `part`.
    pub fn fork(self, part: usize) -> Self {
        Self(self.0.map(|key| split_mix(key.wrapping_add(part as u64))))
    }

    pub fn dropout(self, rate: f32) -> Dropout {
        let rate = if self.0.is_some() { rate } else { 0.0 };
        Dropout {
            key: self.0.unwrap_or(0),
            threshold: (f64::from(rate) * 2f64.powi(32)) as u32,
            kept: 1.0 / (1.0 - rate),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Dropout {
    pub(super) key: u64,
    pub(super) threshold: u32,
    pub(super) kept: f32,
}

impl Dropout {
    pub fn is_off(self) -> bool {
        self.threshold == 0
    }

    /// An independent mask for the part numbered `part`.
    pub fn fork(self, part: usize) -> Self {
        Self {
            key: split_mix(self.key.wrapping_add(part as u64)),
            ..self
        }
    }

    /// Masks `values`, which start at element `first` of their tensor.
    #[inline(always)]
    pub(super) fn apply(self, values: &mut [f32], first: usize) {
        if !self.is_off() {
            for (offset, value) in values.iter_mut().enumerate() {
                *value *= self.factor(first + offset);
            }
        }
    }

    /// What multiplies element `index`. The hash is 32 bits wide so that it vectorises.
    #[inline(always)]
    pub fn factor(self, index: usize) -> f32 {
        let mut hash = (index as u32 ^ self.key as u32).wrapping_mul(MULTIPLIERS[0]);
        hash = (hash ^ (hash >> 16)).wrapping_add((self.key >> 32) as u32);
        hash = hash.wrapping_mul(MULTIPLIERS[1]);
        hash = (hash ^ (hash >> 13)).wrapping_mul(MULTIPLIERS[2]);
        if hash ^ (hash >> 16) >= self.threshold {
            self.kept
        } else {
            0.0
        }
    }
}

fn split_mix(seed: u64) -> u64 {
    let mut hash = seed.wrapping_add(0x9E37_79B9_7F4A_7C15);
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    hash ^ (hash >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forks_drop_their_share_independently() {
        let noise = Noise::seeded(7);
        let [first, second] = [0, 1].map(|part| noise.fork(part).dropout(0.25));
        let share = |dropped: &dyn Fn(usize) -> bool| {
            (0..200_000).filter(|&index| dropped(index)).count() as f64 / 200_000.0
        };
        assert!((share(&|i| first.factor(i) == 0.0) - 0.25).abs() < 0.005);
        let both = share(&|i| first.factor(i) + second.factor(i) == 0.0);
        assert!((both - 0.0625).abs() < 0.003);
        let neighbours = share(&|i| first.factor(i) + first.factor(i + 1) == 0.0);
        assert!((neighbours - 0.0625).abs() < 0.003);
    }

    #[test]
    fn evaluation_keeps_everything_unscaled() {
        let dropout = Noise::OFF.fork(3).dropout(0.5);
        assert!((0..1000).all(|index| dropout.factor(index) == 1.0));
    }
}
