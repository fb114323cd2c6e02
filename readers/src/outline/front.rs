//! The authors, the abstract and the keywords at the start of a text.

use std::sync::LazyLock;

use paperdeck_data::{Document, Meaning, Section, Topic, ends_a_sentence, meaning};
use regex::Regex;

use super::body;

/// In words.
const LONGEST_BYLINE: usize = 25;
const LONGEST_ABSTRACT: usize = 450;

/// Finds the authors and the abstract among the first of a text's sections, and keeps its body.
pub fn finish(mut paper: Document) -> Document {
    let mut sections = std::mem::take(&mut paper.sections);
    let has_opening = sections.first().is_some_and(|it| it.heading.is_empty());
    let opening = if has_opening {
        sections.remove(0).text
    } else {
        String::new()
    };
    let (mut parts, mut rest) = (Vec::new(), Vec::new());
    for paragraph in paragraphs(&opening).filter(|it| !is_keywords(it)) {
        let is_byline = rest.is_empty()
            && paragraph.split(' ').count() <= LONGEST_BYLINE
            && !ends_a_sentence(paragraph);
        match abstract_after_label(paragraph) {
            Some(text) => parts.push(text.to_owned()),
            None if !parts.is_empty() && !sections.is_empty() => parts.push(paragraph.to_owned()),
            None if is_byline && !sections.is_empty() => {
                if paper.authors.is_empty() {
                    paper.authors = names(paragraph);
                }
            }
            None => rest.push(paragraph.to_owned()),
        }
    }
    if let Some(found) = take_abstract(&mut sections) {
        parts.extend(found);
        rest.clear();
    }
    parts.retain(|it| !it.is_empty());
    let has_introduction = sections
        .first()
        .is_some_and(|it| is_about(it, Topic::Introduction));
    if parts.is_empty() && paper.summary.is_empty() && has_introduction {
        parts.append(&mut rest);
    }
    // Some journals give the introduction no heading.
    if !has_introduction && parts.iter().flat_map(|it| it.split(' ')).count() > LONGEST_ABSTRACT {
        rest.extend(parts.drain(1..));
    }
    if !parts.is_empty() {
        let words = parts.iter().flat_map(|it| it.split_whitespace());
        paper.summary = words.collect::<Vec<_>>().join(" ");
    }
    sections.retain(|it| !is_keywords(&it.heading));
    let unheaded = Section {
        text: rest.join("\n\n"),
        ..Section::default()
    };
    paper.sections = body([unheaded].into_iter().chain(sections).collect());
    paper
}

/// The paragraphs of the section called "Abstract" and of its parts. What stands before it goes too,
/// unless it is prose.
fn take_abstract(sections: &mut Vec<Section>) -> Option<Vec<String>> {
    let is_front = |it: &&Section| !matches!(meaning(&it.heading), Some(Meaning::Topic(_)));
    let before = sections.iter().take(3).take_while(is_front).count();
    let start = (sections.iter().take(before + 1))
        .position(|it| abstract_after_label(&it.heading) == Some(""))?;
    let (own, later) = (&sections[start], &sections[start + 1..]);
    // After other sections, "Summary" is a conclusion.
    if start > 0 && meaning(&own.heading) != Some(Meaning::Aside) {
        return None;
    }
    let nested = later
        .iter()
        .take_while(|it| own.level.is_some() && it.level > own.level)
        .count();
    // A structured abstract runs to its own conclusions, and then the paper starts.
    let structured = (later
        .iter()
        .take(7)
        .position(|it| is_about(it, Topic::Conclusion)))
    .filter(|&end| {
        own.text.is_empty() && later[end..].iter().any(|it| is_about(it, Topic::Result))
    });
    let count = structured.map_or(0, |it| it + 1).max(nested);
    let until_keywords = |text| paragraphs(text).take_while(|it| !is_keywords(it));
    let mut parts: Vec<_> = until_keywords(&own.text).map(str::to_owned).collect();
    parts.extend(later[..count].iter().map(|it| {
        format!(
            "{}: {}",
            it.heading,
            until_keywords(&it.text).collect::<Vec<_>>().join(" ")
        )
    }));
    let prose: Vec<_> = (sections.drain(..=start + count).take(start))
        .filter(|it| ends_a_sentence(&it.text))
        .collect();
    sections.splice(..0, prose);
    Some(parts)
}

fn paragraphs(text: &str) -> impl Iterator<Item = &str> {
    text.split("\n\n").filter(|it| !it.is_empty())
}

fn is_about(section: &Section, topic: Topic) -> bool {
    meaning(&section.heading) == Some(Meaning::Topic(topic))
}

/// What follows "Abstract" in a text that starts with that label.
pub fn abstract_after_label(text: &str) -> Option<&str> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:(?i:a ?b ?s ?t ?r ?a ?c ?t|s ?u ?m ?m ?a ?r ?y)\s*(?:[.:—–|-]+\s*|$)|(?:Abstract|ABSTRACT)\s+([\p{Lu}\d]))").unwrap()
    });
    let found = LABEL.captures(text)?;
    Some(&text[found.get(1).map_or(found[0].len(), |it| it.start())..])
}

/// Whether `text` starts the keywords, or other matter between the abstract and the body.
pub fn is_keywords(text: &str) -> bool {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:(?i:key ?-?word(?:s|\s*(?:[:.(—–]|$))|index terms|categories and subject|general terms|ccs concepts|acm reference format|additional key words|jel |pacs |citation:|copyright(?::| [©(\d]| (?:is )?held))|©)").unwrap()
    });
    LABEL.is_match(text)
}

/// The people's names in a line; none if it is an address.
pub fn names(line: &str) -> Vec<String> {
    static SEPARATOR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[,;·•|&]|\b(?:and|AND)\b").unwrap());
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)@|universi|institut|department|dept\b|school|college|laborator|\blabs?\b|\bcent(er|re)\b|research|science|engineering|technolog|\b(inc|ltd|gmbh|usa|ai)\b|hospital|faculty|abstract|collaboration|society|journal|\bgroup\b").unwrap()
    });
    const PARTICLES: [&str; 12] = [
        "van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "dos", "bin",
    ];
    if PLACE.is_match(line) {
        return Vec::new();
    }
    let names = SEPARATOR.split(line).filter_map(|part| {
        let words = part
            .split_whitespace()
            .map(|it| it.trim_matches(|it: char| !it.is_alphabetic() && it != '.'));
        let words: Vec<_> = words.filter(|it| !it.is_empty()).collect();
        let is_name = words
            .iter()
            .all(|it| it.starts_with(char::is_uppercase) || PARTICLES.contains(it));
        (is_name && (2..=5).contains(&words.len())).then(|| words.join(" "))
    });
    names.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_told_from_a_subject() {
        assert!(
            ["Keywords heaps · air", "Keyword: air", "Copyright 2020"].map(is_keywords)
                == [true; 3]
        );
        assert!(["Keyword Extraction", "Copyright Detection"].map(is_keywords) == [false; 2]);
    }

    #[test]
    fn names_are_told_from_addresses() {
        assert_eq!(
            names("Ann B. Lee*, Jo van Dam2 and Li Na"),
            ["Ann B. Lee", "Jo van Dam", "Li Na"]
        );
        assert!(names("Open University, Milton Keynes").is_empty());
    }
}
