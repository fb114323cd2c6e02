//! The running text, as paragraphs under its headings.

use paperdeck_data::{PageStart, Section, ends_a_sentence};

use super::blocks::Block;
use super::headings;
use super::typeset::Typeset;
use crate::hyphens::Vocabulary;
use crate::outline::{self, without_bullet};
use crate::pdf::lines::{Line, Word};

pub fn sections(flow: &[Block], typeset: &Typeset, vocabulary: &Vocabulary) -> Vec<Section> {
    let mut headings = headings::find(flow, typeset, vocabulary);
    let mut drafts = vec![Draft::default()];
    for (index, block) in flow.iter().enumerate() {
        if let Some(heading) = headings.remove(&index) {
            drafts.push(Draft::under(heading.number, heading.words, heading.level));
            continue;
        }
        let last = drafts.len() - 1;
        // Some journals set their Methods smaller.
        let is_small_print =
            block.lines.len() >= 3 && block.is_filled() && block.first().size > 0.75 * typeset.size;
        if drafts[last].section.text.is_empty() && last > 0 && is_small_print {
            drafts[last].own_size = Some(block.first().size);
        }
        let sizes = drafts[last].own_size.into_iter().chain([typeset.size]);
        if !sizes.into_iter().any(|size| block.first().has_size(size)) {
            continue;
        }
        let mut goes_on = false;
        for (position, line) in block.lines.iter().enumerate() {
            if let Some(name) = run_in_back_matter(line, typeset) {
                drafts.push(Draft::under(String::new(), name, 1));
            }
            let last = drafts.len() - 1;
            let is_in_paragraph =
                goes_on && line.bounds.x0 < block.lines[position - 1].bounds.x0 + 2.0 * line.size;
            let is_kept = is_in_paragraph
                || is_text(line, block, typeset, drafts[last].section.text.is_empty());
            if is_kept {
                drafts[last].push(line, position, block, vocabulary);
            }
            goes_on = is_kept && line.bounds.width() > 0.7 * block.column.width();
        }
    }
    outline::body(drafts.into_iter().map(Draft::finish).collect())
}

/// As in "**Acknowledgments.** We thank".
fn run_in_back_matter(line: &Line, typeset: &Typeset) -> Option<String> {
    let word = &line.words[0];
    (word.face != typeset.face && word.text.starts_with("Acknowledg")).then(|| word.text.clone())
}

/// As against a formula, or a cell of a table that has no caption.
fn is_text(line: &Line, block: &Block, typeset: &Typeset, is_first: bool) -> bool {
    let indent = (line.bounds.x0 - block.column.left) / typeset.size;
    let is_full = line.bounds.width() > 0.8 * block.column.width();
    let wordiness = line.wordiness();
    let has_relation = line.words.iter().any(|it| {
        it.text
            .contains(['=', '≤', '≥', '∈', '←', '→', '∑', '∼', '≈'])
    });
    match indent {
        _ if line.face.is_monospaced && !block.is_filled() => false,
        ..0.2 => wordiness > 0.25 || is_full && !has_relation || line.words[0].text == "where",
        ..3.6 if has_relation => {
            wordiness > 0.45 && (is_full || block.is_filled() || wordiness > 0.7)
        }
        ..3.6 => wordiness > 0.4 && (line.words.len() >= 3 || is_first || block.is_filled()),
        _ => {
            wordiness > 0.6
                && (block.is_filled()
                    || line.words.len() >= 6
                        && !has_relation
                        && (block.lines.len() > 1 || ends_a_sentence(&line.text())))
        }
    }
}

#[derive(Default)]
struct Draft {
    section: Section,
    own_size: Option<f64>,
    /// The words in the text up to `counted` bytes.
    words: usize,
    counted: usize,
    /// Whether the last line ended well before its column's edge.
    ended_short: bool,
}

impl Draft {
    fn under(number: String, heading: String, level: u8) -> Self {
        let section = Section {
            number,
            heading,
            level: Some(level),
            ..Section::default()
        };
        Self {
            section,
            ..Self::default()
        }
    }

    fn finish(mut self) -> Section {
        self.section
            .text
            .truncate(self.section.text.trim_end().len());
        self.section
    }

    fn push(&mut self, line: &Line, position: usize, block: &Block, vocabulary: &Vocabulary) {
        let text = &mut self.section.text;
        if self
            .section
            .pages
            .last()
            .is_none_or(|it| it.page != block.page)
        {
            let whole = text
                .rfind(char::is_whitespace)
                .unwrap_or(0)
                .max(self.counted);
            self.words += text[self.counted..whole].split_whitespace().count();
            self.counted = whole;
            let word = self.words + usize::from(!text.is_empty());
            self.section.pages.push(PageStart {
                page: block.page,
                word,
            });
        }
        let may_open = position == 0 || self.ended_short;
        let is_over = ends_a_sentence(text) || text.ends_with(':');
        let words = with_run_in_heading_apart(line, may_open && (is_over || text.is_empty()));
        let item =
            without_bullet(&words).filter(|_| !words.starts_with(['-', '–', '−', '*']) || may_open);
        let next_left = block
            .lines
            .get(position + 1)
            .map_or(block.bounds.x0, |it| it.bounds.x0);
        let is_indented = line.bounds.x0 > next_left + 0.5 * line.size;
        let starts_anew =
            (self.ended_short || is_indented) && is_over && !words.starts_with(char::is_lowercase);
        let is_numbered =
            may_open && text.ends_with([':', ';', '.']) && is_list_number(&line.words[0].text);
        if !text.is_empty()
            && !text.ends_with('\n')
            && (item.is_some() || starts_anew || is_numbered || words.contains('\n'))
        {
            text.push_str("\n\n");
            text.push_str(item.unwrap_or(&words));
        } else {
            vocabulary.append(text, item.unwrap_or(&words));
        }
        self.ended_short = line.bounds.x1
            < block.bounds.x1.max(block.column.right - 3.0 * line.size) - 2.0 * line.size
            || position + 1 == block.lines.len() && line.bounds.x1 < block.column.right - line.size;
    }
}

fn is_list_number(word: &str) -> bool {
    let number = word.trim_start_matches('(').strip_suffix(['.', ')']);
    number.is_some_and(|it| it.parse::<u8>().is_ok_and(|it| it < 20))
}

/// A heading that starts its paragraph, as "**Datasets** We use", gets a full stop and a line of
/// its own, so that it is no part of the first sentence.
fn with_run_in_heading_apart(line: &Line, is_paragraph_start: bool) -> String {
    const LONGEST: usize = 10;
    let bold = line
        .words
        .iter()
        .take_while(|it| it.face.is_bold || it.face.is_symbolic)
        .count();
    let (heading, rest) = line.words.split_at(bold);
    let text = |words: &[Word]| {
        words
            .iter()
            .map(|it| it.text.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let is_heading = heading.last().is_some_and(|last| {
        let is_closed = last.text.ends_with(['.', ':']);
        let is_apart = rest
            .first()
            .is_none_or(|next| next.left - last.right > 0.7 * line.size || bold >= 2);
        let starts_sentence = rest
            .first()
            .map_or(is_closed, |next| next.text.starts_with(char::is_uppercase));
        heading[0].face.is_bold
            && heading[0].text.starts_with(char::is_uppercase)
            && (is_closed || is_apart)
            && starts_sentence
    });
    match is_heading && is_paragraph_start && bold <= LONGEST && text(heading).len() > 3 {
        true => format!(
            "{}.\n{}",
            text(heading).trim_end_matches(['.', ':']),
            text(rest)
        ),
        false => line.text(),
    }
}
