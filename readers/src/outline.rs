//! What every format's papers share: numbered headings, front matter and back matter.

use std::sync::LazyLock;

use paperdeck_data::{Document, Meaning, Section, Topic, ends_a_sentence, meaning};
use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numbering {
    /// `5.2` is section 5 at depth 2.
    Decimal(u32, u8),
    Roman(u32),
    /// `B.1` has depth 2.
    Letter(u8),
}

impl Numbering {
    pub fn parse(number: &str) -> Option<Self> {
        const ROMAN: [&str; 15] = [
            "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII",
            "XIV", "XV",
        ];
        let mut parts = number.trim_end_matches('.').split('.');
        let (first, depth) = (parts.next()?, 1 + parts.take(8).count() as u8);
        match (first.parse(), ROMAN.iter().position(|&it| it == first)) {
            (Ok(section), _) => Some(Self::Decimal(section, depth)),
            (_, Some(index)) if depth == 1 => Some(Self::Roman(index as u32 + 1)),
            _ => matches!(first.as_bytes(), [b'A'..=b'Z']).then_some(Self::Letter(depth)),
        }
    }

    /// Which section it is, if it is one and no subsection.
    pub fn section(self) -> Option<u32> {
        match self {
            Self::Decimal(count, 1) | Self::Roman(count) => Some(count),
            _ => None,
        }
    }
}

/// A heading's number, without its last full stop, and its words. The number may be empty.
pub fn split_number(heading: &str) -> (&str, &str) {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:(\d{1,2}(?:\.\d{1,2})*)(?:\.?\s+(?:\|\s+)?|\.(\p{Lu}))|([IVX]{1,4}|[A-Z](?:\.\d{1,2})*)\.?\s+([\p{Lu}\d]))").unwrap()
    });
    let Some(found) = NUMBER.captures(heading) else {
        return ("", heading);
    };
    let start = found
        .get(2)
        .or(found.get(4))
        .map_or(found[0].len(), |it| it.start());
    (
        found.get(1).or(found.get(3)).map_or("", |it| it.as_str()),
        &heading[start..],
    )
}

/// A section whose level follows from its number, where the format gives none.
pub fn headed(heading: &str, level: Option<u8>) -> Section {
    let (number, words) = match split_number(heading.trim()) {
        ("A" | "I", _) if !heading.trim()[1..].starts_with('.') && meaning(heading).is_none() => {
            ("", heading.trim())
        }
        split => split,
    };
    let depth = Numbering::parse(number).and_then(|numbering| match numbering {
        Numbering::Decimal(_, depth) => Some(depth),
        Numbering::Roman(_) => Some(1),
        Numbering::Letter(_) => None,
    });
    Section {
        heading: words.trim_end_matches(':').to_owned(),
        number: number.to_owned(),
        level: depth.or(level),
        ..Section::default()
    }
}

/// Gives levels to headings that have neither a number nor a look, by the headings around them.
pub fn infer_levels(sections: &mut [Section]) {
    let is_main = |section: &Section| {
        let heading = section.heading.to_lowercase();
        let is_short = heading.split(' ').count() <= 4
            && !heading.starts_with("experimental ")
            && !heading.starts_with("evaluation ");
        is_short && meaning(&heading).is_some() && !heading.starts_with("ethic")
            || heading.starts_with("experimental section")
    };
    let is_numbered = sections.iter().filter(|it| it.level == Some(1)).count() >= 2;
    let has = |topic| {
        sections
            .iter()
            .any(|it| is_main(it) && meaning(&it.heading) == Some(Meaning::Topic(topic)))
    };
    let is_journal = has(Topic::Method) && has(Topic::Result);
    let mut open = 1u8;
    for section in sections.iter_mut().filter(|it| !it.heading.is_empty()) {
        let is_closing = matches!(
            meaning(&section.heading),
            Some(Meaning::BackMatter | Meaning::Topic(Topic::Conclusion))
        );
        match section.level {
            Some(level) => open = level,
            None if !section.number.is_empty() => {}
            None if is_numbered => section.level = (!is_closing).then_some(open.saturating_add(1)),
            None if is_journal => section.level = Some(if is_main(section) { 1 } else { 2 }),
            None => {}
        }
    }
}

