//! Figures and tables: the drawings and labels between a caption and the nearest running text.

use kurbo::Rect;
use paperdeck_data::{Figure, FigureKind};

use super::blocks::Block;
use super::captions::{self, Label};
use super::typeset::Typeset;
use super::{footnotes, headings};
use crate::hyphens::Vocabulary;
use crate::pdf::geometry::{across, along};
use crate::pdf::page::Page;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Above,
    Below,
}

/// The side of their captions that this paper's tables are on, by those that leave no doubt.
pub fn table_habit(sheets: &[Vec<Block>], pages: &[Page], typeset: &Typeset) -> Side {
    let mut lead = 0;
    for (blocks, page) in sheets.iter().zip(pages) {
        let scene = Scene::new(blocks, page, typeset);
        for &(index, _) in scene
            .captions
            .iter()
            .filter(|it| it.1.kind == Some(FigureKind::Table))
        {
            let [above, below] =
                [Side::Above, Side::Below].map(|side| scene.region(index, side, &[]));
            lead += i32::from(above.is_some()) - i32::from(below.is_some());
        }
    }
    if lead > 0 { Side::Above } else { Side::Below }
}

/// Takes the page's floats, with their captions, out of `blocks`.
pub fn take(
    blocks: &mut Vec<Block>,
    page: &Page,
    tables: Side,
    typeset: &Typeset,
    vocabulary: &Vocabulary,
) -> Vec<Figure> {
    captions::complete(blocks, &page.drawings, typeset);
    let scene = Scene::new(blocks, page, typeset);
    let (mut figures, mut taken) = (Vec::new(), Vec::new());
    // Tables go first: their rules say exactly where they end, and a figure takes whatever is left.
    let mut order: Vec<_> = scene.captions.iter().collect();
    order.sort_by_key(|it| it.1.kind == Some(FigureKind::Figure));
    for (index, label) in order {
        let sides = match (label.kind, tables) {
            (Some(FigureKind::Figure), _) | (Some(FigureKind::Table), Side::Above) => {
                [Side::Above, Side::Below]
            }
            _ => [Side::Below, Side::Above],
        };
        let region = sides
            .into_iter()
            .find_map(|side| scene.region(*index, side, &taken));
        let region = region.or_else(|| scene.picture_beside(*index));
        if region.is_none() && label.is_doubtful {
            continue;
        }
        let caption = &blocks[*index];
        taken.extend(region.into_iter().chain([caption.bounds]));
        figures.extend(label.kind.map(|kind| {
            let figure = Figure {
                kind,
                number: label.number.clone(),
                caption: captions::without_label(&caption.text(vocabulary)),
                page: Some(caption.page),
                region: region.map(|it| {
                    [it.x0, it.y0, it.x1, it.y1].map(|edge| (edge * 10.0).round() / 10.0)
                }),
            };
            ((caption.lane, *index), figure)
        }));
    }
    blocks.retain(|block| {
        !taken
            .iter()
            .any(|area| area.contains(block.bounds.center()))
    });
    figures.sort_by_key(|it| it.0);
    figures.into_iter().map(|it| it.1).collect()
}

#[derive(Clone, Copy)]
struct Item {
    bounds: Rect,
    is_drawn: bool,
    /// Text of the running text's size, which may as well be a formula or a short paragraph.
    is_large: bool,
}

struct Scene<'a> {
    blocks: &'a [Block],
    typeset: &'a Typeset,
    captions: Vec<(usize, Label)>,
    /// What no float reaches across: running text, headings and captions.
    walls: Vec<Rect>,
    items: Vec<Item>,
}

