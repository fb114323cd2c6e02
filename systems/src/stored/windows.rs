//! How a paper becomes the windows of sentences that a scorer reads.

use paperdeck_checkpoints::{BertDescription, TextError};
use paperdeck_data::{Document, Rules, sentences};
use paperdeck_extract::Pool;
use paperdeck_model::{SentencePosition, Text, Window};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// Of the title and the abstract, which stand before each window and are not scored.
const MOST_CONTEXT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub rules: Rules,
    pub use_abstract: bool,
    pub max_sentences: usize,
    pub global_share: f64,
    pub seed: u64,
}

impl Reading {
    /// All of `pool`, in order, in as few windows of like size as will hold it. Also counts the
    /// sentences that were too long for the encoder.
    pub fn windows(
        &self,
        paper: &Document,
        pool: &Pool,
        bert: &BertDescription,
    ) -> Result<(Vec<Window>, usize), TextError> {
        let mut cuts = 0;
        let mut encode = |text: &str, section| {
            let encoded = bert.encode(text, usize::MAX)?;
            cuts += usize::from(encoded.cut > 0);
            Ok(Text {
                ids: encoded.ids,
                section,
            })
        };
        let summary = sentences(&paper.summary)
            .into_iter()
            .filter(|_| self.use_abstract);
        let context = [paper.title.clone()]
            .into_iter()
            .chain(summary)
            .filter(|it| !it.is_empty());
        let context =
            (context.take(MOST_CONTEXT).map(|it| encode(&it, 0))).collect::<Result<Vec<_>, _>>()?;
        let count = pool.sentences.len();
        let mut placed = Vec::new();
        for (at, sentence) in pool.sentences.iter().enumerate() {
            let place = SentencePosition {
                in_paper: at,
                in_section: sentence.place,
                share: at as f32 / count as f32,
            };
            placed.push((encode(&sentence.text, 1 + sentence.topic as u32)?, place));
        }
        let size = count
            .div_ceil(count.div_ceil(self.max_sentences.max(1)).max(1))
            .max(1);
        let windows = placed.chunks(size).map(|part| {
            let (own, positions): (Vec<_>, _) = part.iter().cloned().unzip();
            Window {
                globals: self.globals(context.len() + own.len()),
                sentences: [context.clone(), own].concat(),
                context: context.len(),
                positions,
                ..Window::default()
            }
        });
        Ok((windows.collect(), cuts))
    }

    fn globals(&self, count: usize) -> Vec<usize> {
        let mut generator = ChaCha8Rng::seed_from_u64(self.seed);
        generator.set_stream(count as u64);
        let mut chosen: Vec<_> = (0..count).collect();
        chosen.shuffle(&mut generator);
        chosen.truncate((self.global_share * count as f64).round() as usize);
        chosen.sort_unstable();
        chosen
    }
}