/// Without acknowledgements, references, appendices and headings that have nothing under them.
pub fn body(sections: Vec<Section>) -> Vec<Section> {
    let mut kept: Vec<Section> = Vec::new();
    let (mut is_skipping, mut is_past_references, mut has_concluded, mut is_roman) =
        (false, false, false, false);
    for section in sections {
        let numbering = Numbering::parse(&section.number);
        let (meaning, heading) = (meaning(&section.heading), section.heading.to_lowercase());
        let is_subsection = matches!(numbering, Some(Numbering::Decimal(_, 2..)));
        let meaning = meaning.filter(|_| !is_subsection || has_concluded);
        let is_references = meaning == Some(Meaning::BackMatter)
            && ["reference", "bibliograph", "literature", "works"]
                .iter()
                .any(|it| heading.starts_with(it));
        let is_top = section.level.is_none_or(|it| it == 1);
        let is_lettered = matches!(numbering, Some(Numbering::Letter(_))) && !is_roman;
        let has_results = || kept.iter().any(|it| !it.text.is_empty());
        let count = |section: &Section| Numbering::parse(&section.number)?.section();
        let starts_again = count(&section).is_some()
            && count(&section) <= kept.iter().rev().take(50).find_map(count);
        if is_references && has_results()
            || (is_lettered || starts_again) && has_concluded
            || is_lettered
                && section.level == Some(1)
                && kept.iter().rev().take(50).any(|it| count(it).is_some())
        {
            (is_skipping, is_past_references) = (true, true);
        } else if meaning == Some(Meaning::BackMatter)
            && (section.level == Some(1) || has_concluded || heading.starts_with("acknowledg"))
        {
            is_skipping = true;
            is_past_references |= heading.starts_with("appendi") && has_concluded;
        } else if is_top && is_skipping {
            // Some journals print their Methods last.
            let is_methods = meaning == Some(Meaning::Topic(Topic::Method))
                && numbering.is_none()
                && !kept
                    .iter()
                    .any(|it| !it.number.is_empty() || self::meaning(&it.heading) == meaning);
            let is_body = numbering.and_then(Numbering::section).is_some()
                || meaning.is_some()
                || !has_concluded;
            is_skipping = !(is_methods || is_body && !is_past_references);
        }
        if !is_skipping {
            is_roman |= matches!(numbering, Some(Numbering::Roman(_)));
            if is_top && meaning.is_some() && !is_past_references {
                has_concluded = meaning == Some(Meaning::Topic(Topic::Conclusion))
                    || has_concluded && meaning == Some(Meaning::Aside);
            }
            kept.push(section);
        }
    }
    let mut levels = kept
        .iter()
        .skip(1)
        .map(|it| it.level)
        .collect::<Vec<_>>()
        .into_iter();
    kept.retain(|it| {
        let has_subsections = levels
            .next()
            .is_some_and(|next| next.is_none_or(|next| Some(next) > it.level));
        !it.text.is_empty() || !it.heading.is_empty() && (has_subsections || !it.number.is_empty())
    });
    kept
}

/// Adds a paragraph, or the rest of one that a formula or a page's end broke.
pub fn push_paragraph(text: &mut String, paragraph: &str) {
    if !text.is_empty() && !paragraph.is_empty() {
        let goes_on = !ends_a_sentence(text)
            && paragraph.starts_with(|it: char| it.is_lowercase() || ",.;)".contains(it));
        text.push_str(if goes_on { " " } else { "\n\n" });
    }
    text.push_str(paragraph);
}

