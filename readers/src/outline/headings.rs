//! A heading's number and level.

use std::sync::LazyLock;

use paperdeck_data::{Meaning, Section, Topic, meaning};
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

/// The letter that starts "B Proofs", which may be a number or a word.
pub fn bare_letter(heading: &str) -> Option<char> {
    let number = split_number(heading).0;
    let is_bare = number.len() == 1 && heading[1..].starts_with(' ');
    number.chars().find(|it| is_bare && it.is_alphabetic())
}

/// A section whose level follows from its number, where the format gives none.
pub fn headed(heading: &str, level: Option<u8>) -> Section {
    let (number, words) = match split_number(heading.trim()) {
        ("I" | "V" | "X", words) if meaning(words).is_some() => split_number(heading.trim()),
        // As in "A Model of Rain" and "T Cell Responses".
        _ if bare_letter(heading.trim()).is_some() => ("", heading.trim()),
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
    let results = (sections.iter())
        .position(|it| is_main(it) && meaning(&it.heading) == Some(Meaning::Topic(Topic::Result)));
    let mut open = 1u8;
    let sections = sections.iter_mut().enumerate();
    for (index, section) in sections.filter(|it| !it.1.heading.is_empty()) {
        let meaning = meaning(&section.heading);
        // Journals put "Funding" among the Methods.
        let is_inside = meaning == Some(Meaning::BackMatter) && Some(index) < results;
        let is_closing = matches!(
            meaning,
            Some(Meaning::BackMatter | Meaning::Topic(Topic::Conclusion))
        );
        match section.level {
            Some(level) => open = level,
            None if !section.number.is_empty() => {}
            None if is_numbered => section.level = (!is_closing).then_some(open.saturating_add(1)),
            None if is_journal => {
                section.level = Some(if is_main(section) && !is_inside { 1 } else { 2 })
            }
            None => {}
        }
    }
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
        for heading in ["A Model of Rain", "T Cell Responses", "X Chromosomes"] {
            assert_eq!(headed(heading, None).heading, heading);
        }
    }
}
