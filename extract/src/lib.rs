//! Internal to paperdeck, with no stable API: summarisers that pick a paper's sentences, and need
//! no network.

mod features;
mod oracle;
mod pool;
mod ranker;
mod ridge;
mod textrank;

use paperdeck_data::{Document, Rules, Summary, Topic};

pub use oracle::oracle;
pub use pool::Pool;
pub use ranker::Ranker;

/// The share of a paper's sentences that SciBERTSUM and its baselines keep.
const SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extractor {
    /// The paper's first fifth.
    Lead20,
    TextRank,
    Ranker,
}

impl Extractor {
    /// Every sentence, best first.
    pub fn ranking(self, paper: &Document, rules: Rules) -> Vec<(Topic, String)> {
        let pool = Pool::of(paper, rules);
        let order = self.order(&pool).into_iter().map(|it| &pool.sentences[it]);
        order.map(|it| (it.topic, it.text.clone())).collect()
    }

    pub fn summary(self, paper: &Document, rules: Rules) -> Summary {
        let pool = Pool::of(paper, rules);
        if self == Self::Ranker {
            return Ranker::built_in().summary(&pool);
        }
        let count = (SHARE * pool.sentences.len() as f64).ceil() as usize;
        pool.summary(self.order(&pool).into_iter().take(count))
    }

    fn order(self, pool: &Pool) -> Vec<usize> {
        match self {
            Self::Lead20 => (0..pool.sentences.len()).collect(),
            Self::TextRank => best_first(&textrank::scores(pool)),
            Self::Ranker => best_first(&Ranker::built_in().scores(pool)),
        }
    }
}

/// Of equals, the earlier.
fn best_first(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

#[cfg(test)]
mod tests {
    use paperdeck_data::Section;

    use super::*;

    pub fn paper(text: &str) -> Document {
        Document {
            sections: vec![Section {
                text: text.into(),
                ..Section::default()
            }],
            ..Document::default()
        }
    }

    #[test]
    fn any_paper_with_a_sentence_gets_a_summary() {
        let endless = "word ".repeat(5000);
        for text in ["One sentence.", "Η πρώτη.", endless.trim()] {
            for extractor in [Extractor::Lead20, Extractor::TextRank, Extractor::Ranker] {
                assert_eq!(extractor.summary(&paper(text), Rules::Default).text(), text);
            }
        }
    }

    #[test]
    fn a_fifth_is_kept() {
        let text = "Rain falls. Heaps need air and water. Crews turn heaps. Probes watch air. Water cools. Snow came.";
        let summary = |extractor: Extractor| extractor.summary(&paper(text), Rules::Default).text();
        assert_eq!(
            summary(Extractor::Lead20),
            "Rain falls.\nHeaps need air and water."
        );
        assert_eq!(
            Extractor::TextRank.ranking(&paper(text), Rules::Default)[0].1,
            "Heaps need air and water."
        );
    }
}
