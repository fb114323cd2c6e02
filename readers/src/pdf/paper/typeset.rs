//! How a paper's running text is set: its font, leading and columns.

use crate::pdf::fonts::Face;
use crate::pdf::geometry::commonest;
use crate::pdf::lines::{Line, commonest_face};
use crate::pdf::page::Page;

/// References and appendices may be set otherwise, and may be the longer part.
const SAMPLED_PAGES: usize = 8;
const SHORTEST_SAMPLE: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    pub left: f64,
    pub right: f64,
}

impl Column {
    pub fn width(self) -> f64 {
        self.right - self.left
    }
}

pub struct Typeset {
    pub size: f64,
    pub face: Face,
    /// In ems.
    pub leading: f64,
    /// Of even and of odd pages, whose margins may be mirrored. Never empty.
    columns: [Vec<Column>; 2],
}

pub fn body_size(pages: &[Page]) -> f64 {
    let lines = || {
        let pages = pages
            .iter()
            .take(SAMPLED_PAGES)
            .zip((1..=SAMPLED_PAGES).rev());
        pages.flat_map(|(page, earliness)| {
            page.lines.iter().map(move |line| (line, earliness.min(5)))
        })
    };
    let weigh = |(line, earliness): (&Line, usize)| (line.size, line.letters() * earliness);
    let prose = || lines().filter(|it| is_sample(it.0)).map(weigh);
    let Some(common) = commonest(prose(), 0.1) else {
        return commonest(lines().map(weigh), 0.1).unwrap_or(10.0);
    };
    // In a short paper the references can outweigh the text, but they are never set larger.
    let weight = |size: f64| {
        prose()
            .filter(|it| (it.0 - size).abs() < 0.15)
            .map(|it| it.1)
            .sum::<usize>()
    };
    let larger = commonest(prose().filter(|it| it.0 > 1.05 * common), 0.1);
    larger
        .filter(|&size| 2 * weight(size) > weight(common))
        .unwrap_or(common)
}

fn is_sample(line: &Line) -> bool {
    line.letters() >= SHORTEST_SAMPLE && line.words.len() >= 4 && !line.face.is_monospaced
}

impl Typeset {
    pub fn measure(pages: &[Page], size: f64) -> Self {
        let samples: Vec<Vec<_>> = (pages.iter().take(SAMPLED_PAGES))
            .map(|page| {
                page.lines
                    .iter()
                    .filter(|it| it.has_size(size) && is_sample(it))
                    .collect()
            })
            .collect();
        let steps = samples.iter().flat_map(|lines| lines.windows(2));
        let steps = steps.map(|it| (it[1].baseline - it[0].baseline) / size);
        let [odd, even] =
            [0, 1].map(|first| columns(samples.iter().skip(first).step_by(2).flatten().copied()));
        let whole = Column {
            left: 0.0,
            right: pages[0].bounds.width(),
        };
        Self {
            size,
            face: commonest_face(samples.iter().flatten().flat_map(|it| &it.words))
                .unwrap_or_default(),
            leading: commonest(
                steps.filter(|it| (0.9..3.0).contains(it)).map(|it| (it, 1)),
                0.02,
            )
            .unwrap_or(1.2),
            columns: match odd.len().cmp(&even.len()) {
                _ if odd.is_empty() && even.is_empty() => [vec![whole], vec![whole]],
                std::cmp::Ordering::Equal => [even, odd],
                std::cmp::Ordering::Less => [even.clone(), even],
                std::cmp::Ordering::Greater => [odd.clone(), odd],
            },
        }
    }

    pub fn columns(&self, page: usize) -> &[Column] {
        &self.columns[page % 2]
    }

    /// All the columns as one.
    pub fn measure_of(&self, page: usize) -> Column {
        let columns = self.columns(page);
        Column {
            left: columns[0].left,
            right: columns[columns.len() - 1].right,
        }
    }

    /// The column that a stretch from `left` to `right` stays within; none if it crosses a gutter.
    pub fn lane(&self, page: usize, left: f64, right: f64) -> Option<usize> {
        let columns = self.columns(page);
        // An overfull line may reach into the gutter, but not into the next column.
        let first = columns[1..]
            .iter()
            .zip(columns)
            .filter(|(next, own)| left > own.right.midpoint(next.left) - 2.0)
            .count();
        let last = columns[1..]
            .iter()
            .filter(|next| right > next.left + 1.0)
            .count();
        (last <= first).then_some(first)
    }

    /// The largest step between two lines of a paragraph, in ems.
    pub fn widest_leading(&self) -> f64 {
        (1.18 * self.leading).max(1.42)
    }
}

/// The stretches of the page's width that many lines cover.
fn columns<'a>(lines: impl Iterator<Item = &'a Line>) -> Vec<Column> {
    const NARROWEST: f64 = 70.0;
    let lines: Vec<_> = lines.collect();
    let mut edges: Vec<_> = lines
        .iter()
        .flat_map(|it| [(it.bounds.x0, 1), (it.bounds.x1, -1)])
        .collect();
    edges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut covering = 0;
    for (_, change) in &mut edges {
        covering += *change;
        *change = covering;
    }
    let most = edges.iter().map(|it| it.1).max().unwrap_or(0);
    let (mut columns, mut start) = (Vec::new(), None);
    for (x, covering) in edges {
        if 4 * covering > most {
            start.get_or_insert(x);
        } else if let Some(left) = start.take().filter(|left| x - left > NARROWEST) {
            columns.push(Column { left, right: x });
        }
    }
    // Where lists or short lines abound, the margins lie further out than most lines reach.
    for index in 0..columns.len() {
        let from = index
            .checked_sub(1)
            .map_or(f64::MIN, |it| columns[it].right);
        let to = columns.get(index + 1).map_or(f64::MAX, |it| it.left);
        let own: Vec<_> = lines
            .iter()
            .map(|it| it.bounds)
            .filter(|it| it.x0 > from && it.x1 < to)
            .collect();
        let column = &mut columns[index];
        column.left = shared(own.iter().map(|it| it.x0)).fold(column.left, f64::min);
        column.right = shared(own.iter().map(|it| it.x1)).fold(column.right, f64::max);
    }
    columns
}

/// The edges that a tenth of the lines have, to within a point.
fn shared(edges: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    let mut edges: Vec<_> = edges.collect();
    edges.sort_by(f64::total_cmp);
    let groups = edges
        .windows((edges.len() / 10).max(4))
        .filter(|it| it[it.len() - 1] - it[0] < 1.0);
    groups
        .map(|it| it[it.len() / 2])
        .collect::<Vec<_>>()
        .into_iter()
}
