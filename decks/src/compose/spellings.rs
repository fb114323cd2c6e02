//! Title case for headings that were set in capitals.

use std::collections::HashMap;

use paperdeck_data::Document;
use paperdeck_data::shortening::SMALL_WORDS;

/// How the running text spells its names and acronyms.
pub struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn of(paper: &Document) -> Self {
        let texts = paper
            .sections
            .iter()
            .map(|it| &it.text)
            .chain([&paper.summary]);
        let mut spellings = HashMap::new();
        for word in texts.flat_map(|text| text.split(|it: char| !it.is_alphanumeric())) {
            let known: &mut String = spellings
                .entry(word.to_uppercase())
                .or_insert_with(|| word.to_owned());
            if !word.chars().skip(1).any(char::is_uppercase) {
                word.clone_into(known);
            }
        }
        spellings.retain(|_, word| word.chars().skip(1).any(char::is_uppercase));
        Self(spellings)
    }

    /// A heading that was set in capitals, in title case.
    pub fn title(&self, heading: &str) -> String {
        if heading.contains(char::is_lowercase) {
            return heading.to_owned();
        }
        let pieces = heading
            .split_inclusive(|it: char| !it.is_alphanumeric())
            .enumerate();
        let pieces = pieces.map(|(position, piece)| {
            let word = piece.trim_end_matches(|it: char| !it.is_alphanumeric());
            let (lower, mark) = (word.to_lowercase(), &piece[word.len()..]);
            let initial = word.chars().next().map_or(0, char::len_utf8);
            match self.0.get(word) {
                Some(spelling) => format!("{spelling}{mark}"),
                None if position > 0 && SMALL_WORDS.split(' ').any(|it| it == lower) => {
                    lower + mark
                }
                None => format!(
                    "{}{}{mark}",
                    &word[..initial],
                    word[initial..].to_lowercase()
                ),
            }
        });
        pieces.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capitals_become_title_case_but_for_acronyms() {
        let paper = Document {
            summary: "We add VCR-like jumps to VoD. THE END of the tale.".into(),
            ..Document::default()
        };
        assert_eq!(
            Spellings::of(&paper).title("THE VCR-LIKE JUMPS OF VOD"),
            "The VCR-Like Jumps of VoD"
        );
    }
}
