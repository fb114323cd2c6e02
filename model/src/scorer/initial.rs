//! A head's first weights. With a hundred papers to learn from, it starts as a function that is
//! simple and smooth: every score alike, layers that pass their input on, and neighbouring rows of
//! a table that resemble each other.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::config::ScorerConfig;
use crate::{BertConfig, HostTensor, Weights};

/// The logit of the share of sentences that an oracle takes.
const PRIOR: f32 = -1.8;
const AT_ZERO: [&str; 9] = [
    ".bias",
    ".change",
    "out_proj.weight",
    "fc2.weight",
    "output.weight",
    "pooling.weight",
    "salience.weight",
    "novelty.weight",
    "token_sections.weight",
];

impl ScorerConfig {
    pub fn initial_weights(&self, bert: &BertConfig, seed: u64) -> Weights {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        let tensors = self.shapes(bert).into_iter().map(|(path, shape)| {
            let (rows, columns) = (shape[0], shape[shape.len() - 1]);
            let bound = (columns as f32).sqrt().recip();
            let values = (0..shape.iter().product()).map(|at: usize| match &path {
                path if path.ends_with("output.bias") => PRIOR,
                path if AT_ZERO.iter().any(|it| path.ends_with(it)) => 0.0,
                path if path.ends_with("norm.weight") => 1.0,
                path if path.ends_with("_table.weight") => wave(at / columns, rows, at % columns),
                _ => generator.random_range(-bound..bound),
            });
            let values = values.collect();
            (path, HostTensor { shape, values })
        });
        tensors.collect()
    }
}

/// Cosines of the row's logarithm, since early rows differ most. Finer ones are fainter.
fn wave(row: usize, rows: usize, column: usize) -> f32 {
    let (along, turns) = (
        (1.0 + row as f32).ln() / (rows as f32).ln(),
        1.0 + column as f32,
    );
    3.0 * (std::f32::consts::PI * along * turns).cos() / turns
}