impl<'a> Scene<'a> {
    fn new(blocks: &'a [Block], page: &Page, typeset: &'a Typeset) -> Self {
        /// More on a page is a list of figures.
        const MOST_CAPTIONS: usize = 16;
        let labels = blocks
            .iter()
            .enumerate()
            .filter_map(|(index, block)| Some((index, captions::label(block, typeset)?)));
        let captions: Vec<_> = labels.take(MOST_CAPTIONS).collect();
        let (mut walls, mut items) = (Vec::new(), Vec::new());
        let separators = footnotes::separators(blocks, page, typeset);
        for (index, block) in blocks.iter().enumerate() {
            // TeX may put a float under the footnotes.
            let is_footnote = block.first().words[0].starts_with_mark
                && separators.iter().any(|it| it.is_above(block));
            let is_caption = captions.iter().any(|it| it.0 == index);
            let is_title = block.page == 1
                && block.first().size > 1.15 * typeset.size
                && block.words() >= 2
                && block.bounds.y0 < 0.25 * page.bounds.height();
            if is_caption
                || is_title
                || is_footnote
                || block.is_prose(typeset)
                || headings::is_evident(block, typeset)
            {
                walls.push(block.bounds);
            } else {
                let is_large = block.first().size > 0.955 * typeset.size;
                items.push(Item {
                    bounds: block.bounds,
                    is_drawn: false,
                    is_large,
                });
            }
        }
        let height = page.bounds.height();
        let drawn = page.drawings.iter().map(|it| it.bounds).filter(|it| {
            let is_in_margin = it.y1 < 0.075 * height || it.y0 > 0.93 * height;
            let is_backdrop = walls
                .iter()
                .any(|wall| it.inflate(1.0, 1.0).contains_rect(*wall));
            !is_in_margin && !is_backdrop
        });
        items.extend(drawn.map(|bounds| Item {
            bounds,
            is_drawn: true,
            is_large: false,
        }));
        for &(index, _) in captions
            .iter()
            .filter(|it| it.1.kind == Some(FigureKind::Figure))
        {
            remove_frame(&mut items, blocks[index].bounds, blocks[index].column.right);
        }
        // The authors' addresses stand right over a first page's teaser.
        if blocks.first().is_some_and(|it| it.page == 1) {
            let top = items
                .iter()
                .filter(|it| it.is_drawn && it.bounds.size().min_side() > 1.5 * typeset.size)
                .map(|it| it.bounds.y0)
                .reduce(f64::min);
            items.retain(|it| top.is_none_or(|top| it.bounds.y1 > top - 1.2 * typeset.size));
        }
        Self {
            blocks,
            typeset,
            captions,
            walls,
            items,
        }
    }

    fn region(&self, caption: usize, side: Side, taken: &[Rect]) -> Option<Rect> {
        let block = &self.blocks[caption];
        let measure = self.typeset.measure_of(block.page);
        let within = |left: f64, right: f64| {
            let (left, right) = self.between_neighbours(block.bounds, left, right);
            self.chain(
                block.bounds,
                Rect::new(left, f64::MIN, right, f64::MAX),
                side,
                taken,
            )
        };
        let slack = |is_outer: bool| if is_outer { 60.0 } else { 6.0 };
        let column = if block.lane.is_some() {
            block.column
        } else {
            measure
        };
        let own = within(
            column.left - slack(column.left == measure.left),
            column.right + slack(column.right == measure.right),
        );
        // A wide float may have a caption that ends within the first column.
        let wide = within(measure.left - 60.0, measure.right + 60.0).filter(|wide| {
            let crosses = |it: &Item| {
                self.typeset
                    .lane(block.page, it.bounds.x0 + 12.0, it.bounds.x1 - 12.0)
                    .is_none()
            };
            self.items
                .iter()
                .any(|it| it.is_drawn && wide.contains(it.bounds.center()) && crosses(it))
        });
        wide.or(own)
    }

    /// Narrows a stretch to the room between whatever stands beside the caption.
    fn between_neighbours(&self, caption: Rect, mut left: f64, mut right: f64) -> (f64, f64) {
        let others = self.captions.iter().map(|it| self.blocks[it.0].bounds);
        for other in others.filter(|&it| along(it, caption.inflate(0.0, 12.0)) > 0.0) {
            if other.x1 < caption.x0 {
                left = left.max(other.x1.midpoint(caption.x0));
            } else if other.x0 > caption.x1 {
                right = right.min(other.x0.midpoint(caption.x1));
            }
        }
        let prose = self
            .blocks
            .iter()
            .filter(|it| it.is_prose(self.typeset))
            .flat_map(|it| &it.lines);
        let beside: Vec<_> = prose
            .map(|it| it.bounds)
            .filter(|&it| along(it, caption.inflate(0.0, 3.0)) > 0.0)
            .collect();
        for line in beside {
            if line.x1 < caption.x0 {
                left = left.max(line.x1);
            } else if line.x0 > caption.x1 {
                right = right.min(line.x0);
            }
        }
        (left, right)
    }

