//! Drops the sentences that are mostly symbols: formulas, table rows and stray marks.

/// Ordinary prose with a citation or a few numbers reaches this share, so a corpus that is clean
/// already loses nothing.
const LOWEST_THRESHOLD: f64 = 0.2;

/// The share of a sentence's visible characters that are not letters.
pub fn symbol_share(sentence: &str) -> f64 {
    let visible = sentence.chars().filter(|it| !it.is_whitespace());
    let letters = visible.clone().filter(|it| it.is_alphabetic()).count();
    1.0 - letters as f64 / visible.count().max(1) as f64
}

/// The symbol share that `quantile` of the sentences with any letter stay within.
pub fn threshold<'a>(sentences: impl IntoIterator<Item = &'a String>, quantile: f64) -> f64 {
    let shares = sentences.into_iter().map(|sentence| symbol_share(sentence));
    let mut shares: Vec<_> = shares.filter(|&share| share < 1.0).collect();
    shares.sort_by(f64::total_cmp);
    let rank = (quantile * shares.len() as f64).ceil() as usize;
    let share = shares.get(rank.saturating_sub(1));
    share.map_or(LOWEST_THRESHOLD, |share| share.max(LOWEST_THRESHOLD))
}

/// Without a threshold, every sentence is kept.
pub fn keep(sentences: &[String], threshold: Option<f64>) -> impl Iterator<Item = &str> {
    let sentences = sentences.iter().map(String::as_str);
    sentences.filter(move |it| threshold.is_none_or(|most| symbol_share(it) <= most))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_follows_the_corpus() {
        let corpus = [
            "Plain words.",
            "Το κείμενο.",
            "F1 is 84.2",
            "x = (1+2)/3",
            "...",
        ]
        .map(String::from);
        assert_eq!(threshold(&corpus, 0.5), LOWEST_THRESHOLD);
        assert_eq!(threshold(&corpus, 0.75), 0.625);
        assert_eq!(keep(&corpus, Some(0.625)).collect::<Vec<_>>(), corpus[..3]);
        assert_eq!(keep(&corpus, None).count(), 5);
    }
}
