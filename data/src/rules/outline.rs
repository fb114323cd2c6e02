//! The default rules: a heading's words, read in the light of its place in the outline.

use super::keywords::{Cue, cue, hints_at_results};
use crate::{Kind, Label, Section, Topic};

#[derive(Clone, Copy, PartialEq)]
enum Numbering<'a> {
    Unnumbered,
    /// `5` or `IV`.
    Top(&'a str),
    /// `5.2`, with its `5`.
    Under(&'a str),
    /// `B` or `B.1`: a subsection among roman numerals, else an appendix.
    Lettered,
}

struct Heading<'a> {
    numbering: Numbering<'a>,
    cue: Option<Cue>,
    is_blank: bool,
    /// Whether the document says that it is a subsection.
    is_nested: bool,
}

pub fn classify(sections: &[Section], kind: Kind) -> Vec<Option<Topic>> {
    let headings: Vec<_> = sections.iter().map(read).collect();
    let has_introduction =
        (headings.iter()).any(|it| it.cue == Some(Cue::Clear(Topic::Introduction)));
    let mut walk = Walk {
        background_introduces: kind == Kind::Talk || !has_introduction,
        last: None,
        is_in_back_matter: false,
    };
    // The number and topic of the section that subsections belong to.
    let mut parent: Option<(&str, Option<Topic>)> = None;
    // The topic of the last section that was not nested, where levels are given.
    let mut enclosing: Option<Option<Topic>> = None;
    let mut topics = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        // A talk's cover says nothing of where the talk has got to.
        if kind == Kind::Talk && sections[index].topic == Label::Pruned {
            topics.push(None);
            continue;
        }
        let is_roman = parent.is_some_and(|(number, _)| is_roman(number));
        let topic = match (heading.numbering, parent) {
            (Numbering::Under(number), Some((top, topic))) if number == top => topic,
            (Numbering::Lettered, Some((_, topic))) if is_roman => topic,
            (Numbering::Lettered, Some(_)) if walk.last == Some(Topic::Conclusion) => None,
            (Numbering::Top(number), _) => parent.insert((number, walk.next(heading.cue, true))).1,
            (Numbering::Under(number), _) => {
                // The section has no text of its own and was not listed: its subsections decide.
                let siblings = headings[index..]
                    .iter()
                    .take_while(|it| it.numbering == heading.numbering);
                parent.insert((number, walk.next(vote(siblings), true))).1
            }
            _ if heading.is_nested && enclosing.is_some() => enclosing.flatten(),
            _ if index == 0 && heading.is_blank && headings.len() > 1 => Some(Topic::Introduction),
            _ => walk.next(heading.cue, false),
        };
        if sections[index].level == Some(1) {
            enclosing = Some(topic);
        }
        topics.push(topic.filter(|_| heading.cue != Some(Cue::Aside)));
    }
    if !topics.contains(&Some(Topic::Result)) {
        find_unnamed_results(sections, &mut topics);
    }
    topics
}

/// Some papers report their results under headings such as "System Comparison". It takes a known
/// outline, with a method before them, to trust so weak a sign.
fn find_unnamed_results(sections: &[Section], topics: &mut [Option<Topic>]) {
    let is_method = |index: &usize| topics[*index] == Some(Topic::Method);
    let mut tops = (0..topics.len())
        .filter(is_method)
        .filter(|&it| sections[it].level == Some(1));
    let later = (tops.nth(1).unwrap_or(topics.len())..topics.len()).filter(is_method);
    let first = later
        .into_iter()
        .find(|&it| hints_at_results(&sections[it].heading));
    for topic in topics
        .iter_mut()
        .skip(first.unwrap_or(usize::MAX))
        .flatten()
    {
        if *topic == Topic::Method {
            *topic = Topic::Result;
        }
    }
}

/// What has been seen so far.
struct Walk {
    background_introduces: bool,
    /// The topic of the last section that was kept.
    last: Option<Topic>,
    is_in_back_matter: bool,
}

impl Walk {
    /// Without a number, a heading may be a subsection, so a faint cue does not move it.
    fn next(&mut self, cue: Option<Cue>, is_numbered: bool) -> Option<Topic> {
        let is_early = matches!(self.last, None | Some(Topic::Introduction));
        let is_over = self.is_in_back_matter && self.last == Some(Topic::Conclusion);
        let topic = match cue {
            Some(Cue::BackMatter) => {
                self.is_in_back_matter |= !is_early;
                return None;
            }
            Some(Cue::Background) if self.background_introduces && is_early => Topic::Introduction,
            Some(Cue::Aside | Cue::Background) => return None,
            // After the conclusion and its back matter, only a journal's Methods are not an appendix.
            Some(Cue::Clear(topic)) if topic == Topic::Method || !is_over => topic,
            _ if self.is_in_back_matter => return None,
            _ if is_early => Topic::Method,
            Some(Cue::Faint(topic)) if is_numbered => topic,
            _ => self.last?,
        };
        (self.last, self.is_in_back_matter) = (Some(topic), false);
        Some(topic)
    }
}

/// Subsections count as results when at least half of those with a cue say so.
fn vote<'a>(siblings: impl Iterator<Item = &'a Heading<'a>>) -> Option<Cue> {
    let cues: Vec<_> = siblings.filter_map(|it| it.cue).collect();
    let is_result =
        |cue: &&Cue| matches!(cue, Cue::Clear(Topic::Result) | Cue::Faint(Topic::Result));
    let results = cues.iter().filter(is_result).count();
    if results > 0 && 2 * results >= cues.len() {
        return Some(Cue::Clear(Topic::Result));
    }
    cues.into_iter()
        .find(|cue| matches!(cue, Cue::Faint(Topic::Method) | Cue::Clear(Topic::Method)))
}

fn read(section: &Section) -> Heading<'_> {
    let heading = section.heading.trim();
    let (numbering, words) = match (
        section.number.trim(),
        heading.split_once(char::is_whitespace),
    ) {
        ("", Some((first, rest))) => match numbering(first) {
            Numbering::Unnumbered => (Numbering::Unnumbered, heading),
            numbering => (numbering, rest),
        },
        (number, _) => (numbering(number), heading),
    };
    Heading {
        numbering,
        cue: cue(words),
        is_blank: heading.is_empty(),
        is_nested: section.level.is_some_and(|level| level > 1),
    }
}

fn numbering(number: &str) -> Numbering<'_> {
    let number = number.trim_end_matches(['.', ')', ':']);
    let (first, rest) = number.split_once('.').unwrap_or((number, ""));
    let is_arabic = (1..=2).contains(&first.len()) && first.bytes().all(|it| it.is_ascii_digit());
    if !rest.bytes().all(|it| it.is_ascii_digit() || it == b'.') {
        Numbering::Unnumbered
    } else if is_arabic || is_roman(first) {
        if rest.is_empty() {
            Numbering::Top(first)
        } else {
            Numbering::Under(first)
        }
    } else if matches!(first.as_bytes(), [b'A'..=b'Z']) {
        Numbering::Lettered
    } else {
        Numbering::Unnumbered
    }
}

fn is_roman(number: &str) -> bool {
    !number.is_empty() && number.bytes().all(|it| b"IVX".contains(&it))
}
