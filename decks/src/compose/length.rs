//! How long a deck may be.

/// Upper limits.
#[derive(Clone, Copy, Debug)]
pub struct Length {
    /// With the title slide. Without it, a summary is shown whole, and a ranking gets twelve.
    pub slides: Option<usize>,
    pub bullets: usize,
}

impl Default for Length {
    fn default() -> Self {
        Self {
            slides: None,
            bullets: 5,
        }
    }
}
