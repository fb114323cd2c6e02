//! The `lead` system: a topic's first whole sentences.

use crate::Topic;

/// BART's tokens to a piece, measured on SciDuet's training papers. With it, `lead` keeps the
/// models' budget and needs no tokeniser, and so no download.
const TOKENS_A_PIECE: f64 = 1.11;

/// As many sentences as fit the topic's longest summary, and at least one.
pub fn lead(topic: Topic, sentences: &[String]) -> Vec<String> {
    let budget = topic.summary_tokens().1 as f64 / TOKENS_A_PIECE;
    let mut used = 0;
    let fitting = sentences
        .iter()
        .enumerate()
        .take_while(|(index, sentence)| {
            used += pieces(sentence);
            *index == 0 || used as f64 <= budget
        });
    fitting.map(|(_, sentence)| sentence.clone()).collect()
}

/// Runs of letters, of digits, or of other marks.
fn pieces(sentence: &str) -> usize {
    let class = |it: char| (it.is_alphabetic(), it.is_numeric());
    let runs = sentence.split_whitespace().map(|word| {
        let neighbours = word.chars().zip(word.chars().skip(1));
        1 + neighbours.filter(|&(a, b)| class(a) != class(b)).count()
    });
    runs.sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_stay_whole_within_the_topics_budget() {
        assert_eq!(pieces("F1 rose (Lee, 2010)."), 8);
        let sentences = vec!["word ".repeat(49) + "."; 12];
        assert_eq!(lead(Topic::Result, &sentences).len(), 2);
        assert_eq!(lead(Topic::Method, &sentences).len(), 9);
        assert_eq!(lead(Topic::Result, &[sentences.concat()]).len(), 1);
    }
}
