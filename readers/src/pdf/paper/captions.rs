//! Which blocks are captions.

use std::sync::LazyLock;

use paperdeck_data::FigureKind;
use regex::Regex;

use super::blocks::Block;
use super::typeset::Typeset;
use crate::pdf::content::Drawing;
use crate::pdf::geometry::{across, along};

pub struct Label {
    /// None for an algorithm or a listing, which is only kept out of the text.
    pub kind: Option<FigureKind>,
    pub number: String,
    /// A sentence can wrap so that a line starts "Figure 3. Then", in the text's own font.
    pub is_doubtful: bool,
}

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?i:(fig(?:ure)?|scheme|chart)|(tab(?:le)?)|algorithm|listing|box)";
    Regex::new(&format!(
        r"^{name}\.? ?((?:[A-Z]\.?)?\d+(?:[.-]\d+)?|[IVXL]+)\b ?([:.|–—-]?) ?"
    ))
    .unwrap()
});

pub fn label(block: &Block, typeset: &Typeset) -> Option<Label> {
    let (line, text) = (block.first(), block.first().text());
    let found = LABEL.captures(&text)?;
    let (mark, rest) = (&found[4], &text[found[0].len()..]);
    let stands_out = line.words[0].face != typeset.face || !line.has_size(typeset.size);
    if mark.is_empty()
        && (!stands_out && !rest.is_empty()
            || rest.starts_with(|it: char| {
                it.is_lowercase() && line.has_size(typeset.size) || ",;)".contains(it)
            }))
    {
        return None;
    }
    let kind =
        (found.get(1).map(|_| FigureKind::Figure)).or(found.get(2).map(|_| FigureKind::Table));
    Some(Label {
        kind,
        number: found[3].to_owned(),
        is_doubtful: !stands_out && mark != ":",
    })
}

pub fn without_label(caption: &str) -> String {
    LABEL.replace(caption, "").trim().to_owned()
}

/// Joins to each caption the blocks that a change of font split from it, and splits off what
/// stands beyond a table's rule.
pub fn complete(blocks: &mut Vec<Block>, drawings: &[Drawing], typeset: &Typeset) {
    let mut index = 0;
    while index < blocks.len() {
        if label(&blocks[index], typeset).is_some() {
            while let Some(next) =
                (index + 1..blocks.len()).find(|&it| goes_on(&blocks[index], &blocks[it], typeset))
            {
                let next = blocks.remove(next);
                blocks[index].bounds = blocks[index].bounds.union(next.bounds);
                blocks[index].lane = blocks[index].lane.and(next.lane);
                blocks[index].lines.extend(next.lines);
            }
            if let Some(rest) = split_at_rule(&mut blocks[index], drawings) {
                blocks.insert(index + 1, rest);
            }
        }
        index += 1;
    }
}

fn goes_on(caption: &Block, next: &Block, typeset: &Typeset) -> bool {
    let (last, first) = (caption.last(), next.first());
    let is_bare = caption.words() <= 2;
    let is_beside = is_bare
        && along(last.bounds, first.bounds) > 0.5 * last.size
        && (0.0..3.0).contains(&last.gap_to(first));
    let step = (first.baseline - last.baseline) / last.size;
    let is_below = across(last.bounds, first.bounds) > 0.0
        && (0.5..if is_bare { 1.9 } else { 1.42 }).contains(&step);
    let is_aligned = (first.bounds.x0 - last.bounds.x0).abs() < 2.0
        || (first.bounds.center().x - last.bounds.center().x).abs() < 4.0;
    label(next, typeset).is_none()
        && (is_beside || is_below && is_aligned && (is_bare || first.has_size(last.size)))
}

fn split_at_rule(caption: &mut Block, drawings: &[Drawing]) -> Option<Block> {
    let is_ruled = |pair: &[crate::pdf::lines::Line]| {
        drawings.iter().map(|it| it.bounds).any(|rule| {
            rule.height() < 2.0
                && across(rule, caption.bounds) > 0.6 * caption.bounds.width()
                && (pair[0].baseline..pair[1].baseline).contains(&rule.y0)
        })
    };
    let last = caption.lines.windows(2).position(is_ruled)?;
    let mut rest = caption.clone();
    rest.lines = caption.lines.split_off(last + 1);
    (caption.bounds.y1, rest.bounds.y0) = (caption.last().bounds.y1, rest.first().bounds.y0);
    Some(rest)
}
