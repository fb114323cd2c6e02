//! Finds the sentences of a paper that its slides draw on.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use crate::pool::{Pool, Word};

// Chosen on SciDuet's validation split.
/// A line draws on a sentence that has this many of its telling words, and this share of them.
const LEAST_SHARED_WORDS: usize = 4;
const WORD_SHARE: f64 = 0.6;
/// It restates the sentence if it is this long, and this share of its pairs of words is there too.
/// From looser lines a model learns to invent.
const LEAST_LINE_WORDS: usize = 7;
const PAIR_SHARE: f64 = 0.5;
/// A longer one is a table, and has everything.
const MOST_SENTENCE_WORDS: usize = 80;

/// The index of each sentence that a line draws on, with that line if it restates the sentence.
pub fn restatements<'a>(pool: &Pool, lines: &'a [String]) -> BTreeMap<usize, Option<&'a str>> {
    let telling = |words: &[Word]| -> HashSet<Word> {
        let words = words.iter().copied();
        words.filter(|&it| pool.is_telling(it)).collect()
    };
    let sentences = pool.sentences.iter().enumerate();
    let sentences: Vec<_> = (sentences.filter(|it| it.1.words.len() <= MOST_SENTENCE_WORDS))
        .map(|(at, it)| (at, telling(&it.words)))
        .collect();
    let mut best = BTreeMap::<usize, (usize, Option<&str>)>::new();
    for line in lines {
        let words = pool.words_of(line);
        let own = telling(&words);
        // Words that the paper lacks are all one word.
        let size = own.len() + (words.iter().filter(|&&it| it == Word::MAX).skip(1)).count();
        let likeness = (sentences.iter())
            .map(|(at, other)| (own.intersection(other).count(), other.len(), *at));
        let Some((shared, _, at)) = likeness.max_by_key(|it| (it.0, Reverse((it.1, it.2)))) else {
            break;
        };
        let pairs: HashSet<_> = pool.sentences[at].words.windows(2).collect();
        let shared_pairs = words.windows(2).filter(|it| pairs.contains(it)).count();
        let draws_on_it = shared >= LEAST_SHARED_WORDS && shared as f64 >= WORD_SHARE * size as f64;
        if draws_on_it && best.get(&at).is_none_or(|it| shared > it.0) {
            let restates = line.split(' ').count() >= LEAST_LINE_WORDS
                && shared_pairs as f64 >= PAIR_SHARE * (words.len() - 1) as f64;
            best.insert(at, (shared, restates.then_some(line.as_str())));
        }
    }
    best.into_iter().map(|(at, it)| (at, it.1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::pool;

    #[test]
    fn a_line_restates_a_sentence_or_only_draws_on_it() {
        let pool = pool(
            "Snow came early. We find that warm compost heaps need much air to rot well in winter. \
             Crews turn each heap with a loader once every week.",
        );
        let lines = [
            "Warm compost heaps need much air in winter",
            "Compost heaps need much air to be",
            "Snow came early",
            "A loader weekly, heap by heap, turns for crews",
            "Crews turn a heap with a loader every week since moles, voles, rats, ants, worms and mice dig tunnels",
        ]
        .map(String::from);
        assert_eq!(
            restatements(&pool, &lines),
            [(1, Some(&*lines[0])), (2, None)].into()
        );
    }
}
