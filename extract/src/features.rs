//! What the ranker knows of a sentence: its place, its form, and how central its words are.

use std::collections::HashMap;

use paperdeck_data::Topic;
use paperdeck_data::cleaning::symbol_share;

use crate::pool::{Pool, Sentence, Word, counts};
use crate::textrank;

const CUES: [(&str, &str); 7] = [
    ("says_we", "we our"),
    (
        "says_proposal",
        "propose present introduce contribution novel new goal aim",
    ),
    (
        "says_gain",
        "outperform improve improvement best better achieve significantly gain",
    ),
    ("says_finding", "show find suggest demonstrate indicate"),
    ("says_future", "future plan"),
    ("says_pointer", "table figure fig section equation appendix"),
    ("says_citation", "al"),
];

type Counts<'a> = HashMap<&'a [Word], usize>;

/// Each sentence's features, by name.
pub fn of(pool: &Pool) -> Vec<Vec<(&'static str, f64)>> {
    let texts = |topic: Option<Topic>| {
        let sentences = pool
            .sentences
            .iter()
            .filter(move |it| topic.is_none_or(|topic| it.topic == topic));
        sentences.map(|it| &it.words[..])
    };
    let (words, pairs) = (counts(texts(None), 1), counts(texts(None), 2));
    let (title, headings) = (
        counts([&pool.title[..]], 1),
        counts(pool.headings.iter().map(Vec::as_slice), 1),
    );
    let (summary, summary_pairs) = (
        counts([&pool.summary[..]], 1),
        counts([&pool.summary[..]], 2),
    );
    let [conclusion, introduction] =
        [Topic::Conclusion, Topic::Introduction].map(|it| counts(texts(Some(it)), 1));
    let cues = CUES.map(|(name, list)| (name, pool.words_of(list)));
    let mut lengths = vec![0.0; pool.headings.len()];
    pool.sentences
        .iter()
        .for_each(|it| lengths[it.section] += 1.0);
    let (total, centrality) = (pool.sentences.len() as f64, textrank::scores(pool));

    let described = pool.sentences.iter().enumerate().map(|(index, sentence)| {
        let Sentence {
            text,
            topic,
            words: own,
            section,
            place,
        } = sentence;
        let telling: Vec<_> = own.windows(1).filter(|it| pool.is_telling(it[0])).collect();
        let own_pairs: Vec<_> = own
            .windows(2)
            .filter(|it| it.iter().any(|&it| pool.is_telling(it)))
            .collect();
        let mean = |grams: &[&[Word]], counts: &Counts<'_>, value: fn(usize) -> f64| {
            let sum: f64 = grams
                .iter()
                .map(|it| value(counts.get(it).copied().unwrap_or(0)))
                .sum();
            // A very short sentence proves little.
            sum / (grams.len() + 1) as f64
        };
        let found = |counts: &Counts<'_>| mean(&telling, counts, |it| flag(it > 0));
        let elsewhere =
            |counts: &Counts<'_>, of: Topic| if *topic == of { 0.0 } else { found(counts) };
        let share = |test: fn(&str) -> bool| {
            text.split(' ').filter(|it| test(it)).count() as f64 / text.split(' ').count() as f64
        };
        let length = (own.len().clamp(1, 80) as f64).ln();
        let mut features = vec![
            ("in_introduction", flag(*topic == Topic::Introduction)),
            ("in_result", flag(*topic == Topic::Result)),
            ("in_conclusion", flag(*topic == Topic::Conclusion)),
            ("place_in_paper", index as f64 / total),
            ("place_in_section", (1.0 + *place as f64).ln()),
            ("share_of_section_before", *place as f64 / lengths[*section]),
            ("opens_section", flag(*place == 0)),
            ("section_length", f64::ln(lengths[*section])),
            ("length", length),
            ("length_squared", length * length),
            ("symbols", symbol_share(text)),
            ("numbers", share(|it| it.contains(char::is_numeric))),
            ("capitals", share(|it| it.starts_with(char::is_uppercase))),
            ("single_letters", share(|it| it.chars().count() == 1)),
            (
                "telling_words",
                telling.len() as f64 / own.len().max(1) as f64,
            ),
            ("has_bracket", flag(text.contains('('))),
            ("has_colon", flag(text.contains(':'))),
            ("has_quote", flag(text.contains(['"', '“']))),
            ("is_question", flag(text.ends_with('?'))),
            ("centrality", centrality[index]),
            (
                "word_frequency",
                mean(&telling, &words, |it| (it as f64).ln()),
            ),
            (
                "pair_frequency",
                mean(&own_pairs, &pairs, |it| (it as f64).ln()),
            ),
            (
                "words_used_once",
                mean(&telling, &words, |it| flag(it == 1)),
            ),
            (
                "pairs_used_once",
                mean(&own_pairs, &pairs, |it| flag(it == 1)),
            ),
            ("words_in_title", found(&title)),
            ("words_in_abstract", found(&summary)),
            (
                "pairs_in_abstract",
                mean(&own_pairs, &summary_pairs, |it| flag(it > 0)),
            ),
            ("words_in_headings", found(&headings)),
            (
                "words_in_own_heading",
                found(&counts([&pool.headings[*section][..]], 1)),
            ),
            (
                "words_in_introduction",
                elsewhere(&introduction, Topic::Introduction),
            ),
            (
                "words_in_conclusion",
                elsewhere(&conclusion, Topic::Conclusion),
            ),
        ];
        features.extend(
            cues.iter()
                .map(|(name, cue)| (*name, flag(own.iter().any(|it| cue.contains(it))))),
        );
        features
    });
    described.collect()
}

fn flag(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}
