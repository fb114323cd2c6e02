//! Which blocks are headings, and how they nest.

use std::collections::{BTreeMap, HashMap};

use paperdeck_data::{Meaning, Topic, ends_a_sentence, meaning};

use super::blocks::{Block, distinct_face};
use super::typeset::Typeset;
use crate::hyphens::Vocabulary;
use crate::outline::{Numbering, split_number};

pub struct Heading {
    pub number: String,
    pub words: String,
    pub level: u8,
}

/// Ordered from the least prominent to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Style {
    half_points: u32,
    is_centred: bool,
    is_upper_case: bool,
    is_bold: bool,
    is_upright: bool,
    is_other_font: bool,
}

struct Candidate {
    index: usize,
    number: String,
    numbering: Option<Numbering>,
    words: String,
    style: Style,
    stands_out: bool,
    meaning: Option<Meaning>,
}

/// A heading whatever the rest of the paper looks like.
pub fn is_evident(block: &Block, typeset: &Typeset) -> bool {
    candidate(0, block, &block.first().text(), typeset).is_some_and(|it| {
        let is_large = block.first().size > 0.955 * typeset.size;
        let is_flush = (block.bounds.x0 - block.column.left).abs() < 2.0;
        let is_placed = is_flush || block.is_centred();
        let is_named = it.meaning.is_some() && block.words() <= 5;
        let is_shouted = it.style.is_bold && it.style.is_upper_case && it.numbering.is_some();
        let is_display = block.first().size > 1.08 * typeset.size && (is_flush || it.style.is_bold);
        it.stands_out
            && is_placed
            && (is_large && (is_named || it.numbering.is_some()) || is_shouted || is_display)
    })
}

fn candidate(index: usize, block: &Block, text: &str, typeset: &Typeset) -> Option<Candidate> {
    let line = block.first();
    let (number, words) = split_number(text);
    let letters = words.chars().filter(|it| it.is_alphabetic());
    let face = distinct_face(line, typeset);
    let style = Style {
        half_points: (2.0 * line.size).round() as u32,
        is_centred: block.is_centred() && line.bounds.x0 > block.column.left + 2.0 * line.size,
        is_upper_case: letters.clone().count() > 3 && letters.clone().all(char::is_uppercase),
        is_bold: face.is_some_and(|it| it.is_bold),
        is_upright: face.is_none_or(|it| !it.is_italic),
        is_other_font: face.is_some(),
    };
    let stands_out = face.is_some_and(|it| !it.is_monospaced)
        || style.is_upper_case
        || line.size > 1.08 * typeset.size;
    let meaning = meaning(words);
    let is_short = block.lines.len() <= 4
        && block.words() <= 24
        && (stands_out || block.lines.len() == 1 && block.words() <= 9);
    let smallest = if meaning == Some(Meaning::BackMatter) {
        0.7
    } else {
        0.84
    };
    let is_spelt = letters.count() >= 3
        && 2 * line.letters() > line.text().len().saturating_sub(number.len() + 4)
        && !words.contains(['=', '@']);
    let starts_well = !words.starts_with(char::is_lowercase)
        || !number.is_empty() && stands_out
        || meaning.is_some() && block.words() == 1;
    (is_short
        && is_spelt
        && starts_well
        && line.size > smallest * typeset.size
        && !words.ends_with([',', ';']))
    .then(|| Candidate {
        index,
        number: number.to_owned(),
        numbering: Numbering::parse(number),
        words: words.to_owned(),
        style,
        stands_out,
        meaning,
    })
}

