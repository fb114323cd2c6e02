//! ROUGE as `rouge-score` 0.1.2 computes it: lower-cased `a-z0-9` words, counted n-grams.

use std::borrow::Cow;
use std::collections::HashMap;

use super::lcs::{Matcher, OnTie};
use super::lexicon::{Lexicon, Word};
use super::porter;
use crate::{Score, Scores};

pub fn score(prediction: &str, reference: &str, stems: bool) -> Scores {
    let mut lexicon = Lexicon::default();
    let [predicted_lines, expected_lines] =
        [prediction, reference].map(|text| lines(text, stems, &mut lexicon));
    let (predicted, expected) = (predicted_lines.concat(), expected_lines.concat());
    let of_words = |matches| Score::new(matches, predicted.len(), expected.len(), 0.0);
    let by_line = line_matches(&predicted_lines, &expected_lines, lexicon.len());
    Scores {
        rouge1: counted_ngrams(&predicted, &expected, 1, 0.0),
        rouge2: counted_ngrams(&predicted, &expected, 2, 0.0),
        rouge_l: of_words(Matcher::new(&predicted).length(&expected)),
        rouge_lsum: Some(of_words(by_line)),
    }
}

/// The words that ROUGE counts in `text`.
pub fn stemmed_words(text: &str) -> Vec<String> {
    words(&text.to_lowercase(), true)
        .map(Cow::into_owned)
        .collect()
}

fn words(lower_case: &str, stems: bool) -> impl Iterator<Item = Cow<'_, str>> {
    (lower_case.split(|it: char| !it.is_ascii_alphanumeric()))
        .filter(|word| !word.is_empty())
        .map(move |word| match stems && word.len() > 3 {
            true => porter::stem(word).into(),
            false => word.into(),
        })
}

fn lines(text: &str, stems: bool, lexicon: &mut Lexicon) -> Vec<Vec<Word>> {
    let text = text.to_lowercase();
    let lines = text.split('\n');
    lines
        .map(|line| words(line, stems).map(|it| lexicon.word(&it)).collect())
        .collect()
}

pub fn counted_ngrams(predicted: &[Word], expected: &[Word], size: usize, smoothing: f64) -> Score {
    let mut unmatched = HashMap::<_, usize>::new();
    for gram in expected.windows(size) {
        *unmatched.entry(gram).or_default() += 1;
    }
    let matches = predicted.windows(size).filter(|gram| {
        let left = unmatched.get_mut(gram).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_some()
    });
    let count = |words: &[Word]| words.windows(size).len();
    Score::new(
        matches.count(),
        count(predicted),
        count(expected),
        smoothing,
    )
}

/// The reference words that some predicted line has in common with their line, each word counted
/// no more often than it was predicted.
fn line_matches(predicted: &[Vec<Word>], expected: &[Vec<Word>], words: usize) -> usize {
    let matchers: Vec<_> = predicted.iter().map(|line| Matcher::new(line)).collect();
    let (mut supply, mut demand) = (vec![0; words], vec![0; words]);
    predicted
        .iter()
        .flatten()
        .for_each(|&word| supply[word as usize] += 1);
    for line in expected {
        let mut is_matched = vec![false; line.len()];
        for matcher in &matchers {
            matcher.trace(line, OnTie::SkipReferenceWord, |at| is_matched[at] = true);
        }
        for (&word, is_matched) in line.iter().zip(is_matched) {
            demand[word as usize] += usize::from(is_matched);
        }
    }
    supply.into_iter().zip(demand).map(|(a, b)| b.min(a)).sum()
}
