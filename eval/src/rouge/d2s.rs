//! ROUGE as D2S computes it: `rouge` 1.0.0, on lower-cased tokens that Porter's stemmer has cut.

use super::porter;
use super::thesis::{self, Ngrams};
use crate::Scores;

pub fn score(prediction: &str, reference: &str, stems: bool) -> Scores {
    let [prediction, reference] = [prediction, reference].map(|text| {
        let text = text.to_lowercase();
        let stem = |token: &str| match stems && token.chars().count() > 2 {
            true => porter::stem(token),
            false => token.to_owned(),
        };
        let tokens: Vec<_> = text.split_whitespace().flat_map(tokens).map(stem).collect();
        tokens.join(" ")
    });
    thesis::score(&prediction, &reference, Ngrams::Counted)
}

/// D2S uses spaCy. These are its two main rules: a mark at either end of a word stands alone, and
/// so does a hyphen between letters.
fn tokens(word: &str) -> Vec<&str> {
    let letters: Vec<_> = word.char_indices().collect();
    let is_inner = |it: &(usize, char)| it.1.is_alphanumeric();
    let first = letters.iter().position(is_inner).unwrap_or(letters.len());
    let last = letters.iter().rposition(is_inner).unwrap_or(0);
    let stands_alone = |at: usize| {
        let is_between_letters = || {
            [at - 1, at + 1]
                .iter()
                .all(|&it| letters[it].1.is_alphabetic())
        };
        at < first || at > last || letters[at].1 == '-' && is_between_letters()
    };
    let starts =
        (0..letters.len()).filter(|&at| at == 0 || stands_alone(at) || stands_alone(at - 1));
    let cuts: Vec<_> = starts.map(|at| letters[at].0).chain([word.len()]).collect();
    cuts.windows(2).map(|it| &word[it[0]..it[1]]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_hyphens_stand_alone() {
        assert_eq!(
            tokens("(well-known),"),
            ["(", "well", "-", "known", ")", ","]
        );
        assert_eq!(tokens("3.5-4"), ["3.5-4"]);
        assert_eq!(tokens("→é"), ["→", "é"]);
        assert_eq!(tokens("--"), ["-", "-"]);
    }
}
