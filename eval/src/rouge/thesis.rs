//! ROUGE as `rouge` 1.0.1 computes it: words as written, distinct n-grams, and sentences that end
//! at every full stop.

use std::collections::HashSet;

use super::lcs::{Matcher, OnTie};
use super::lexicon::{Lexicon, Word};
use super::standard::counted_ngrams;
use crate::{Score, Scores};

const SMOOTHING: f64 = 1e-8;

/// The one difference between the package's releases 1.0.1 and 1.0.0.
#[derive(Clone, Copy, PartialEq)]
pub enum Ngrams {
    Distinct,
    Counted,
}

/// The package refuses a text with no sentence; here that scores 0.
pub fn score(prediction: &str, reference: &str, kind: Ngrams) -> Scores {
    let mut lexicon = Lexicon::default();
    let [predicted_sentences, expected_sentences] =
        [prediction, reference].map(|text| sentences(text, &mut lexicon));
    let (predicted, expected) = (predicted_sentences.concat(), expected_sentences.concat());
    let ngrams = |size| {
        if kind == Ngrams::Counted {
            return counted_ngrams(&predicted, &expected, size, SMOOTHING);
        }
        let (predicted, expected) = (distinct(&predicted, size), distinct(&expected, size));
        let matches = predicted.intersection(&expected).count();
        Score::new(matches, predicted.len(), expected.len(), SMOOTHING)
    };
    let mut is_matched = vec![false; lexicon.len()];
    for matcher in predicted_sentences.iter().map(|it| Matcher::new(it)) {
        for sentence in &expected_sentences {
            let mark = |at: usize| is_matched[sentence[at] as usize] = true;
            matcher.trace(sentence, OnTie::SkipPredictedWord, mark);
        }
    }
    let matches = is_matched.into_iter().filter(|&it| it).count();
    let count = |words| distinct(words, 1).len();
    Scores {
        rouge1: ngrams(1),
        rouge2: ngrams(2),
        rouge_l: Score::new(matches, count(&predicted), count(&expected), SMOOTHING),
        rouge_lsum: None,
    }
}

fn distinct(words: &[Word], size: usize) -> HashSet<&[Word]> {
    words.windows(size).collect()
}

fn sentences(text: &str, lexicon: &mut Lexicon) -> Vec<Vec<Word>> {
    // Python also splits at the four information separators.
    let is_space = |it: char| it.is_whitespace() || ('\x1c'..='\x1f').contains(&it);
    (text.split('.').filter(|sentence| !sentence.is_empty()))
        .map(|sentence| {
            let words = sentence.split(is_space).filter(|word| !word.is_empty());
            let words: Vec<_> = words.map(|word| lexicon.word(word)).collect();
            // The package counts a sentence of nothing but space as one empty word.
            if words.is_empty() {
                vec![lexicon.word("")]
            } else {
                words
            }
        })
        .collect()
}