/// By the index of their blocks in `flow`.
pub fn find(
    flow: &[Block],
    typeset: &Typeset,
    vocabulary: &Vocabulary,
) -> BTreeMap<usize, Heading> {
    let mut candidates: Vec<_> = (flow.iter().enumerate())
        .filter(|(_, block)| block.lines.len() <= 4)
        .filter_map(|(index, block)| candidate(index, block, &block.text(vocabulary), typeset))
        .collect();
    candidates.retain(|it| {
        it.numbering.is_some()
            || it.stands_out
            || it.meaning.is_some() && flow[it.index].words() <= 2
    });
    let sections = numbered_sections(&candidates);
    let top = sections
        .first()
        .map(|it| it.style)
        .or_else(|| named_style(&candidates));
    let mut outline = Outline {
        top,
        is_numbered: !sections.is_empty(),
        section: None,
        open: Vec::new(),
    };
    let mut headings = BTreeMap::new();
    for candidate in &candidates {
        let is_section = sections.iter().any(|it| it.index == candidate.index);
        let is_alone = stands_alone(flow, candidate, &candidates, typeset);
        if let Some(level) = outline.place(candidate, is_section, is_alone) {
            let text = flow[candidate.index].text(vocabulary);
            // "A Model of Reviews" has no number.
            let is_article =
                candidate.number == "A" && !text.starts_with("A.") && !outline.is_numbered;
            let (number, words) = if is_article {
                ("", &*text)
            } else {
                (&*candidate.number, &*candidate.words)
            };
            headings.insert(
                candidate.index,
                Heading {
                    number: number.to_owned(),
                    words: tidy(words),
                    level,
                },
            );
        }
    }
    headings
}

fn tidy(words: &str) -> String {
    let words = words.trim_end_matches([':', '.', ' ']);
    let mut letters = words.chars();
    match letters.next() {
        Some(first) if !words.contains(char::is_uppercase) => {
            first.to_uppercase().chain(letters).collect()
        }
        _ => words.to_owned(),
    }
}

/// The best run of headings of one style that count upwards. Numbered lists count too, but they
/// stand out less and are not called "Introduction".
fn numbered_sections(candidates: &[Candidate]) -> Vec<&Candidate> {
    let mut runs = BTreeMap::<_, Vec<Vec<&Candidate>>>::new();
    for candidate in candidates {
        let Some(count) = candidate.numbering.and_then(Numbering::section) else {
            continue;
        };
        let is_roman = matches!(candidate.numbering, Some(Numbering::Roman(_)));
        let key = (
            candidate.style.half_points,
            candidate.style.is_bold,
            candidate.style.is_upright,
            candidate.stands_out,
            is_roman,
        );
        let runs = runs.entry(key).or_default();
        let last = |run: &Vec<&Candidate>| {
            run.last()
                .and_then(|it| it.numbering?.section())
                .unwrap_or(0)
        };
        let fitting = runs
            .iter_mut()
            .rev()
            .take(8)
            .filter(|run| (last(run) + 1..=last(run) + 3).contains(&count));
        match fitting.max_by_key(|run| merit(run)) {
            Some(run) => run.push(candidate),
            None if count <= 3 => runs.push(vec![candidate]),
            None => {}
        }
    }
    let best = runs
        .into_values()
        .flatten()
        .max_by_key(|run| merit(run))
        .unwrap_or_default();
    let named = best.iter().filter(|it| it.meaning.is_some()).count();
    let is_real = named >= 2
        || best.first().is_some_and(|it| it.stands_out)
            && (named >= 1
                || best.len() >= 2
                    && named_style(candidates).is_none_or(|named| named <= best[0].style));
    if is_real { best } else { Vec::new() }
}

fn merit(run: &[&Candidate]) -> usize {
    let one = |it: &&Candidate| {
        usize::from(it.stands_out)
            + 2 * usize::from(it.style.is_bold)
            + usize::from(it.meaning.is_some()) * 6
            + 1
    };
    run.iter().map(one).sum()
}

/// The most prominent style that "Methods", "Results" and their like are set in.
fn named_style(candidates: &[Candidate]) -> Option<Style> {
    let mut counts = HashMap::<Style, usize>::new();
    let is_named = |it: &&Candidate| {
        matches!(it.meaning, Some(Meaning::Topic(_))) && it.words.split(' ').count() <= 3
    };
    for candidate in candidates.iter().filter(is_named) {
        *counts.entry(candidate.style).or_default() += 1;
    }
    counts
        .into_iter()
        .max_by_key(|&(style, count)| (count.min(2), style))
        .map(|it| it.0)
}

