//! Dynamic loss scaling. Half precision loses small gradients, so the loss is multiplied by as
//! much as does not make the large ones overflow.

use serde::{Deserialize, Serialize};

/// PyTorch waits 2,000 steps, which is longer than most runs on this little data.
const STEPS_TO_GROW: usize = 200;
/// bf16 hardly overflows, so its scale needs a ceiling.
const LARGEST: f32 = (1 << 24) as f32;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scaler {
    pub scale: f32,
    clean_steps: usize,
}

impl Scaler {
    pub fn new(scale: f32) -> Self {
        Self {
            scale,
            clean_steps: 0,
        }
    }

    /// The scaler for the next step. None if even an unscaled loss overflows.
    pub fn after(self, overflowed: bool) -> Option<Self> {
        if overflowed {
            (self.scale > 1.0).then(|| Self::new(self.scale / 2.0))
        } else if self.clean_steps + 1 >= STEPS_TO_GROW && self.scale < LARGEST {
            Some(Self::new(self.scale * 2.0))
        } else {
            Some(Self {
                clean_steps: self.clean_steps + 1,
                ..self
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_halves_at_an_overflow_and_doubles_after_enough_clean_steps() {
        let clean =
            |scaler, steps| (0..steps).fold(scaler, |it: Scaler, _| it.after(false).unwrap());
        let lowered = clean(Scaler::new(8.0), 150).after(true).unwrap();
        assert_eq!(
            [0, 199, 200].map(|steps| clean(lowered, steps).scale),
            [4.0, 4.0, 8.0]
        );
        assert_eq!(clean(lowered, 9000).scale, LARGEST);
        assert!(Scaler::new(1.0).after(true).is_none());
    }
}
