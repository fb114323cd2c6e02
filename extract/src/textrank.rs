//! TextRank (Mihalcea and Tarau, 2004): PageRank over sentences that share words.

use std::collections::{BTreeMap, BTreeSet};

use crate::pool::{Pool, Word};

const DAMPING: f64 = 0.85;
const ROUNDS: usize = 40;
/// The graph is quadratic in its sentences, so a book is ranked a part at a time.
const MOST_SENTENCES: usize = 1500;

pub fn scores(pool: &Pool) -> Vec<f64> {
    let telling = |words: &[Word]| {
        words
            .iter()
            .copied()
            .filter(|&it| pool.is_telling(it))
            .collect()
    };
    let bags: Vec<BTreeSet<Word>> = pool.sentences.iter().map(|it| telling(&it.words)).collect();
    bags.chunks(MOST_SENTENCES).flat_map(rank).collect()
}

/// The mean score of sentences that have any neighbour is 1.
fn rank(bags: &[BTreeSet<Word>]) -> Vec<f64> {
    let mut holders = BTreeMap::<Word, Vec<usize>>::new();
    for (index, bag) in bags.iter().enumerate() {
        bag.iter()
            .for_each(|&word| holders.entry(word).or_default().push(index));
    }
    let log_size = |index: usize| (bags[index].len() as f64).ln();
    let edges = bags.iter().enumerate().map(|(own, bag)| {
        let mut shared = vec![0.0; bags.len()];
        for &other in bag
            .iter()
            .flat_map(|word| &holders[word])
            .filter(|&&it| it != own)
        {
            shared[other] += 1.0;
        }
        let edges = shared.into_iter().enumerate().filter(|it| it.1 > 0.0);
        let mut edges: Vec<_> = edges
            .map(|(other, shared)| (other, shared / (log_size(own) + log_size(other)).max(1.0)))
            .collect();
        let total: f64 = edges.iter().map(|it| it.1).sum();
        edges.iter_mut().for_each(|it| it.1 /= total);
        edges
    });
    let edges: Vec<_> = edges.collect();
    (0..ROUNDS).fold(vec![1.0; bags.len()], |scores, _| {
        let mut next = vec![1.0 - DAMPING; bags.len()];
        for (score, edges) in scores.iter().zip(&edges) {
            edges
                .iter()
                .for_each(|&(other, share)| next[other] += DAMPING * share * score);
        }
        next
    })
}
