//! A talk from its pages: a title and lines for each.

use std::collections::HashSet;

use paperdeck_data::{Document, ends_a_sentence};

use super::furniture;
use super::geometry::commonest;
use super::lines::{self, Line};
use super::page::Page;
use crate::hyphens::Vocabulary;
use crate::outline::without_bullet;
use crate::talk::{Slide, assemble};

pub fn read(mut pages: Vec<Page>) -> Document {
    for page in &mut pages {
        page.lines = lines::join(std::mem::take(&mut page.lines), |left, right, _| {
            let is_mark =
                left.words.len() == 1 && left.text().chars().count() <= 2 && left.letters() <= 1;
            left.gap_to(right)
                < if is_mark && right.letters() > 1 {
                    2.5
                } else {
                    0.8
                }
        });
    }
    let numbers = remove_furniture(&mut pages);
    let vocabulary = Vocabulary::of(pages.iter().flat_map(|page| &page.lines).map(Line::text));
    let has_cover = is_cover(&pages);
    let slides = pages
        .into_iter()
        .zip(numbers)
        .enumerate()
        .map(|(index, (mut page, number))| {
            let title = take_title(&mut page, has_cover && index == 0);
            let pictures = page
                .drawings
                .iter()
                .map(|it| format!("{:?}", it.bounds.round()));
            Slide {
                title: vocabulary.join(title.iter().map(Line::text)),
                lines: bullets(&page, &vocabulary),
                pictures: pictures.collect(),
                number,
            }
        });
    assemble(slides.collect(), has_cover)
}

/// Takes out footers, navigation bars and page numbers, and returns each page's number.
fn remove_furniture(pages: &mut [Page]) -> Vec<Option<String>> {
    let tallest = |page: &Page| page.lines.iter().map(|it| it.size).fold(0.0, f64::max);
    let is_in_margin = |line: &Line, page: &Page| {
        let (height, size) = (
            line.baseline / page.bounds.height(),
            line.size / page.bounds.height(),
        );
        size < 0.042 && (height > 0.9 || height < 0.13 && size < 0.03 && line.size < tallest(page))
    };
    let mut removed = furniture::remove(pages, 0.4, is_in_margin);
    for (page, removed) in pages.iter_mut().zip(&mut removed) {
        let bounds = page.bounds;
        let largest = tallest(page);
        removed.extend(page.lines.extract_if(.., |line| {
            // Beamer's headline names the section, and so changes along the talk.
            let is_headline = line.baseline < 0.045 * bounds.height()
                && line.size < (0.03 * bounds.height()).min(0.7 * largest);
            let is_in_corner =
                line.baseline > 0.93 * bounds.height() && line.bounds.x0 > 0.85 * bounds.width();
            is_headline || is_in_corner && is_count(&line.text())
        }));
    }
    let number = |lines: &Vec<Line>| lines.iter().map(Line::text).rfind(|text| is_count(text));
    let numbers: Vec<_> = removed.iter().map(number).collect();
    // A date or a year is the same on every page.
    let varies = numbers.iter().flatten().collect::<HashSet<_>>().len() > 1;
    numbers
        .into_iter()
        .map(|it| it.filter(|_| varies))
        .collect()
}

/// As `7` or `7 / 20`.
fn is_count(text: &str) -> bool {
    text.split('/').count() <= 2
        && text
            .split('/')
            .all(|part| part.trim().parse::<u16>().is_ok_and(|it| it < 1000))
}

fn largest<'a>(lines: impl Iterator<Item = &'a Line>) -> Option<&'a Line> {
    let spelt = lines.filter(|line| line.letters() >= 2);
    // Of lines about as large, the highest.
    spelt.reduce(|best, line| {
        let is_better = if line.has_size(best.size) {
            line.baseline < best.baseline - 1.0
        } else {
            line.size > best.size
        };
        if is_better { line } else { best }
    })
}

/// A cover's title is lower or larger than the other slides' titles.
fn is_cover(pages: &[Page]) -> bool {
    let Some(title) = largest(pages[0].lines.iter()) else {
        return false;
    };
    let others = pages[1..]
        .iter()
        .filter_map(|page| largest(page.lines.iter()));
    let usual = commonest(others.map(|it| (it.baseline, 1)), 2.0);
    usual.is_some_and(|usual| title.baseline > usual + 0.5 * title.size)
        || title.baseline > 0.25 * pages[0].bounds.height()
}

