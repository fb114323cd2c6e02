//! Papers in plain text, whose headings are told by their shape.

use paperdeck_data::bullets::printable;
use paperdeck_data::{Document, Section, ends_a_sentence, meaning};

use crate::hyphens::Vocabulary;
use crate::outline::{
    self, abstract_after_label, headed, is_keywords, split_number, without_bullet,
};

struct Line {
    text: String,
    is_after_blank: bool,
}

pub fn read(text: &str) -> Document {
    let mut lines = lines(text);
    let vocabulary = Vocabulary::of(lines.iter().map(|it| it.text.clone()));
    let is_title = |line: &Line| {
        line.text.split(' ').count() <= 30
            && !line.text.ends_with('.')
            && !is_named(&line.text)
            && abstract_after_label(&line.text).is_none()
    };
    let title = if lines.first().is_some_and(is_title) {
        lines.remove(0).text
    } else {
        String::new()
    };
    let mut sections = vec![Section::default()];
    for (index, line) in lines.iter().enumerate() {
        let last = sections.len() - 1;
        let text = &mut sections[last].text;
        let is_over = text.is_empty() || ends_a_sentence(text);
        // Before the first heading, a short line is a name or an address.
        if is_named(&line.text) && (is_over || line.is_after_blank || last == 0)
            || last > 0 && is_over && looks_like_heading(line, lines.get(index + 1))
        {
            sections.push(headed(&line.text, None));
            continue;
        }
        let item = without_bullet(&line.text);
        let is_labelled = abstract_after_label(&line.text).is_some() || is_keywords(&line.text);
        let is_apart = line.is_after_blank
            && (is_over || last == 0 && !line.text.starts_with(char::is_lowercase));
        if !text.is_empty() && (item.is_some() || is_apart || is_labelled) {
            text.push_str("\n\n");
            text.push_str(item.unwrap_or(&line.text));
        } else {
            vocabulary.append(text, item.unwrap_or(&line.text));
        }
    }
    outline::infer_levels(&mut sections);
    outline::finish(Document {
        title,
        sections,
        ..Document::default()
    })
}

fn lines(text: &str) -> Vec<Line> {
    let (mut lines, mut is_after_blank) = (Vec::new(), false);
    for text in text.lines().map(printable) {
        // A page's number, or a rule.
        let is_blank =
            !text.contains(char::is_alphanumeric) || text.len() <= 3 && text.parse::<u16>().is_ok();
        if !is_blank {
            lines.push(Line {
                text,
                is_after_blank,
            });
        }
        is_after_blank = is_blank;
    }
    lines
}

/// "Results" or "2. Related work".
fn is_named(text: &str) -> bool {
    let words = split_number(text).1;
    words.split(' ').count() <= 4
        && words.starts_with(char::is_uppercase)
        && !words.trim_end_matches(':').contains([',', ':', '.'])
        && meaning(words).is_some()
        && is_title_like(words)
}

/// As against the start of a wrapped sentence, such as "Our results are".
fn is_title_like(words: &str) -> bool {
    const VERBS_AND_LINKS: [&str; 12] = [
        "is", "are", "was", "were", "the", "a", "of", "and", "in", "to", "that", "show",
    ];
    !words
        .rsplit(' ')
        .next()
        .is_some_and(|last| VERBS_AND_LINKS.contains(&last))
}

fn looks_like_heading(line: &Line, next: Option<&Line>) -> bool {
    let (number, words) = split_number(&line.text);
    let is_short = words.split(' ').count() <= 10 && line.text.len() <= 70;
    let is_marked = number.starts_with(char::is_numeric)
        || line.text[number.len()..].starts_with('.')
        || !words.contains(char::is_lowercase);
    is_short
        && words.starts_with(char::is_uppercase)
        && !words.ends_with(['.', ',', ';', ':', '-'])
        && is_title_like(words)
        && !is_keywords(words)
        && next.is_some_and(|next| !next.text.starts_with(char::is_lowercase))
        && (is_marked || line.is_after_blank && line.text.len() <= 50)
}
