//! Between bullets and the running text that a model reads and writes.
//!
//! Bullets are joined as sentences, each with a full stop. BART never saw a newline in
//! pre-training and does not learn one from a hundred examples, but it already ends sentences.

use crate::sentences::is_surely_whole;
use crate::{Document, Kind, PerTopic, Rules, ends_a_sentence, printable, sentences};

const MARKS: [char; 13] = [
    '•', '◦', '▪', '■', '●', '○', '‣', '►', '▶', '➢', '✓', '–', '-',
];
/// How Beamer's triangle comes out of a PDF.
const BEAMER_MARK: &str = "I ";

/// A talk's bullets by topic, without marks or control characters, and with wrapped lines rejoined.
pub fn of_talk(talk: &Document, rules: Rules) -> PerTopic<Vec<String>> {
    let is_beamer = is_beamer(talk);
    (talk.texts(rules, Kind::Talk).into_iter())
        .map(|(topic, slides)| {
            let bullets = slides
                .into_iter()
                .flat_map(|slide| of_slide(slide, is_beamer));
            (topic, bullets.collect())
        })
        .collect()
}

/// The same for each slide.
pub fn by_slide(talk: &Document) -> Vec<Vec<String>> {
    let is_beamer = is_beamer(talk);
    (talk
        .sections
        .iter()
        .map(|slide| of_slide(&slide.text, is_beamer)))
    .collect()
}

fn is_beamer(talk: &Document) -> bool {
    let lines = talk.sections.iter().flat_map(|slide| slide.text.lines());
    // One or two such lines may well be the pronoun.
    lines.filter(|line| line.starts_with(BEAMER_MARK)).count() > 2
}

fn of_slide(text: &str, is_beamer: bool) -> Vec<String> {
    let mut bullets: Vec<String> = Vec::new();
    for line in text.lines().map(printable) {
        let unmarked = match line.split_once(' ') {
            Some(("I", rest)) if is_beamer => rest,
            Some((mark, rest)) if mark.trim_matches(MARKS).is_empty() => rest,
            _ => line.strip_prefix(MARKS[0]).unwrap_or(&line),
        };
        let continues = unmarked.len() == line.len() && line.starts_with(char::is_lowercase);
        match bullets.last_mut() {
            _ if unmarked.is_empty() => {}
            Some(last) if continues && !ends_a_sentence(last) => *last = format!("{last} {line}"),
            _ => bullets.push(unmarked.to_owned()),
        }
    }
    bullets
}

/// The text that a model learns to write for these bullets.
pub fn to_text<'a>(bullets: impl IntoIterator<Item = &'a str>) -> String {
    let sentences = bullets.into_iter().map(|bullet| {
        let mut letters = bullet.trim_end_matches([',', ';', ':', ' ']).chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        let sentence: String = first.chain(letters).collect();
        if ends_a_sentence(&sentence) {
            sentence
        } else {
            sentence + "."
        }
    });
    sentences.collect::<Vec<_>>().join(" ")
}

/// The bullets of a model's text. If the length limit cut it, the broken last one is dropped.
pub fn from_text(text: &str, was_cut: bool) -> Vec<String> {
    let mut bullets: Vec<_> = text.lines().flat_map(sentences).collect();
    bullets.pop_if(|last| was_cut && !is_surely_whole(last));
    bullets.retain(|bullet| bullet.chars().any(char::is_alphabetic));
    bullets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slide_becomes_sentences_and_back() {
        let bullets = of_slide(
            "I Our goal:\nI learn a shared\nspace\u{f}\n• Why?\n-3 is odd",
            true,
        );
        assert_eq!(
            bullets,
            ["Our goal:", "learn a shared space", "Why?", "-3 is odd"]
        );
        let text = to_text(bullets[..3].iter().map(String::as_str));
        assert_eq!(
            from_text(&text, false),
            ["Our goal.", "Learn a shared space.", "Why?"]
        );
        assert_eq!(of_slide("I agree", false), ["I agree"]);
    }

    #[test]
    fn a_cut_text_ends_on_a_whole_bullet() {
        for cut in ["It is also", "It rises to 84.", "See Fig.", "[17]."] {
            assert_eq!(from_text(&format!("It works. {cut}"), true), ["It works."]);
        }
        assert_eq!(
            from_text("It works. It is fast", false),
            ["It works.", "It is fast"]
        );
        assert_eq!(from_text("It works. It is fast.", true).len(), 2);
    }
}
