//! A paper from its pages: each step takes out what is not running text, and the rest is read in
//! order.

mod blocks;
mod body;
mod captions;
mod floats;
mod footnotes;
mod front;
mod headings;
mod typeset;

use paperdeck_data::Document;

pub use self::captions::without_label;
use self::typeset::Typeset;
use super::furniture;
use super::page::Page;
use crate::hyphens::Vocabulary;

pub fn read(mut pages: Vec<Page>) -> Document {
    // A title page may carry the same words as the running header, but larger.
    let size = typeset::body_size(&pages);
    if let [_, second] = &mut pages[..] {
        furniture::remove_numbered_header(second, 2);
    }
    furniture::remove(&mut pages, 0.25, |line, page| {
        let height = line.baseline / page.bounds.height();
        !(0.12..0.88).contains(&height) && line.size < 1.25 * size
    });
    let typeset = Typeset::measure(&pages, size);
    let (mut flow, mut figures) = (Vec::new(), Vec::new());
    let mut sheets: Vec<_> = (pages.iter_mut().zip(1..))
        .map(|(page, number)| blocks::of_page(std::mem::take(&mut page.lines), number, &typeset))
        .collect();
    let lines = sheets.iter().flatten().flat_map(|block| &block.lines);
    let vocabulary = Vocabulary::of(lines.map(|line| line.text()));
    let habit = floats::table_habit(&sheets, &pages, &typeset);
    for (mut blocks, page) in sheets.drain(..).zip(&pages) {
        figures.extend(floats::take(
            &mut blocks,
            page,
            habit,
            &typeset,
            &vocabulary,
        ));
        footnotes::remove(&mut blocks, page, &typeset);
        flow.extend(blocks::in_reading_order(blocks));
    }
    let front = front::take(&mut flow, &typeset, &vocabulary);
    Document {
        sections: body::sections(&flow, &typeset, &vocabulary),
        figures,
        ..front
    }
}
