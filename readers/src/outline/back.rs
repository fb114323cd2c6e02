//! Where a paper's body ends, and what is left out of it.

use std::collections::HashSet;

use paperdeck_data::{Meaning, Section, Topic, meaning};

use super::headings::{Numbering, bare_letter};

/// Without acknowledgements, references, appendices and headings that have nothing under them.
pub fn body(sections: Vec<Section>) -> Vec<Section> {
    let conclusion = sections.iter().position(|it| {
        is_top(it) && !it.text.is_empty() && it.heading.to_lowercase().contains("conclu")
    });
    let mut walk = Walk {
        has_second_appendix: sections
            .iter()
            .any(|it| bare_letter(&it.heading) == Some('B')),
        ..Walk::default()
    };
    let mut kept = Vec::new();
    for (index, section) in sections.into_iter().enumerate() {
        if walk.keeps(&section, Some(index) <= conclusion) {
            kept.push(section);
        }
    }
    without_empty(kept)
}

/// What the sections so far have shown.
#[derive(Default)]
struct Walk {
    has_second_appendix: bool,
    is_skipping: bool,
    is_past_the_end: bool,
    has_concluded: bool,
    has_text: bool,
    has_methods: bool,
    has_numbers: bool,
    is_roman: bool,
    last_count: Option<u32>,
}

impl Walk {
    /// No heading ends a paper whose conclusion is still to come.
    fn keeps(&mut self, section: &Section, is_before_conclusion: bool) -> bool {
        let (numbering, heading) = (
            Numbering::parse(&section.number),
            section.heading.to_lowercase(),
        );
        let count = numbering.and_then(Numbering::section);
        let is_subsection = matches!(numbering, Some(Numbering::Decimal(_, 2..)));
        let meaning = meaning(&heading).filter(|_| !is_subsection || self.has_concluded);
        let is_back_matter = meaning == Some(Meaning::BackMatter);
        let is_methods = meaning == Some(Meaning::Topic(Topic::Method));
        let is_references = is_back_matter
            && self.has_text
            && ["reference", "bibliograph", "literature", "works"]
                .iter()
                .any(|it| heading.starts_with(it))
            && (self.has_concluded || heading != "reference");
        if !is_before_conclusion && (is_references || self.starts_appendix(section)) {
            (self.is_skipping, self.is_past_the_end) = (true, true);
        } else if is_back_matter
            && (section.level == Some(1) || self.has_concluded || heading.starts_with("acknowledg"))
        {
            self.is_skipping = true;
            self.is_past_the_end |= heading.starts_with("appendi") && self.has_concluded;
        } else if is_top(section) && self.is_skipping {
            // Some journals print their Methods last.
            let is_late =
                is_methods && numbering.is_none() && !self.has_numbers && !self.has_methods;
            let is_body = count.is_some() || meaning.is_some() || !self.has_concluded;
            self.is_skipping = !(is_late || is_body && !self.is_past_the_end);
        }
        if self.is_skipping {
            return false;
        }
        self.has_text |= !section.text.is_empty();
        self.has_methods |= is_methods;
        self.has_numbers |= !section.number.is_empty();
        self.is_roman |= matches!(numbering, Some(Numbering::Roman(_)));
        self.last_count = count.filter(|_| is_top(section)).or(self.last_count);
        if is_top(section) && meaning.is_some() && !self.is_past_the_end {
            self.has_concluded = meaning == Some(Meaning::Topic(Topic::Conclusion))
                || self.has_concluded && meaning == Some(Meaning::Aside);
        }
        true
    }

    /// By its letter, or by a number that starts again.
    fn starts_appendix(&self, section: &Section) -> bool {
        let numbering = Numbering::parse(&section.number);
        let is_numbered = self.last_count.is_some();
        let is_lettered = matches!(numbering, Some(Numbering::Letter(_))) && !self.is_roman;
        let has_bare_letter = match bare_letter(&section.heading).filter(|_| numbering.is_none()) {
            Some('A') => is_numbered || self.has_second_appendix,
            Some('B') => is_numbered,
            _ => false,
        };
        // Markdown may number every section 1.
        let starts_again = (numbering.and_then(Numbering::section).zip(self.last_count))
            .is_some_and(|(count, last)| count <= last && last > 1);
        // "A.1" belongs to an appendix at any level, but "A" may be a part of the Discussion.
        let may_be_appendix = is_top(section)
            || matches!(numbering, Some(Numbering::Letter(2..)))
            || has_bare_letter && is_numbered;
        self.has_concluded && may_be_appendix && (is_lettered || starts_again || has_bare_letter)
            || is_lettered && section.level == Some(1) && is_numbered
    }
}

fn is_top(section: &Section) -> bool {
    section.level.is_none_or(|it| it == 1)
}

/// A heading with no text stays for its subsections or its number, unless it is a line of the contents.
fn without_empty(mut sections: Vec<Section>) -> Vec<Section> {
    let mut later = HashSet::new();
    let stays = (0..sections.len()).rev().map(|index| {
        let section = &sections[index];
        let is_listed_again = !later.insert((&section.number, &section.heading));
        let has_subsections = (sections.get(index + 1))
            .is_some_and(|next| next.level.is_none() || next.level > section.level);
        let is_needed = match section.number.is_empty() {
            true => has_subsections,
            false => !is_listed_again,
        };
        !section.text.is_empty() || !section.heading.is_empty() && is_needed
    });
    let mut stays: Vec<_> = stays.collect();
    sections.retain(|_| stays.pop().unwrap_or(true));
    sections
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outline::{headed, infer_levels};

    fn kept(headings: &str) -> Vec<String> {
        let sections = headings.split('|').map(|it| Section {
            text: "Text.".into(),
            ..headed(it, None)
        });
        let mut sections: Vec<_> = sections.collect();
        infer_levels(&mut sections);
        body(sections).into_iter().map(|it| it.heading).collect()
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
                "Introduction|Conclusion|A Proofs|B Lemmas",
                "Introduction|Conclusion",
            ),
            (
                "Results|Discussion|References|Methods|Mice|Funding",
                "Results|Discussion|Methods|Mice",
            ),
        ] {
            assert_eq!(kept(headings).join("|"), expected);
        }
    }

    #[test]
    fn what_only_looks_like_back_matter_ends_nothing() {
        for headings in [
            "Methods|Ethics statement|Results",
            "Methods|Funding|Statistics|Results",
            "I. Design|II. Conclusion|A. Future Work",
            "Results|Discussion|T Cell Responses|B Cell Responses",
            "1 Results|2 Discussion|1 Rain|2 Snow|3 Conclusion",
            "1. Introduction|1. Discussion|1. Outlook",
            "Introduction|Reference|Results",
            "1 Introduction|2 Supplemental oxygen|3 Results",
        ] {
            assert_eq!(
                kept(headings).len(),
                headings.split('|').count(),
                "{headings}"
            );
        }
    }
}
