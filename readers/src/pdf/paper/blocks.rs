//! Blocks: lines of one size and look that follow each other at a paragraph's leading.

use kurbo::Rect;

use super::typeset::{Column, Typeset};
use crate::hyphens::Vocabulary;
use crate::outline::split_number;
use crate::pdf::fonts::Face;
use crate::pdf::lines::{self, Line, commonest_face};

#[derive(Clone, Debug)]
pub struct Block {
    /// Never empty.
    pub lines: Vec<Line>,
    pub bounds: Rect,
    pub page: usize,
    /// Its column's index; none if it crosses a gutter.
    pub lane: Option<usize>,
    /// The edges that it is set within.
    pub column: Column,
}

impl Block {
    pub fn first(&self) -> &Line {
        &self.lines[0]
    }

    pub fn last(&self) -> &Line {
        &self.lines[self.lines.len() - 1]
    }

    pub fn text(&self, vocabulary: &Vocabulary) -> String {
        vocabulary.join(self.lines.iter().map(Line::text))
    }

    pub fn words(&self) -> usize {
        self.lines.iter().map(|line| line.words.len()).sum()
    }

    pub fn is_centred(&self) -> bool {
        let (line, column) = (self.first(), self.column);
        (line.bounds.center().x - column.left.midpoint(column.right)).abs() < 0.7 * line.size
    }

    /// Whether a line is of words, and starts and ends about where its column does.
    pub fn is_filled(&self) -> bool {
        self.lines
            .iter()
            .any(|line| line.bounds.width() > 0.7 * self.column.width() && line.wordiness() > 0.5)
    }

    /// Running text beyond doubt: a table's cells and a figure's labels never touch the margin so.
    pub fn is_prose(&self, typeset: &Typeset) -> bool {
        let is_flush = |line: &&Line| {
            let (left, right) = (
                line.bounds.x0 - self.column.left,
                line.bounds.x1 - self.column.right,
            );
            (left.abs() < 1.5 || right.abs() < 1.5)
                && line.words.len() >= 5
                && line.wordiness() > 0.5
                && line.text().contains(char::is_lowercase)
        };
        let flush = self.lines.iter().filter(is_flush).count();
        self.first().has_size(typeset.size) && (flush >= 3 || flush >= 1 && self.is_filled())
    }
}

/// The face of a line that has no word in the running text's.
pub fn distinct_face(line: &Line, typeset: &Typeset) -> Option<Face> {
    let spelt = || {
        line.words
            .iter()
            .filter(|it| !it.face.is_symbolic && it.text.contains(char::is_alphabetic))
    };
    let is_ordinary = spelt().any(|it| it.face == typeset.face && it.text.len() > 1);
    commonest_face(spelt()).filter(|&face| !is_ordinary && face != typeset.face)
}

/// From the top of the page down.
pub fn of_page(fragments: Vec<Line>, page: usize, typeset: &Typeset) -> Vec<Block> {
    /// A line's block is among the last few; a scatter plot's labels make thousands.
    const LOOKED_AT: usize = 40;
    let lane = |line: &Line| typeset.lane(page, line.bounds.x0, line.bounds.x1);
    let measure = typeset.measure_of(page);
    let is_line_number = |line: &Line| {
        line.letters() == 0
            && (line.bounds.x1 < measure.left - 4.0 || line.bounds.x0 > measure.right + 4.0)
            && line.size < 1.1 * typeset.size
            && !line.face.is_bold
    };
    let fragments = fragments
        .into_iter()
        .filter(|it| !is_line_number(it))
        .collect();
    let mut lines = lines::join(fragments, |left, right, is_next| {
        let is_label = left.words.len() == 1 && left.letters() <= 4 && right.letters() > 0;
        let widest = match (left.has_size(right.size), is_label) {
            (true, true) => 4.0,
            // Text that flows round a figure comes this close to its caption.
            _ if !is_next => 0.6,
            (true, false) => 1.8,
            (false, _) => 1.1,
        };
        let shares_lane =
            lane(left) == lane(right) || lane(left).is_none() || lane(right).is_none();
        shares_lane && left.gap_to(right) < widest
    });
    lines.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut blocks: Vec<Block> = Vec::new();
    for line in lines {
        let own = lane(&line);
        let continued = blocks.iter_mut().rev().take(LOOKED_AT).filter(|block| {
            let is_last_of_wide =
                block.lane.is_none() && own.is_some() && lane(block.last()).is_none();
            (block.lane == own || is_last_of_wide) && continues(&line, block.last(), typeset)
        });
        let offset = |block: &Block| (block.last().bounds.x0 - line.bounds.x0).abs();
        if let Some(block) = continued.min_by(|a, b| offset(a).total_cmp(&offset(b))) {
            block.bounds = block.bounds.union(line.bounds);
            block.lines.push(line);
        } else {
            let column = own.map_or(measure, |lane| typeset.columns(page)[lane]);
            blocks.push(Block {
                bounds: line.bounds,
                lines: vec![line],
                page,
                lane: own,
                column,
            });
        }
    }
    blocks
}

fn continues(line: &Line, above: &Line, typeset: &Typeset) -> bool {
    // Small print may keep the running text's line spacing.
    let is_long = above.words.len() >= 8 && above.size < typeset.size;
    let loosest = if is_long {
        1.05 * typeset.leading * typeset.size / above.size
    } else {
        0.0
    };
    if !line.follows(above, typeset.widest_leading().max(loosest)) {
        return false;
    }
    let look = |line| distinct_face(line, typeset).map(|face| (face.is_bold, face.is_italic));
    match (look(above), look(line)) {
        (Some(before), Some(own)) => {
            before == own && !(own.0 && split_number(&line.text()).0.contains('.'))
        }
        (before, own) => before == own,
    }
}

/// What crosses the gutter divides the page into bands, and each band is read column by column.
pub fn in_reading_order(blocks: Vec<Block>) -> Vec<Block> {
    let mut ordered = Vec::new();
    let mut band: Vec<Block> = Vec::new();
    for block in blocks {
        // A stray word across the gutter must not cut the columns in two.
        let divides = block.lane.is_none()
            && (block.words() >= 4 || band.iter().all(|it| it.bounds.y1 < block.bounds.y0));
        if divides {
            band.sort_by_key(|it| it.lane);
            ordered.append(&mut band);
            ordered.push(block);
        } else {
            band.push(block);
        }
    }
    band.sort_by_key(|it| it.lane);
    ordered.append(&mut band);
    ordered
}
