//! Footnotes that are as large as the running text. Smaller ones are told by their size alone.

use super::blocks::Block;
use super::typeset::Typeset;
use crate::pdf::page::Page;

pub fn remove(blocks: &mut Vec<Block>, page: &Page, typeset: &Typeset) {
    let rules = separators(blocks, page, typeset);
    blocks.retain(|block| !rules.iter().any(|rule| rule.is_above(block)));
}

/// The short rule over a column's footnotes.
#[derive(Clone, Copy)]
pub struct Separator {
    lane: usize,
    height: f64,
}

impl Separator {
    pub fn is_above(self, block: &Block) -> bool {
        block.lane == Some(self.lane) && block.first().baseline > self.height
    }
}

pub fn separators(blocks: &[Block], page: &Page, typeset: &Typeset) -> Vec<Separator> {
    let Some(number) = blocks.first().map(|block| block.page) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (lane, column) in typeset.columns(number).iter().enumerate() {
        let rules = page.drawings.iter().map(|it| it.bounds).filter(|rule| {
            let is_short = (0.08..0.6).contains(&(rule.width() / column.width()));
            is_short
                && rule.height() < 1.5
                && (rule.x0 - column.left).abs() < 2.0
                && rule.y0 > 0.5 * page.bounds.height()
        });
        let separators = rules.map(|rule| rule.y0).filter(|&height| {
            let first = blocks
                .iter()
                .find(|block| Separator { lane, height }.is_above(block))
                .map(Block::first);
            first.is_some_and(|line| {
                line.baseline - height < 2.0 * typeset.size && line.words[0].starts_with_mark
            })
        });
        found.extend(
            separators
                .reduce(f64::min)
                .map(|height| Separator { lane, height }),
        );
    }
    found
}
