//! How long decks are, and how much of them their papers lack.

use std::collections::HashSet;

use serde::Serialize;

use crate::stemmed_words;

/// Lengths are means over decks, and shares are of all decks' n-grams or numbers together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct DeckStats {
    pub words: f64,
    pub bullets: f64,
    /// Of single words, pairs and triples, as ROUGE stems them, within a bullet.
    pub new_ngrams: [f64; 3],
    pub new_numbers: f64,
}

impl DeckStats {
    /// `decks` holds each deck's text, a bullet a line, with its paper's.
    pub fn of(decks: &[(&str, &str)]) -> Self {
        let (mut words, mut bullets, mut tallies) = (0, 0, [(0, 0); 4]);
        for (deck, paper) in decks {
            let paper_words = stemmed_words(paper);
            let grams: HashSet<_> = (1..=3).flat_map(|size| paper_words.windows(size)).collect();
            let known: HashSet<_> = numbers(paper).collect();
            let mut tally = |which: usize, is_known: bool| {
                tallies[which].0 += usize::from(!is_known);
                tallies[which].1 += 1;
            };
            for bullet in deck.lines().filter(|it| !it.trim().is_empty()) {
                (words, bullets) = (words + bullet.split_whitespace().count(), bullets + 1);
                let own = stemmed_words(bullet);
                for gram in (1..=3).flat_map(|size| own.windows(size)) {
                    tally(gram.len() - 1, grams.contains(gram));
                }
                numbers(bullet).for_each(|it| tally(3, known.contains(&it)));
            }
        }
        let share = |(part, whole): (usize, usize)| part as f64 / whole.max(1) as f64;
        let [one, two, three, new_numbers] = tallies.map(share);
        Self {
            words: share((words, decks.len())),
            bullets: share((bullets, decks.len())),
            new_ngrams: [one, two, three],
            new_numbers,
        }
    }
}

/// Whole, with any decimals, and without commas: "84.2" is no part of "84.25".
fn numbers(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|it: char| !it.is_ascii_digit() && it != '.' && it != ',');
    (runs.map(|it| it.trim_matches(['.', ',']).replace(',', ""))).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_paper_lacks_is_counted() {
        let deck = "Heaps need water\n\nOn 1,200 heaps: 84.2";
        let stats = DeckStats::of(&[(deck, "A heap needs air. On 1200 heaps, 84.25."), ("", "")]);
        assert_eq!(
            (stats.words, stats.bullets, stats.new_numbers),
            (3.5, 1.0, 0.5)
        );
        assert_eq!(stats.new_ngrams, [4.0 / 9.0, 5.0 / 7.0, 1.0]);
    }
}
