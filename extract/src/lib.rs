//! Internal to paperdeck, with no stable API: picking a paper's sentences and passages by their
//! words, with no neural network.

mod alignment;
mod coverage;
mod features;
mod forecast;
mod greedy;
mod oracle;
mod passages;
mod pool;
mod ranker;
mod ridge;
mod selection;
mod terms;
mod textrank;

use paperdeck_data::Summary;

pub use alignment::restatements;
pub use forecast::{Forecast, Worded};
pub use oracle::oracle;
pub use passages::Passages;
pub use pool::Pool;
pub use ranker::Ranker;
pub use selection::{Pick, Selection, best_first};
pub use terms::Collection;

#[derive(Clone, Debug, PartialEq)]
pub enum Extractor {
    /// The paper's first fifth.
    Lead20,
    TextRank,
    Ranker(Ranker),
}

impl Extractor {
    pub fn scores(&self, pool: &Pool) -> Vec<f64> {
        match self {
            Self::Lead20 => (0..pool.sentences.len()).map(|at| -(at as f64)).collect(),
            Self::TextRank => textrank::scores(pool),
            Self::Ranker(ranker) => ranker.scores(pool),
        }
    }

    pub fn selection(&self) -> Selection {
        match self {
            Self::Ranker(ranker) => ranker.selection,
            _ => Selection::default(),
        }
    }

    pub fn summary(&self, pool: &Pool) -> Summary {
        pool.summary(self.selection().choose(pool, &self.scores(pool)))
    }
}

#[cfg(test)]
mod tests {
    use paperdeck_data::{Document, Rules, Section};

    use super::*;

    pub fn pool(text: &str) -> Pool {
        let paper = Document {
            sections: vec![Section {
                text: text.into(),
                ..Section::default()
            }],
            ..Document::default()
        };
        Pool::of(&paper, Rules::Default)
    }

    #[test]
    fn any_paper_with_a_sentence_gets_a_summary() {
        let endless = "word ".repeat(5000);
        for text in ["One sentence.", "Η πρώτη.", endless.trim()] {
            let ranker = Extractor::Ranker(Ranker::built_in());
            for extractor in [Extractor::Lead20, Extractor::TextRank, ranker] {
                assert_eq!(extractor.summary(&pool(text)).text(), text);
            }
        }
    }

    #[test]
    fn a_fifth_is_kept() {
        let pool = pool(
            "Rain falls. Heaps need air and water. Crews turn heaps. Probes watch air. Water cools. Snow came.",
        );
        assert_eq!(
            Extractor::Lead20.summary(&pool).text(),
            "Rain falls.\nHeaps need air and water."
        );
        assert_eq!(best_first(&Extractor::TextRank.scores(&pool))[0], 1);
    }
}
