//! Footnotes that are as large as the running text. Smaller ones are told by their size alone.

use super::blocks::Block;
use super::typeset::Typeset;
use crate::pdf::Page;

pub fn remove(blocks: &mut Vec<Block>, page: &Page, typeset: &Typeset) {
    let Some(number) = blocks.first().map(|block| block.page) else {
        return;
    };
    for (lane, column) in typeset.columns(number).iter().enumerate() {
        let is_below = |block: &Block, height: f64| {
            block.lane == Some(lane) && block.first().baseline > height
        };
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
                .find(|block| is_below(block, height))
                .map(Block::first);
            first.is_some_and(|line| {
                line.baseline - height < 2.0 * typeset.size && line.words[0].starts_with_mark
            })
        });
        if let Some(height) = separators.reduce(f64::min) {
            blocks.retain(|block| !is_below(block, height));
        }
    }
}
