//! What a paper shows of each of its words and pairs of words: how often, where and how it uses them.

use std::collections::{BTreeMap, BTreeSet};

use paperdeck_data::Topic;
use paperdeck_data::cleaning::symbol_share;
use paperdeck_eval::stemmed_words;

use super::ngram_stats::NgramStats;
use crate::coverage::likelihoods;
use crate::pool::{Pool, Sentence, Word, counts};

/// One gram's uses, summed.
#[derive(Default)]
struct Uses {
    count: f32,
    by_topic: [f32; 4],
    sections: BTreeSet<usize>,
    first_place: f32,
    last_place: f32,
    /// Of the sentences that have it.
    likelihood: f32,
    best_likelihood: f32,
    symbols: f32,
    sentence_length: f32,
    place_in_section: f32,
    place_in_sentence: f32,
    /// Of its tokens' `Shape`s.
    shapes: [f32; 4],
}

/// Capitalised, in brackets, after a mark, and hyphenated to the token before.
type Shape = [bool; 4];

/// The features of a word, and of a pair.
pub const WIDTHS: [usize; 2] = [32, 76];

/// Stored trees name features by their place, so a new one goes last.
pub fn of<'a>(
    pool: &'a Pool,
    scores: &[f64],
    stats: &NgramStats,
) -> BTreeMap<&'a [Word], Vec<f32>> {
    let uses = gather(pool, scores);
    let total = pool.sentences.iter().map(|it| it.words.len());
    let total = total.sum::<usize>() as f32;
    let elsewhere = [1, 2].map(|size| {
        let headings = pool.headings.iter().map(Vec::as_slice);
        [
            counts([&pool.title[..]], size),
            counts([&pool.summary[..]], size),
            counts([&pool.pruned[..]], size),
            counts(headings, size),
        ]
    });
    let summed = |gram: &[Word]| {
        let (own, stems) = (&uses[gram], pool.stems(gram));
        let rates = stats.of_gram(&stems);
        let mut features = vec![
            own.count,
            own.likelihood / total,
            own.count / rates[3].max(1.0),
            own.count * -(rates[0] + 0.01).ln(),
            stems.chars().count() as f32,
            f32::from(stems.starts_with(char::is_numeric)),
        ];
        features.extend(rates);
        let others = elsewhere[gram.len() - 1].iter();
        features.extend(others.map(|it| it.get(gram).copied().unwrap_or(0) as f32));
        features
    };
    let words = uses.keys().filter(|it| it.len() == 1);
    let words: BTreeMap<_, _> = words.map(|&it| (it[0], summed(it))).collect();
    let described = uses.iter().map(|(&gram, own)| {
        let mut features = summed(gram);
        features.extend(own.by_topic);
        features.extend([
            total,
            own.sections.len() as f32,
            own.first_place,
            own.last_place,
            own.best_likelihood,
        ]);
        let sums = [
            own.likelihood,
            own.symbols,
            own.sentence_length,
            own.place_in_section,
            own.place_in_sentence,
        ];
        features.extend(sums.iter().chain(&own.shapes).map(|it| it / own.count));
        if let [first, second] = gram {
            let [first, second] = [first, second].map(|it| &words[it]);
            features.extend([own.count / first[0], own.count / second[0]]);
            features.extend(first.iter().chain(second));
            features.extend(first.iter().zip(second).map(|(a, b)| a.min(*b)));
        }
        (gram, features)
    });
    described.collect()
}

fn gather<'a>(pool: &'a Pool, scores: &[f64]) -> BTreeMap<&'a [Word], Uses> {
    let (mut all, sentences) = (BTreeMap::<_, Uses>::new(), pool.sentences.len() as f32);
    for (at, (sentence, likelihood)) in pool.sentences.iter().zip(likelihoods(scores)).enumerate() {
        let Sentence { words, text, .. } = sentence;
        let (shapes, symbols) = (shapes(text), symbol_share(text) as f32);
        let topic = Topic::ALL.iter().position(|&it| it == sentence.topic);
        for size in [1, 2] {
            for (start, gram) in words.windows(size).enumerate() {
                let (uses, place) = (all.entry(gram).or_default(), at as f32 / sentences);
                if uses.count == 0.0 {
                    uses.first_place = place;
                }
                uses.count += 1.0;
                uses.last_place = place;
                uses.by_topic[topic.unwrap_or(0)] += 1.0;
                uses.sections.insert(sentence.section);
                uses.likelihood += likelihood as f32;
                uses.best_likelihood = uses.best_likelihood.max(likelihood as f32);
                uses.symbols += symbols;
                uses.sentence_length += words.len() as f32;
                uses.place_in_section += sentence.place as f32;
                uses.place_in_sentence += start as f32;
                let shape = shapes.get(start + size - 1).copied().unwrap_or_default();
                for (sum, holds) in uses.shapes.iter_mut().zip(shape) {
                    *sum += f32::from(holds);
                }
            }
        }
    }
    all
}

/// One for each word that ROUGE finds in `text`.
fn shapes(text: &str) -> Vec<Shape> {
    let (mut shapes, mut depth, mut gap) = (Vec::new(), 0usize, String::new());
    for piece in text.split_inclusive(|it: char| !it.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|it: char| !it.is_ascii_alphanumeric());
        if !stemmed_words(word).is_empty() {
            shapes.push([
                !shapes.is_empty() && word.contains(char::is_uppercase),
                depth > 0,
                !["", " ", "-"].contains(&&*gap),
                gap == "-",
            ]);
            gap.clear();
        }
        gap += &piece[word.len()..];
        depth += usize::from(piece.ends_with(['(', '[']));
        depth = depth.saturating_sub(usize::from(piece.ends_with([')', ']'])));
    }
    shapes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_has_its_shape() {
        let (plain, yes, no) = ([false; 4], true, false);
        assert_eq!(
            shapes("The self-made LED (é 12), too"),
            [
                plain,
                plain,
                [no, no, no, yes],
                [yes, no, no, no],
                [no, yes, yes, no],
                [no, no, yes, no]
            ]
        );
    }
}