/// Finds the authors and the abstract among the first of a text's sections, and keeps its body.
pub fn finish(mut paper: Document) -> Document {
    const LONGEST_BYLINE: usize = 25;
    let mut sections = std::mem::take(&mut paper.sections).into_iter().peekable();
    let opening = sections
        .next_if(|it| it.heading.is_empty())
        .unwrap_or_default();
    let is_summary = |it: &Section| abstract_after_label(&it.heading) == Some("");
    let (mut labelled, mut rest) = (Vec::new(), Vec::new());
    for paragraph in opening
        .text
        .split("\n\n")
        .filter(|it| !it.is_empty() && !is_keywords(it))
    {
        let is_byline = rest.is_empty()
            && paragraph.split(' ').count() <= LONGEST_BYLINE
            && !ends_a_sentence(paragraph);
        match abstract_after_label(paragraph) {
            Some(text) => labelled.push(text),
            None if !labelled.is_empty() && sections.peek().is_some() => labelled.push(paragraph),
            None if is_byline && sections.peek().is_some() => {
                if paper.authors.is_empty() {
                    paper.authors = names(paragraph);
                }
            }
            None => rest.push(paragraph),
        }
    }
    let mut parts: Vec<String> = labelled.into_iter().map(str::to_owned).collect();
    if let Some(summary) = sections.next_if(is_summary) {
        parts.extend(
            summary
                .text
                .split("\n\n")
                .take_while(|it| !is_keywords(it))
                .map(str::to_owned),
        );
        while let Some(part) =
            sections.next_if(|it| summary.level.is_some() && it.level > summary.level)
        {
            parts.push(format!("{}: {}", part.heading, part.text));
        }
        rest.clear();
    }
    let has_introduction = sections
        .peek()
        .is_some_and(|it| meaning(&it.heading) == Some(Meaning::Topic(Topic::Introduction)));
    if parts.is_empty() && paper.summary.is_empty() && has_introduction {
        parts.extend(rest.drain(..).map(str::to_owned));
    }
    if !parts.is_empty() {
        paper.summary = parts
            .join(" ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
    }
    let unheaded = Section {
        text: rest.join("\n\n"),
        ..Section::default()
    };
    paper.sections = body(
        [unheaded]
            .into_iter()
            .chain(sections.filter(|it| !is_keywords(&it.heading)))
            .collect(),
    );
    paper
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
        Regex::new(r"^(?:(?i:key ?-?words?|index terms|categories and subject|general terms|ccs concepts|acm reference format|additional key words|jel |pacs |citation:|copyright )|©)").unwrap()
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

/// The text of a line that starts with a bullet.
pub fn without_bullet(line: &str) -> Option<&str> {
    const BULLETS: &str = "•◦▪▫■□●○◆◇❖‣►▶▸▹▷➢➤➔✓✔❑❏∙·⋆★☐§Ø";
    let mut characters = line.chars();
    let (first, rest) = (characters.next()?, characters.as_str());
    let is_spaced = rest.starts_with(' ') || rest.is_empty();
    let is_bullet = BULLETS.contains(first) && (is_spaced || !"§Ø·".contains(first))
        || is_spaced && "-–—−*".contains(first);
    is_bullet.then(|| rest.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_told_from_a_first_word() {
        for (heading, number, words) in [
            ("3.1. Data", "3.1", "Data"),
            ("2.Methods", "2", "Methods"),
            ("IV. RESULTS", "IV", "RESULTS"),
            ("B.2 Proofs", "B.2", "Proofs"),
            ("3D models", "", "3D models"),
            ("2019 results", "", "2019 results"),
            ("A model", "", "A model"),
        ] {
            assert_eq!(split_number(heading), (number, words));
        }
        assert_eq!(headed("A Model of Rain", None).heading, "A Model of Rain");
    }

    #[test]
    fn the_body_ends_where_the_back_matter_starts() {
        for (headings, expected) in [
            (
                "1 Introduction|2 Conclusion|Acknowledgments|References|Proofs|3 Results",
                "Introduction|Conclusion",
            ),
            (
                "1 Introduction|2 Conclusion|B Proofs|Lemmas",
                "Introduction|Conclusion",
            ),
            (
                "Results|Discussion|References|Methods|Mice|Funding",
                "Results|Discussion|Methods|Mice",
            ),
            (
                "Methods|Ethics statement|Results",
                "Methods|Ethics statement|Results",
            ),
            (
                "I. Design|II. Conclusion|A. Future Work",
                "Design|Conclusion|Future Work",
            ),
        ] {
            let sections = headings.split('|').map(|it| Section {
                text: "Text.".into(),
                ..headed(it, None)
            });
            let kept: Vec<_> = body(sections.collect())
                .into_iter()
                .map(|it| it.heading)
                .collect();
            assert_eq!(kept.join("|"), expected);
        }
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
