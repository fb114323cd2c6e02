//! The sentences that score best against a known reference: a ceiling for the other systems.

use crate::pool::{Pool, counts};

/// Adds the sentence that raises the sum of ROUGE-1 and ROUGE-2 F1 most, until none does.
pub fn oracle(pool: &Pool, reference: &str) -> Vec<usize> {
    let expected = pool.words_of(reference);
    let grams = |words| [1, 2].map(|size| counts([words], size));
    let (mut unmatched, offers) = (
        grams(&expected),
        pool.sentences.iter().map(|it| grams(&it.words)),
    );
    let mut offers: Vec<_> = offers.enumerate().collect();
    let (mut chosen, mut matches, mut length, mut best) = (Vec::new(), [0; 2], 0, 0.0);
    loop {
        let outcomes = offers.iter().enumerate().map(|(position, (index, offer))| {
            let gain = |size: usize| -> usize {
                offer[size]
                    .iter()
                    .map(|(gram, &count)| {
                        count.min(unmatched[size].get(gram).copied().unwrap_or(0))
                    })
                    .sum()
            };
            let (matches, length) = (
                [0, 1].map(|it| matches[it] + gain(it)),
                length + pool.sentences[*index].words.len(),
            );
            let merit =
                2.0 * (matches[0] + matches[1]) as f64 / (length + expected.len()).max(1) as f64;
            (merit, position, matches, length)
        });
        let Some(outcome) = outcomes
            .rev()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|it| it.0 > best)
        else {
            return chosen;
        };
        let (index, offer) = offers.remove(outcome.1);
        for (unmatched, offer) in unmatched.iter_mut().zip(offer) {
            for (gram, count) in offer {
                unmatched
                    .entry(gram)
                    .and_modify(|left| *left = left.saturating_sub(count));
            }
        }
        chosen.push(index);
        (best, _, matches, length) = outcome;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::pool;

    #[test]
    fn it_takes_what_the_reference_says_and_takes_it_once() {
        let pool = pool("Rain falls in May. Heaps need air. Heaps need air too. Probes are cheap.");
        assert_eq!(oracle(&pool, "Cheap probes\nHeaps need air"), [1, 3]);
        assert!(oracle(&pool, "").is_empty());
    }
}
