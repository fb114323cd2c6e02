//! The title, the authors and the abstract.

use std::sync::LazyLock;

use paperdeck_data::{Document, Meaning, Topic, ends_a_sentence, meaning};
use regex::Regex;

use super::blocks::Block;
use super::headings;
use super::typeset::Typeset;
use crate::hyphens::Vocabulary;
use crate::outline::{abstract_after_label, is_keywords, names, split_number};
use crate::pdf::lines::Line;

/// A cover or a long list of authors can put the abstract on a later page.
const LAST_FRONT_PAGE: usize = 3;

/// Takes them, and whatever else comes before the body, out of `flow`.
pub fn take(flow: &mut Vec<Block>, typeset: &Typeset, vocabulary: &Vocabulary) -> Document {
    let first_page = flow.first().map_or(0, |block| block.page);
    let front = flow
        .iter()
        .take_while(|it| it.page < first_page + LAST_FRONT_PAGE)
        .count();
    let opening = flow[..front]
        .iter()
        .position(|it| opens_the_body(it, typeset));
    let label = (flow[..front].iter().enumerate()).position(|(index, it)| {
        abstract_after_label(&it.first().text()).is_some()
            && (it.page == first_page || opening.is_none_or(|at| index < at))
    });
    let before = label.or(opening).map_or(front, |at| at.max(1));
    let title = title(&flow[..before.min(flow.len())], typeset);
    let below_title = title.last().map_or(0, |it| it + 1);
    let start = label.or_else(|| {
        let end =
            opening.unwrap_or_else(|| flow.iter().take_while(|it| it.page == first_page).count());
        (below_title..end).find(|&it| is_summary(&flow[it]))
    });
    let (summary, end) = match start {
        Some(start) => summary(flow, start, typeset, vocabulary),
        None => (
            String::new(),
            opening.unwrap_or(below_title).max(below_title),
        ),
    };
    let top = flow
        .get(start.unwrap_or(end))
        .map(|it| (it.page, it.bounds.y0 - typeset.size));
    let is_header = |block: &Block| {
        top.is_some_and(|top| (block.page, block.bounds.y1) < top) && !block.is_prose(typeset)
    };
    let header = flow[below_title.min(flow.len())..]
        .iter()
        .filter(|it| it.page == first_page && is_header(it));
    let document = Document {
        title: vocabulary
            .join(title.iter().flat_map(|&it| &flow[it].lines).map(Line::text))
            .trim_end_matches(['*', '∗', '†', ' '])
            .to_owned(),
        authors: authors(header.flat_map(|it| &it.lines).collect()),
        summary,
        ..Document::default()
    };
    flow.drain(..end);
    flow.retain(|block| !is_header(block) || start.is_none());
    document
}

fn opens_the_body(block: &Block, typeset: &Typeset) -> bool {
    let text = block.first().text();
    let (number, words) = split_number(&text);
    let is_introduction = meaning(words) == Some(Meaning::Topic(Topic::Introduction))
        || words.eq_ignore_ascii_case("background");
    let is_first = matches!(number, "1" | "I") && headings::is_evident(block, typeset);
    is_first || is_introduction && block.words() <= 4
}

/// The blocks of the largest text that is not the journal's name.
fn title(blocks: &[Block], typeset: &Typeset) -> Vec<usize> {
    static BANNER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(\w+ )?(journal|proceedings|transactions|annals) o[fn]\b|homepage|www\.|https?:|^arxiv|^(research|original|review) (article|paper|research)$|^open access$").unwrap()
    });
    let prominence = |index: usize| {
        let block = &blocks[index];
        let names_a_site = blocks
            .get(index + 1)
            .is_some_and(|next| next.first().text().contains("homepage"));
        let is_banner = names_a_site
            || abstract_after_label(&block.first().text()).is_some()
            || BANNER.is_match(&block.first().text());
        let length = match block.words() {
            _ if is_banner || block.first().letters() < 4 => 0.3,
            1 => 0.6,
            2 => 0.8,
            3..=45 => 1.0,
            _ => 0.3,
        };
        let weight = if block.first().face.is_bold {
            1.03
        } else {
            1.0
        };
        // Of equals, the first.
        block.first().size * length * weight - 1e-3 * index as f64
    };
    let on_first_page = blocks
        .iter()
        .take_while(|it| it.page == blocks[0].page)
        .count();
    let Some(best) = (0..on_first_page).max_by(|&a, &b| prominence(a).total_cmp(&prominence(b)))
    else {
        return Vec::new();
    };
    if blocks[best].words() > 45
        || blocks[best].is_prose(typeset) && !blocks[best].first().face.is_bold
    {
        return Vec::new();
    }
    let is_next = |above: usize, below: usize| {
        let (above, below) = (blocks[above].last(), blocks[below].first());
        below.follows(above, 1.9)
            && (below.face.is_bold == above.face.is_bold || below.size > 1.3 * typeset.size)
    };
    let mut title = vec![best];
    while let Some(above) = (0..title[0]).rfind(|&it| is_next(it, title[0])) {
        title.insert(0, above);
    }
    while let Some(below) = title
        .last()
        .and_then(|&last| (last + 1..on_first_page).find(|&it| is_next(last, it)))
    {
        title.push(below);
    }
    title
}

