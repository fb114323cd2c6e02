//! Running headers, footers and page numbers: what stands in the same place in many pages' margins.

use std::collections::{HashMap, HashSet};

use super::lines::Line;
use super::page::Page;

/// Takes them out of the pages, and returns each page's. `in_margin` says where to look, and
/// `share` on how many of the pages a text must stand.
pub fn remove(
    pages: &mut [Page],
    share: f64,
    in_margin: impl Fn(&Line, &Page) -> bool,
) -> Vec<Vec<Line>> {
    let mut seen = HashMap::<_, HashSet<usize>>::new();
    for (number, page) in pages.iter().enumerate() {
        for line in page.lines.iter().filter(|line| in_margin(line, page)) {
            let (pattern, height) = key(line);
            for height in height - 1..=height + 1 {
                seen.entry((pattern.clone(), height))
                    .or_default()
                    .insert(number);
            }
        }
    }
    let least = ((share * pages.len() as f64).ceil() as usize).max(2);
    let removed = pages.iter_mut().map(|page| {
        let is_furniture = |line: &Line| in_margin(line, page) && seen[&key(line)].len() >= least;
        let (furniture, rest) = page.lines.iter().cloned().partition(is_furniture);
        page.lines = rest;
        furniture
    });
    removed.collect()
}

/// In a paper of two pages nothing repeats, but a header still shares its row with the page's number.
pub fn remove_numbered_header(page: &mut Page, number: usize) {
    let Some(top) = page.lines.iter().map(|it| it.baseline).reduce(f64::min) else {
        return;
    };
    let is_in_row = |line: &Line| line.baseline < top + 2.0;
    let is_apart = page
        .lines
        .iter()
        .all(|it| is_in_row(it) || it.baseline > top + 1.8 * it.size);
    let is_numbered = page
        .lines
        .iter()
        .any(|it| is_in_row(it) && it.text() == number.to_string() && !it.face.is_bold);
    if top < 0.12 * page.bounds.height() && is_apart && is_numbered {
        page.lines.retain(|it| !is_in_row(it));
    }
}

/// A line's text without its numbers, and its height.
fn key(line: &Line) -> (String, i64) {
    let pattern = line
        .text()
        .replace(|it: char| it.is_numeric() || it == ' ', "");
    (
        pattern,
        (line.baseline.clamp(-1e6, 1e6) / 2.0).round() as i64,
    )
}
