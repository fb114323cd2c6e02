//! From planned sheets to a deck, with its pictures.

use paperdeck_data::{Document, Figure};

use super::index::Index;
use super::plan::Sheet;
use crate::deck::{Bullet, Deck, Slide};

pub struct Composed {
    pub deck: Deck,
    /// What was dropped or replaced, and why.
    pub warnings: Vec<String>,
}

/// Makes a PNG of each figure.
pub type Cropper<'a> = &'a dyn Fn(&[&Figure]) -> Vec<Result<Vec<u8>, String>>;

impl Composed {
    pub(super) fn of(paper: &Document, slides: Vec<Slide>, warnings: Vec<String>) -> Self {
        let deck = Deck {
            title: paper.title.clone(),
            authors: paper.authors.clone(),
            slides,
        };
        Self { deck, warnings }
    }
}

pub fn slides(
    sheets: &[Sheet<'_>],
    titles: Vec<String>,
    index: &Index,
    cropper: Option<Cropper<'_>>,
    warnings: &mut Vec<String>,
) -> Vec<Slide> {
    let chosen: Vec<_> = (sheets.iter().filter_map(|it| it.figure))
        .map(|it| it.figure)
        .collect();
    let mut pictures = cropper
        .map_or_else(Vec::new, |crop| crop(&chosen))
        .into_iter();
    let slides = sheets.iter().zip(titles).map(|(sheet, title)| {
        let figure = sheet.figure.and_then(|candidate| match pictures.next()? {
            Ok(png) => Some(candidate.picture(png)),
            Err(problem) => {
                warnings.push(format!("{} is left out: it {problem}", candidate.label()));
                None
            }
        });
        let bullets = sheet.points.iter().map(|point| Bullet {
            text: point.text.clone(),
            source: Some(index.source(point.source)),
        });
        Slide {
            title,
            topic: Some(sheet.topic),
            bullets: bullets.collect(),
            figure,
            notes: String::new(),
        }
    });
    slides.collect()
}