/// The names on the first row that has any, and on the later rows that are set like it.
fn authors(mut lines: Vec<&Line>) -> Vec<String> {
    lines.sort_by(|a, b| {
        (a.baseline.round(), a.bounds.x0)
            .partial_cmp(&(b.baseline.round(), b.bounds.x0))
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    let listed = |line: &Line| {
        let gaps = line
            .words
            .windows(2)
            .map(|it| it[1].left - it[0].right > 0.7 * line.size);
        let words = line.words.iter().zip(gaps.chain([false]));
        names(
            &words
                .map(|(word, is_apart)| {
                    format!("{}{} ", word.text, if is_apart { "," } else { "" })
                })
                .collect::<String>(),
        )
    };
    let Some(first) = lines.iter().position(|line| !listed(line).is_empty()) else {
        return Vec::new();
    };
    let model = lines[first];
    let (mut authors, mut last) = (Vec::new(), None);
    for line in lines[first..]
        .iter()
        .filter(|it| it.has_size(model.size) && it.face == model.face)
    {
        // In a plain font, what follows a line without names is an address.
        let is_affiliation = line.words[0].starts_with_mark && line.baseline > model.baseline + 1.0;
        let found = if is_affiliation {
            Vec::new()
        } else {
            listed(line)
        };
        if found.is_empty() && line.baseline > model.baseline + 1.0 {
            last.get_or_insert(line.baseline - 1.0);
        }
        if model.face.is_bold || last.is_none_or(|last| line.baseline < last) {
            authors.extend(found);
        }
    }
    authors
}

/// A paragraph of sentences, as against a list of names or addresses.
fn is_summary(block: &Block) -> bool {
    let words = block.lines.iter().flat_map(|line| &line.words);
    let lower = words
        .filter(|word| word.text.chars().all(char::is_lowercase))
        .count();
    block.words() >= 25 && 2 * lower > block.words()
}

/// The abstract that starts at `start`, and where the body goes on after it.
fn summary(
    flow: &[Block],
    start: usize,
    typeset: &Typeset,
    vocabulary: &Vocabulary,
) -> (String, usize) {
    const MOST_WORDS: usize = 650;
    let first = &flow[start];
    let near = flow
        .iter()
        .take_while(|it| it.page <= first.page + 1)
        .count();
    let is_heading = |index: usize| {
        let block = &flow[index];
        !is_keywords(&block.first().text())
            && (headings::is_evident(block, typeset) || opens_the_body(block, typeset))
    };
    let heading =
        (start + 1..near).find(|&it| is_heading(it) && !is_part_of_abstract(first, &flow[it]));
    let introduction = heading.filter(|&it| opens_the_body(&flow[it], typeset));
    let is_labelled = abstract_after_label(&first.first().text()).is_some();
    let (mut text, mut model) = (String::new(), None::<&Block>);
    let (mut is_over, mut end) = (false, start);
    for (index, block) in flow
        .iter()
        .enumerate()
        .take(heading.unwrap_or(near))
        .skip(start)
    {
        // Keywords in a column of their own, and addresses over the next column.
        let is_stray = block.bounds.x1 < model.unwrap_or(first).bounds.x0 && !first.is_centred()
            || block.bounds.y1 < first.bounds.y0
                && !block.is_prose(typeset)
                && block.lines.len() < 3;
        if is_stray && block.page == first.page {
            continue;
        }
        let is_like = model.is_none_or(|model| {
            is_set_alike(model, block, typeset) && (is_labelled || introduction.is_some())
        });
        is_over |= text.split(' ').count() > MOST_WORDS
            || block.page > first.page && ends_a_sentence(&text);
        let lines: Vec<_> = block
            .lines
            .iter()
            .map(Line::text)
            .take_while(|it| !is_keywords(it))
            .collect();
        if !is_over && index > start && is_heading(index) {
            vocabulary.append(
                &mut text,
                &format!("{}:", lines.concat().trim_end_matches(':')),
            );
        } else if !is_over && is_like && !lines.is_empty() {
            let paragraph = vocabulary.join(lines.clone());
            vocabulary.append(
                &mut text,
                abstract_after_label(&paragraph)
                    .filter(|_| index == start)
                    .unwrap_or(&paragraph),
            );
            model = model.or(Some(block).filter(|_| !text.is_empty()));
            end = index + 1;
        } else if block.is_prose(typeset) && !lines.is_empty() && model.is_some() {
            // Where no introduction is named, this is it.
            return (text, introduction.unwrap_or(index));
        }
        is_over |= lines.len() < block.lines.len() && model.is_some();
    }
    (text, heading.unwrap_or(end))
}

fn is_set_alike(model: &Block, block: &Block, typeset: &Typeset) -> bool {
    let is_wider =
        model.lines.len() > 2 && block.bounds.width() > model.bounds.width() + 2.0 * typeset.size;
    let starts_columns = model.lane.is_none() && block.lane.is_some() && block.lines.len() > 2;
    let is_bolder = model.lines.len() > 2
        && block.lines.len() > 1
        && model.last().face.is_bold != block.last().face.is_bold;
    block.first().has_size(model.last().size) && !is_wider && !starts_columns && !is_bolder
}

/// A structured abstract has headings of its own, which are smaller than its label.
fn is_part_of_abstract(label: &Block, heading: &Block) -> bool {
    let (label, line) = (label.first(), heading.first());
    let text = line.text().to_lowercase();
    let is_plain = split_number(&line.text()).0.is_empty() && label.words.len() == 1;
    is_plain && line.size < 0.95 * label.size && !text.starts_with("introduction")
}
