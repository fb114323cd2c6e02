//! From a paper and what a summariser says of it, to slides.

mod facts;
mod figures;
mod index;
mod length;
mod outline;
mod plan;
mod points;
mod slides;
mod spellings;
mod titles;

use paperdeck_data::{Document, RankedBullets, Rules};

use self::facts::Facts;
use self::index::Index;
pub use self::length::Length;
pub use self::outline::compose_to_titles;
use self::plan::{Plan, Supply, shortlist};
use self::points::points;
use self::slides::slides;
pub use self::slides::{Composed, Cropper};

pub fn compose(
    paper: &Document,
    ranked: &RankedBullets,
    rules: Rules,
    length: Length,
    cropper: Option<Cropper<'_>>,
) -> Composed {
    let (index, mut warnings) = (Index::of(paper, rules), Vec::new());
    let mut points = points(ranked, &index, &Facts::of(paper), &mut warnings);
    let supply = match ranked.usual_words.filter(|_| length.slides.is_none()) {
        Some(words) => {
            points = shortlist(points, words);
            Supply::Shortlist
        }
        None if ranked.is_ranking => Supply::Ranking,
        None => Supply::Summary,
    };
    let figures = cropper.map_or_else(Vec::new, |_| figures::candidates(paper, &index));
    let plan = Plan::make(&points, &figures, &index, length, supply);
    let titles = titles::of(&plan.sheets, &index);
    let mut slides = slides(&plan.sheets, titles, &index, cropper, &mut warnings);
    slides.retain(|it| !it.bullets.is_empty() || it.figure.is_some());
    Composed::of(paper, slides, warnings)
}
