//! Mends words that a line's end broke, by how the same document spells them elsewhere.

use std::collections::HashMap;

/// First parts that keep their hyphen where the document gives no evidence.
const PREFIXES: [&str; 9] = [
    "self", "non", "cross", "well", "semi", "multi", "high", "low", "fine",
];
/// The same for second parts.
const HEADS: &str =
    "based guided driven specific aware level related dependent oriented scale free like";
/// Words that are also the ends of words.
const SUFFIXES: [&str; 9] = [
    "able", "less", "ness", "ment", "ship", "ward", "wise", "fully", "ever",
];

#[derive(Default)]
pub struct Vocabulary(HashMap<String, usize>);

impl Vocabulary {
    pub fn of(lines: impl Iterator<Item = String>) -> Self {
        let (mut counts, mut is_broken) = (HashMap::new(), false);
        for line in lines {
            let line = line.to_lowercase();
            let mut words: Vec<_> = line
                .split(|it: char| !it.is_alphanumeric() && it != '-')
                .collect();
            let starts_broken = std::mem::replace(&mut is_broken, line.ends_with('-'));
            words.pop_if(|_| is_broken);
            for word in words.into_iter().skip(usize::from(starts_broken)) {
                let parts: Vec<_> = word.split('-').collect();
                let pairs = parts.windows(2).map(|pair| pair.join("-"));
                // "inter" is no word for being the start of "inter-rater".
                for entry in pairs.chain(parts.last().map(|&part| part.to_owned())) {
                    *counts.entry(entry).or_default() += 1;
                }
            }
        }
        Self(counts)
    }

    pub fn join(&self, lines: impl IntoIterator<Item = String>) -> String {
        let mut text = String::new();
        lines
            .into_iter()
            .for_each(|line| self.append(&mut text, &line));
        text
    }

    /// Adds the next line to `text`.
    pub fn append(&self, text: &mut String, line: &str) {
        let is_dash =
            text.ends_with(['—', '–']) && !text.trim_end_matches(['—', '–']).ends_with(' ');
        match text
            .strip_suffix('-')
            .filter(|it| it.ends_with(char::is_alphanumeric))
        {
            // As in "pre- and post-test".
            Some(_)
                if line.starts_with("and ")
                    || line.starts_with("or ") && self.is_word(last_word(text)) =>
            {
                text.push(' ')
            }
            Some(start) if self.is_one_word(start, line) => drop(text.pop()),
            None if text.ends_with(|it| it != '\n') && !line.is_empty() && !is_dash => {
                text.push(' ')
            }
            _ => {}
        }
        text.push_str(line);
    }

    fn count(&self, word: &str) -> usize {
        self.0.get(&word.to_lowercase()).copied().unwrap_or(0)
    }

    fn is_word(&self, part: &str) -> bool {
        part.len() >= 3 && self.count(part) > 0
    }

    fn is_one_word(&self, before: &str, after: &str) -> bool {
        let first = last_word(before);
        let second = after
            .split(|it: char| !it.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let (joined, hyphenated) = (
            self.count(&format!("{first}{second}")),
            self.count(&format!("{first}-{second}")),
        );
        if joined + hyphenated > 0 {
            return joined > hyphenated;
        }
        let is_spelt =
            first.ends_with(char::is_lowercase) && second.starts_with(char::is_lowercase);
        let is_shouted = first.len() > 1
            && second.len() > 1
            && !format!("{first}{second}").contains(|it: char| !it.is_uppercase());
        let are_words = first.len() >= 4
            && self.is_word(first)
            && second.len() >= 4
            && self.is_word(second)
            && !SUFFIXES.contains(&second);
        let is_prefixed = PREFIXES.contains(&first.to_lowercase().as_str())
            && (first.len() > 3 && first != "multi" || self.is_word(second));
        (is_spelt || is_shouted && !self.is_word(first))
            && !are_words
            && !is_prefixed
            && !(first.len() > 3 && HEADS.split(' ').any(|it| it == second))
    }
}

fn last_word(text: &str) -> &str {
    let text = text.trim_end_matches('-');
    text.rsplit(|it: char| !it.is_alphanumeric())
        .next()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hyphen_stays_where_the_paper_writes_one() {
        let elsewhere =
            "Our re-ranking of a dataset, with data that we set; a graph is based on it";
        let vocabulary = Vocabulary::of([elsewhere.to_owned()].into_iter());
        for (broken, mended) in [
            ("we sum-|marise it", "we summarise it"),
            ("by re-|ranking", "by re-ranking"),
            ("with self-|attention", "with self-attention"),
            ("a data-|set", "a dataset"),
            ("is graph-|based", "is graph-based"),
            ("an LSTM-|like cell", "an LSTM-like cell"),
            ("pre-|and post-test", "pre- and post-test"),
            ("a minus -|b", "a minus - b"),
            ("one|two", "one two"),
        ] {
            assert_eq!(vocabulary.join(broken.split('|').map(String::from)), mended);
        }
    }
}