fn take_title(page: &mut Page, is_cover: bool) -> Vec<Line> {
    let height = page.bounds.height();
    let is_high =
        |line: &&Line| line.baseline < 0.24 * height && without_bullet(&line.text()).is_none();
    let sizes = page.lines.iter().map(|it| (it.size, it.letters()));
    let usual = commonest(sizes, 0.5).unwrap_or(0.0);
    let high = largest(page.lines.iter().filter(is_high))
        .filter(|it| it.size > 0.035 * height && it.size > 0.8 * usual);
    // A cover or a divider has its few words in the middle.
    let is_sparse =
        page.lines.len() <= 3 && page.lines.iter().map(|it| it.words.len()).sum::<usize>() <= 12;
    let anywhere =
        largest(page.lines.iter()).filter(|it| is_cover || is_sparse && it.size > 0.05 * height);
    let Some(first) = if is_cover {
        anywhere
    } else {
        high.or(anywhere)
    }
    .cloned() else {
        return Vec::new();
    };
    let mut title: Vec<_> = page
        .lines
        .extract_if(.., |it| it.bounds == first.bounds)
        .take(1)
        .collect();
    while let Some(next) = page.lines.iter().position(|line| {
        let last = &title[title.len() - 1];
        let is_like = line.face == last.face || line.size > 1.1 * usual;
        is_like
            && line.follows(last, 1.45)
            && without_bullet(&line.text()).is_none()
            && title.len() < 4
    }) {
        title.push(page.lines.remove(next));
    }
    title
}

/// The page's lines without their marks, with those that wrapped rejoined.
fn bullets(page: &Page, vocabulary: &Vocabulary) -> Vec<String> {
    let mut bullets: Vec<(String, &Line, f64)> = Vec::new();
    for line in in_reading_order(&page.lines) {
        let text = line.text();
        let first = &line.words[0];
        let unmarked = without_bullet(&text)
            .or_else(|| starts_with_dingbat(line).then(|| &text[first.text.len() + 1..]));
        let is_numbered = first.text.strip_suffix(['.', ')']).is_some_and(is_count);
        let is_marked = unmarked.is_some() || is_numbered || has_drawn_mark(line, page);
        let left = line
            .words
            .get(usize::from(unmarked.is_some() || is_numbered))
            .map_or(first.left, |it| it.left);
        match bullets.last_mut() {
            Some((bullet, above, start))
                if !is_marked && wraps(bullet, above, *start, line, page) =>
            {
                vocabulary.append(bullet, &text);
                *above = line;
            }
            Some((row, cell, _)) if !is_marked && is_next_cell(cell, line) => {
                *row = format!("{row} {text}");
                *cell = line;
            }
            _ => bullets.push((unmarked.unwrap_or(&text).to_owned(), line, left)),
        }
    }
    let texts = bullets.into_iter().map(|it| it.0);
    texts
        .filter(|it| it.contains(char::is_alphanumeric))
        .collect()
}

/// A bullet from a font of pictures reads as whatever character has its code.
fn starts_with_dingbat(line: &Line) -> bool {
    let [first, second, ..] = &line.words[..] else {
        return false;
    };
    let is_letter = first.text.starts_with(char::is_alphanumeric);
    let is_pictorial = if is_letter {
        first.face.is_symbolic && !first.face.is_italic && first.text.is_ascii()
    } else {
        first.face != second.face
    };
    first.text.chars().count() == 1
        && is_pictorial
        && !second.face.is_symbolic
        && !first.text.starts_with(['(', '[', '“', '"', '#', '%'])
}

fn is_next_cell(cell: &Line, line: &Line) -> bool {
    let is_level =
        (line.baseline - cell.baseline).abs() < 0.2 * line.size && line.has_size(cell.size);
    is_level && cell.gap_to(line) > 0.0 && cell.words.len().max(line.words.len()) <= 4
}

/// Text boxes from the top down, each whole, so that two side by side are not interleaved.
fn in_reading_order(lines: &[Line]) -> Vec<&Line> {
    let is_same_box = |above: &Line, line: &Line| {
        let step = (line.baseline - above.baseline) / above.size.max(line.size);
        is_next_cell(above, line)
            || (0.5..3.0).contains(&step)
                && super::geometry::across(above.bounds, line.bounds) > -2.0 * line.size
    };
    let mut boxes: Vec<_> = lines.chunk_by(is_same_box).collect();
    boxes.sort_by(|a, b| {
        let row = |lines: &[Line]| (lines[0].baseline / 6.0).round();
        row(a)
            .total_cmp(&row(b))
            .then(a[0].bounds.x0.total_cmp(&b[0].bounds.x0))
    });
    boxes.into_iter().flatten().collect()
}

fn has_drawn_mark(line: &Line, page: &Page) -> bool {
    page.drawings
        .iter()
        .take(2000)
        .map(|it| it.bounds)
        .any(|mark| {
            let is_level = (line.bounds.y0..line.baseline).contains(&mark.center().y);
            is_level
                && mark.size().max_side() < line.size
                && (0.0..1.8 * line.size).contains(&(line.bounds.x0 - mark.x1))
        })
}

fn wraps(bullet: &str, above: &Line, start: f64, line: &Line, page: &Page) -> bool {
    let is_aligned = (line.bounds.x0 - start).abs() < 0.3 * line.size;
    let is_centred = (line.bounds.center().x - above.bounds.center().x).abs() < 0.3 * line.size;
    let first = &line.words[0];
    let had_no_room = above.bounds.x1 + first.right - first.left > 0.9 * page.bounds.width();
    let goes_on = first.text.starts_with(char::is_lowercase) && above.words.len() >= 2
        || bullet.ends_with([',', '-']);
    line.follows(above, if goes_on { 1.6 } else { 1.45 })
        && (is_aligned || is_centred)
        && !ends_a_sentence(bullet)
        && (had_no_room || goes_on)
}
