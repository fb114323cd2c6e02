//! Papers in plain text, whose headings are told by their shape.

use paperdeck_data::{Document, Section, ends_a_sentence, meaning, printable};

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
    let mut title = String::new();
    for _ in 0..3 {
        if (lines.first())
            .is_some_and(|it| is_title(it) && (title.is_empty() || goes_on(&title, it)))
        {
            vocabulary.append(&mut title, &lines.remove(0).text);
        }
    }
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

/// Whether `line` is the rest of a wrapped title, and not its authors.
fn goes_on(title: &str, line: &Line) -> bool {
    let is_unfinished = !is_title_like(title) || title.ends_with([':', '-']);
    !line.is_after_blank
        && (is_unfinished
            || line.text.starts_with(char::is_lowercase) && !line.text.starts_with("by "))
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
    const VERBS_AND_LINKS: &str =
        "is are was were the a of and in to that show for with on from by via";
    !words
        .rsplit(' ')
        .next()
        .is_some_and(|last| VERBS_AND_LINKS.split(' ').any(|it| it == last))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn headings(paper: &Document) -> String {
        let headings = paper.sections.iter().map(|it| it.heading.as_str());
        headings.collect::<Vec<_>>().join("|")
    }

    #[test]
    fn a_wrapped_title_and_a_structured_abstract_are_whole() {
        let paper = read(
            "Turning Compost with\nTwo Thermometers\nAnn Lee\n\nAbstract\n\nBackground\nAir.\n\nResults\nRain.\n\n\
             Conclusions\nSnow.\n\nIntroduction\nHeaps.\n\nResults\nTurns.",
        );
        assert_eq!(paper.title, "Turning Compost with Two Thermometers");
        assert_eq!(
            paper.summary,
            "Background: Air. Results: Rain. Conclusions: Snow."
        );
        assert_eq!(headings(&paper), "Introduction|Results");
    }

    #[test]
    fn an_introduction_with_no_heading_is_not_taken_for_the_abstract() {
        let long = "Heaps need air. ".repeat(200);
        let paper = read(&format!(
            "Heaps\n\nAbstract\nWe turn.\n\n{long}\n\nResults\nRain."
        ));
        assert_eq!(
            (&*paper.summary, &*paper.sections[0].text),
            ("We turn.", long.trim())
        );
    }

    #[test]
    fn a_list_of_contents_ends_nothing() {
        let paper = read(
            "Heaps\n\nAbstract\nWe turn.\n\n1 Introduction\n2 Conclusion\nReferences\n\n1 Introduction\nAir.\n\n2 Conclusion\nRain.",
        );
        assert_eq!(headings(&paper), "Introduction|Conclusion");
    }
}
