//! The numbers and names that a paper has, against which a generated bullet is checked.

use std::collections::HashSet;
use std::sync::LazyLock;

use paperdeck_data::Document;
use regex::Regex;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d+(?:[.,]\d+)*|\p{L}[\p{L}\d]*").unwrap());
const NUMBER_WORDS: &str = "two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety \
    hundred thousand million billion dozen twice half";
/// They open a sentence with a capital, and name nothing.
const OPENERS: &str = "a an the we our it its this these that those there they in on at for to with \
    by from as if when what why how which each all both some many most more no not but and or use";

pub struct Facts(HashSet<String>);

impl Facts {
    pub fn of(paper: &Document) -> Self {
        let sections = paper.sections.iter().flat_map(|it| [&it.heading, &it.text]);
        let captions = paper.figures.iter().map(|it| &it.caption);
        let texts = [&paper.title, &paper.summary]
            .into_iter()
            .chain(&paper.authors)
            .chain(sections)
            .chain(captions);
        Self(
            texts
                .flat_map(|text| TOKEN.find_iter(text))
                .map(|it| key(it.as_str()))
                .collect(),
        )
    }

    /// The first number or name in `text` that the paper lacks.
    pub fn invented<'a>(&self, text: &'a str) -> Option<&'a str> {
        let is_in = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
        let mut tokens = TOKEN.find_iter(text).map(|it| it.as_str()).enumerate();
        let found = tokens.find(|&(position, token)| {
            let lower = token.to_lowercase();
            let is_plain_opener = position == 0
                && !token.chars().skip(1).any(char::is_uppercase)
                && (is_in(OPENERS, &lower)
                    || ["ing", "ed", "ly"].iter().any(|it| lower.ends_with(it)));
            let is_name = token != lower && !is_plain_opener;
            (is_name || token.contains(char::is_numeric) || is_in(NUMBER_WORDS, &lower))
                && !self.0.contains(&key(token))
        });
        found.map(|it| it.1)
    }
}

/// The same for "1,000" and "1000", and for "LSTM" and "LSTMs".
fn key(token: &str) -> String {
    let is_grouped = token
        .split(',')
        .skip(1)
        .all(|it| it.split('.').next().is_some_and(|it| it.len() == 3));
    let token = if is_grouped {
        token.replace(',', "")
    } else {
        token.to_owned()
    }
    .to_lowercase();
    token.strip_suffix('s').unwrap_or(&token).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_or_a_name_must_be_the_papers_own() {
        let summary = "On 1,200 heaps the LSTM of Okafor gains 84.25 points in three runs.".into();
        let facts = Facts::of(&Document {
            summary,
            ..Document::default()
        });
        for (text, invented) in [
            ("Using LSTMs, we gain 84.25 on 1200 new heaps.", None),
            ("It gains 84.2 points.", Some("84.2")),
            ("It gains 25 points.", Some("25")),
            ("It takes four runs.", Some("four")),
            ("Heaps are scored by BERT.", Some("BERT")),
            ("Smith gains in three runs.", Some("Smith")),
        ] {
            assert_eq!(facts.invented(text), invented, "{text}");
        }
    }
}
