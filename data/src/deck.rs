//! A deck, and its Markdown.

use crate::PerTopic;
use crate::bullets::printable;

const BULLETS_A_SLIDE: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Deck {
    pub title: String,
    pub bullets: PerTopic<Vec<String>>,
}

impl Deck {
    pub fn titled(title: &str) -> Self {
        Self {
            title: title.to_owned(),
            bullets: PerTopic::new(),
        }
    }

    /// The body, a bullet a line.
    pub fn text(&self) -> String {
        let bullets = self.bullets.values().flatten().map(String::as_str);
        bullets.collect::<Vec<_>>().join("\n")
    }

    /// Slides with `---` between them, as Marp, reveal.js and Pandoc read them.
    pub fn to_markdown(&self) -> String {
        let title = Some(escape(&self.title)).filter(|title| !title.is_empty());
        let mut slides = vec![format!("# {}\n", title.as_deref().unwrap_or("Untitled"))];
        for (topic, bullets) in &self.bullets {
            // Evenly filled, so that no slide is left with one bullet.
            let count = bullets.len().div_ceil(BULLETS_A_SLIDE);
            for index in 0..count {
                let edge = |index: usize| (index * bullets.len()).div_ceil(count);
                let list: String = (bullets[edge(index)..edge(index + 1)].iter())
                    .map(|bullet| format!("- {}\n", escape(bullet)))
                    .collect();
                let part = if index == 0 { "" } else { " (continued)" };
                slides.push(format!("## {}{part}\n\n{list}", topic.heading()));
            }
        }
        slides.join("\n---\n\n")
    }
}

/// Keeps the paper's text from being read as markup, HTML or mathematics.
fn escape(text: &str) -> String {
    let text = printable(text);
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::new();
    for (index, character) in text.char_indices() {
        let ends_word = || {
            text[index + 1..]
                .chars()
                .next()
                .is_none_or(|next| next == ' ')
        };
        let starts_list = match character {
            '-' | '+' => index == 0,
            '.' | ')' => index == digits && digits > 0 && ends_word(),
            _ => false,
        };
        match character {
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            _ if starts_list || r"\`*_[]#>|~$".contains(character) => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Topic;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("a < b & c"), "a &lt; b &amp; c");
        assert_eq!(
            escape("50% of $x_1$\u{7}\n\\input{x}"),
            r"50% of \$x\_1\$ \\input{x}"
        );
        assert_eq!(escape("<script>"), r"&lt;script\>");
        assert_eq!(
            [escape("1. One"), escape("1.5 up"), escape("---")],
            [r"1\. One", "1.5 up", r"\---"]
        );
    }

    #[test]
    fn a_long_topic_is_spread_evenly() {
        let deck = Deck {
            title: "T".into(),
            bullets: [
                (Topic::Result, vec![]),
                (Topic::Method, vec!["x".to_owned(); 6]),
            ]
            .into(),
        };
        let list = "- x\n- x\n- x\n";
        let expected =
            format!("# T\n\n---\n\n## Method\n\n{list}\n---\n\n## Method (continued)\n\n{list}");
        assert_eq!(deck.to_markdown(), expected);
    }
}