/// Whether a block with no number is set as a heading is: apart from the text before it, at the
/// margin or centred, and over text or another heading.
fn stands_alone(
    flow: &[Block],
    own: &Candidate,
    candidates: &[Candidate],
    typeset: &Typeset,
) -> bool {
    let block = &flow[own.index];
    let is_candidate = |index: usize| {
        candidates
            .binary_search_by_key(&index, |it| it.index)
            .is_ok()
    };
    let before = own
        .index
        .checked_sub(1)
        .filter(|&it| !is_candidate(it))
        .map(|it| &flow[it]);
    let is_apart = before.is_none_or(|it| {
        let is_short =
            own.style.is_bold && block.last().bounds.width() < 0.8 * block.column.width();
        !block.first().follows(it.last(), typeset.widest_leading())
            || is_short && ends_a_sentence(&it.last().text())
    });
    let indent = block.bounds.x0 - block.column.left;
    let is_placed = indent < 2.5 * typeset.size
        || (block.column.right - block.bounds.x1 - indent).abs() < typeset.size;
    let Some(next) = flow.get(own.index + 1) else {
        return false;
    };
    let starts_anew = !next.first().words[0].text.starts_with(char::is_lowercase);
    let is_over_text = is_candidate(own.index + 1)
        || next.is_filled()
        || next.first().has_size(typeset.size) && next.words() >= 5;
    let is_statement = [
        "Theorem ",
        "Lemma ",
        "Definition ",
        "Proposition ",
        "Corollary ",
        "Proof",
    ]
    .iter()
    .any(|it| own.words.starts_with(it));
    let is_sentence = is_statement
        || ends_a_sentence(&own.words) && !own.words.ends_with('?') && own.meaning.is_none();
    is_apart
        && is_placed
        && (own.meaning == Some(Meaning::BackMatter) || starts_anew && is_over_text && !is_sentence)
}

struct Outline {
    /// The style of the sections, as against the subsections.
    top: Option<Style>,
    is_numbered: bool,
    section: Option<Numbering>,
    /// The headings that the text is under now.
    open: Vec<(u8, Style)>,
}

impl Outline {
    /// The candidate's level, if it is a heading.
    fn place(&mut self, candidate: &Candidate, is_section: bool, is_alone: bool) -> Option<u8> {
        let style = candidate.style;
        let is_top = self.top.is_some_and(|top| {
            (style.half_points, style.is_bold, style.is_upright)
                == (top.half_points, top.is_bold, top.is_upright)
                && (style.is_upper_case || !top.is_upper_case)
                && style.is_other_font == top.is_other_font
                && (style.is_centred || !top.is_centred || self.is_numbered)
        });
        let is_in_roman = matches!(self.section, Some(Numbering::Roman(_)));
        let level = match candidate.numbering {
            _ if is_section => {
                self.section = candidate.numbering;
                1
            }
            Some(Numbering::Decimal(section, depth @ 2..)) => {
                let fits = self
                    .section
                    .and_then(Numbering::section)
                    .is_none_or(|open| (open..=open + 1).contains(&section));
                (fits && (candidate.stands_out || is_alone)).then_some(depth)?
            }
            Some(Numbering::Letter(_) | Numbering::Roman(_))
                if is_in_roman && candidate.stands_out && !(is_top && style.is_upper_case) =>
            {
                2
            }
            Some(Numbering::Letter(depth))
                if self.is_numbered && (is_top || depth > 1 && candidate.stands_out) =>
            {
                depth
            }
            Some(_) if self.is_numbered => return None,
            _ if !is_alone => return None,
            _ if is_top => 1,
            _ if candidate.meaning == Some(Meaning::BackMatter)
                && candidate.words.split(' ').count() <= 3
                && is_closing(&candidate.words) =>
            {
                1
            }
            _ if !candidate.stands_out => return None,
            _ if self.is_numbered
                && candidate.meaning == Some(Meaning::Topic(Topic::Conclusion))
                && self.top.is_some_and(|top| style >= top) =>
            {
                1
            }
            _ if self.is_numbered && !style.is_bold => return None,
            _ => {
                let same = self
                    .open
                    .iter()
                    .rfind(|it| it.1 == style && it.0 > 1 && !self.is_numbered);
                let above = self
                    .open
                    .iter()
                    .rfind(|it| it.1 > style || it.0 == 1 || self.is_numbered && it.1 != style);
                same.map(|it| it.0)
                    .unwrap_or(above.map_or(1, |it| it.0.saturating_add(1)))
            }
        };
        self.open.retain(|it| it.0 < level);
        self.open.push((level, style));
        Some(level)
    }
}

/// Back matter that is never a subsection of the body, as "Ethics statement" can be.
fn is_closing(words: &str) -> bool {
    let words = words.to_lowercase();
    [
        "reference",
        "acknowledg",
        "bibliograph",
        "appendi",
        "literature",
    ]
    .iter()
    .any(|it| words.starts_with(it))
}