    /// The box of the items in `strip` that follow each other closely, away from the caption.
    fn chain(&self, caption: Rect, strip: Rect, side: Side, taken: &[Rect]) -> Option<Rect> {
        let em = self.typeset.size;
        // An area's nearer and farther distance from the caption.
        let distances = |area: Rect| match side {
            Side::Above => (caption.y0 - area.y1, caption.y0 - area.y0),
            Side::Below => (area.y0 - caption.y1, area.y1 - caption.y1),
        };
        let walls = self
            .walls
            .iter()
            .chain(taken)
            .filter(|&&it| across(it, strip) > 1.5 * em && distances(it).0 > -2.0);
        let room = walls.map(|&it| distances(it).0).fold(f64::MAX, f64::min);
        let mut items: Vec<_> = (self.items.iter())
            // A picture's blank border may overhang.
            .filter(|it| across(it.bounds, strip) >= 0.85 * it.bounds.width())
            .filter(|it| {
                let (near, far) = distances(it.bounds);
                near > -0.8 * em && far > -1.0 && near < room && far < room + 0.8 * em
            })
            .filter(|it| !taken.iter().any(|area| area.contains(it.bounds.center())))
            .collect();
        items.sort_by(|a, b| distances(a.bounds).0.total_cmp(&distances(b.bounds).0));
        let (mut reach, mut region, mut all) = (0.0, None::<Rect>, None::<Rect>);
        let (mut drawn, mut cells) = (0, 0);
        for item in items {
            let (near, far) = distances(item.bounds);
            let widest_gap = match (all, item.is_drawn) {
                (None, true) => 8.0,
                (None, false) | (_, true) => 4.0,
                _ => 2.0,
            };
            if near - reach > widest_gap * em {
                break;
            }
            all = Some(all.map_or(item.bounds, |it| it.union(item.bounds)));
            // Large text belongs to the float if it touches it, or more of the float lies beyond.
            let touches = region.is_some_and(|it| near < distances(it).1 + 0.7 * em);
            if !item.is_large || touches || side == Side::Above && room == f64::MAX {
                region = all;
            }
            reach = far.max(reach);
            *(if item.is_drawn {
                &mut drawn
            } else {
                &mut cells
            }) += 1;
        }
        let region = region
            .filter(|it| it.height() > 0.8 * em)
            .or(all.filter(|_| cells >= 3));
        let mut region = region.filter(|it| {
            it.height() > if drawn > 2 { 0.8 * em } else { 1.5 * em } && it.width() > 3.0 * em
        })?;
        (region.x0, region.x1) = (region.x0.max(strip.x0), region.x1.min(strip.x1));
        match side {
            Side::Above => {
                (region.y0, region.y1) =
                    (region.y0.max(caption.y0 - room), region.y1.min(caption.y0))
            }
            Side::Below => {
                (region.y0, region.y1) =
                    (region.y0.max(caption.y1), region.y1.min(caption.y1 + room))
            }
        }
        Some(region)
    }

    /// Some journals put the caption in the margin beside its figure.
    fn picture_beside(&self, caption: usize) -> Option<Rect> {
        let caption = self.blocks[caption].bounds;
        let level = self.items.iter().filter(|it| {
            it.is_drawn && along(it.bounds, caption) > 0.0 && across(it.bounds, caption) < 0.0
        });
        let region = level.map(|it| it.bounds).reduce(|a, b| a.union(b))?;
        let is_clear = !self.walls.iter().any(|wall| wall.overlaps(region));
        (is_clear && region.size().min_side() > 4.0 * self.typeset.size).then_some(region)
    }
}

/// A frame round both a figure and its caption would be cut open in a crop.
fn remove_frame(items: &mut Vec<Item>, caption: Rect, column_edge: f64) {
    const REACH: f64 = 12.0;
    let is_side =
        |it: &&Item| it.is_drawn && it.bounds.width() < 2.0 && along(it.bounds, caption) > 0.0;
    let sides: Vec<_> = items
        .iter()
        .filter(is_side)
        .map(|it| it.bounds.x0)
        .collect();
    let left = sides
        .iter()
        .copied()
        .find(|x| (0.0..REACH).contains(&(caption.x0 - x)));
    let right = sides
        .iter()
        .copied()
        .find(|&x| x > caption.x1 && x > column_edge - REACH);
    if let Some((left, right)) = left.zip(right) {
        items.retain(
            |Item {
                 bounds, is_drawn, ..
             }| {
                let is_edge = bounds.size().min_side() < 2.0 || bounds.size().max_side() < REACH;
                !(*is_drawn
                    && is_edge
                    && ((bounds.x0 - left).abs() < 6.0 || (bounds.x1 - right).abs() < 6.0))
            },
        );
    }
}
