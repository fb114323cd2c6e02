//! From a ranking of a paper's sentences to what its slides are made from.

use paperdeck_data::{Document, Kind, RankedBullets, Rules, Section, Topic};
use paperdeck_extract::{Passages, Pool, Worded};

use crate::Found;

/// Passages that are this near in a title's ranking count as equally relevant to it.
const PASSAGES_ALIKE: usize = 2;

pub fn ranked<'a>(pool: &Pool, ranking: impl IntoIterator<Item = &'a Worded>) -> RankedBullets {
    let mut ranked = RankedBullets {
        is_ranking: true,
        ..RankedBullets::default()
    };
    for Worded { sentence, text } in ranking {
        let source = &pool.sentences[*sentence];
        ranked.best_first.push((source.topic, text.clone()));
        if *text != source.text {
            (ranked.sources.entry(text.clone())).or_insert_with(|| source.text.clone());
        }
    }
    ranked
}

/// Under each title, the best sentences of the passages that BM25 finds for it. A title that
/// names a topic gets only that topic's.
pub fn offers(
    paper: &Document,
    pool: &Pool,
    ranking: &[Worded],
    titles: &[&str],
) -> Vec<RankedBullets> {
    let passages = Passages::of(paper);
    let offer = |(found, title): (&Found, &&str)| {
        let order = found.passages.chunks(PASSAGES_ALIKE).flat_map(|alike| {
            ranking.iter().filter(|it| {
                let sentence = &pool.sentences[it.sentence].text;
                alike
                    .iter()
                    .any(|&at| passages.texts[at].contains(sentence))
            })
        });
        let named = topic_named_by(title);
        let is_of_topic = |it: &&Worded| Some(pool.sentences[it.sentence].topic) == named;
        let found: Vec<_> = order.collect();
        if !ranking.iter().any(|it| is_of_topic(&it)) {
            return ranked(pool, found);
        }
        let others = ranking.iter().filter(|it| !found.contains(it));
        ranked(
            pool,
            found.iter().copied().chain(others).filter(is_of_topic),
        )
    };
    let found = Found::by_words(&passages, titles);
    found.iter().zip(titles).map(offer).collect()
}

/// Such as Conclusion for "Future work". Method is what a title without a cue gets, so it says nothing.
fn topic_named_by(title: &str) -> Option<Topic> {
    let talk = Document {
        sections: vec![Section {
            heading: title.into(),
            ..Section::default()
        }],
        ..Document::default()
    };
    talk.topics(Rules::Default, Kind::Talk)[0].filter(|&it| it != Topic::Method)
}
