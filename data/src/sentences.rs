//! Sentence splitting for scientific prose.

const CLOSERS: [char; 6] = [')', ']', '"', '\'', '”', '’'];
const OPENERS: [char; 6] = ['(', '[', '"', '\'', '“', '‘'];

/// A full stop after one of these never ends a sentence.
const ABBREVIATIONS: &str = "e.g i.e eg ie cf viz vs w.r.t a.k.a approx ca fig figs eq eqs eqn \
    sec secs sect tab alg ch chap app ref refs thm def vol pp dr prof mr mrs ms st";
/// After one of these, or an initial, it does so only if a typical first word follows.
const OFTEN_LAST: &str = "al etc resp no nos p inc ltd co corp jr ed eds";
const TYPICAL_FIRST_WORDS: &str = "The This These That Those There They Their We Our It Its In For \
    To On At By As If When While However Thus Therefore Hence Then Here Moreover Furthermore \
    Finally First Second Next Note An Each All Both Given Since Although Figure Table Section";

/// The sentences of `text`, with runs of white space made single. A blank line also ends one.
pub fn sentences(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().collect();
    let mut sentences = Vec::new();
    for paragraph in lines.split(|line| line.trim().is_empty()) {
        let words: Vec<_> = paragraph
            .iter()
            .flat_map(|it| it.split_whitespace())
            .collect();
        let mut start = 0;
        for (index, word) in words.iter().enumerate() {
            let next = words.get(index + 1);
            if next.is_none_or(|next| is_boundary(word, next, index == start)) {
                sentences.push(words[start..=index].join(" "));
                start = index + 1;
            }
        }
    }
    sentences
}

pub fn ends_a_sentence(text: &str) -> bool {
    (text.trim_end().trim_end_matches(CLOSERS)).ends_with(['.', '!', '?', '。'])
}

/// Whether `sentence` is over whatever follows: its last mark is not that of "Fig." or of "84.2".
pub(crate) fn is_surely_whole(sentence: &str) -> bool {
    let last = sentence.rsplit(' ').next().unwrap_or_default();
    let is_number = last
        .strip_suffix('.')
        .is_some_and(|stem| stem.ends_with(char::is_numeric));
    !is_number && is_boundary(last, "Anything", false)
}

fn is_boundary(word: &str, next: &str, is_first_word: bool) -> bool {
    let next = next.trim_start_matches(OPENERS);
    if !ends_a_sentence(word)
        || !next.starts_with(|it: char| it.is_alphanumeric() && !it.is_lowercase())
    {
        return false;
    }
    let Some(stem) = word.trim_start_matches(OPENERS).strip_suffix('.') else {
        return true;
    };
    let is_in = |list: &str, word: &str| list.split(' ').any(|entry| entry == word);
    let lower = stem.to_lowercase();
    let is_list_number =
        is_first_word && stem.len() <= 2 && stem.bytes().all(|it| it.is_ascii_digit());
    if is_in(ABBREVIATIONS, &lower) || is_list_number {
        return false;
    }
    let is_initial = |part: &str| part.chars().count() == 1 && part.chars().all(char::is_uppercase);
    let is_doubtful = is_in(OFTEN_LAST, &lower) || stem.split('.').all(is_initial);
    !is_doubtful || is_in(TYPICAL_FIRST_WORDS, next.trim_end_matches(','))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn boundaries_are_where_a_reader_sees_them() {
        for marked in [
            "Lee et al. (2010) agree.|We follow Lee et al.|The rest is ours.",
            "See Fig. 3 and Eq. (2), e.g. Table 1 vs. BERT.|It gains 1.5 points.",
            "J. R. Firth said so.|Take a matrix W.|We train it in the U.S. Army's way.",
            "Is it so?|\"Yes.\"|(It is.)|12 papers agree (Lee, 2010) .|Good!",
            "1. Parse the text.|2. Score it",
            "Η πρώτη.|Η δεύτερη.",
        ] {
            assert_eq!(sentences(&marked.replace('|', " ")).join("|"), marked);
        }
    }

    #[test]
    fn a_wrapped_line_goes_on_and_a_blank_line_does_not() {
        assert_eq!(
            sentences("We use\nBERT\n \nNext  part"),
            ["We use BERT", "Next part"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(2021),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_word_is_lost(text in "[aA1é.?()\" \n]{0,60}") {
            let words: Vec<_> = text.split_whitespace().collect();
            prop_assert_eq!(sentences(&text).join(" "), words.join(" "));
        }
    }
}
