//! What a summariser hands to the layout.

use std::collections::HashMap;

use crate::{Summary, Topic};

#[derive(Clone, Debug, Default)]
pub struct RankedBullets {
    pub best_first: Vec<(Topic, String)>,
    /// A ranking of the whole paper, of which a deck takes the top; a summary is shown whole.
    pub is_ranking: bool,
    /// Of a ranking: the words that its deck has, unless a number of slides is asked for.
    pub usual_words: Option<usize>,
    /// A bullet from the abstract goes where the paper's text is most like it.
    pub spreads_abstract: bool,
    /// For a bullet that was cut from a sentence, that sentence.
    pub sources: HashMap<String, String>,
}

impl From<Summary> for RankedBullets {
    /// A topic's first bullets are taken to be its best.
    fn from(summary: Summary) -> Self {
        let mut bullets: Vec<_> = (summary.bullets.into_iter())
            .flat_map(|(topic, bullets)| {
                let count = bullets.len();
                bullets
                    .into_iter()
                    .enumerate()
                    .map(move |(place, text)| (1000 * place / count, topic, text))
            })
            .collect();
        bullets.sort_by_key(|it| it.0);
        Self {
            best_first: bullets.into_iter().map(|it| (it.1, it.2)).collect(),
            ..Self::default()
        }
    }
}
