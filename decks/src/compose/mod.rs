//! From a paper and what a summariser says of it, to slides.

mod facts;
mod faults;
mod figures;
mod index;
mod items;
mod outline;
mod plan;
mod polish;
mod titles;
mod wordings;

use std::collections::HashMap;

use paperdeck_data::{Document, Figure, Rules, Summary, Topic};

use self::facts::Facts;
use self::index::{Index, Terms};
pub use self::outline::compose_to_titles;
use self::plan::{Plan, Point, Sheet, Supply, shortlist};
pub use self::polish::tidied;
pub use self::wordings::wordings;
use crate::deck::{Bullet, Deck, Slide};

/// What a summariser offers.
#[derive(Clone, Debug, Default)]
pub struct Material {
    pub best_first: Vec<(Topic, String)>,
    /// A ranking of the whole paper, of which a deck takes the top; a summary is shown whole.
    pub is_ranking: bool,
    /// Of a ranking: the words that its deck has, unless a number of slides is asked for.
    pub usual_words: Option<usize>,
    /// A bullet from the abstract goes where the paper's text is most like it.
    pub spreads_abstract: bool,
    /// For a bullet that was cut from a sentence, that sentence.
    pub sources: HashMap<String, String>,
}

impl From<Summary> for Material {
    /// A topic's first bullets are taken to be its best.
    fn from(summary: Summary) -> Self {
        let mut bullets: Vec<_> = (summary.bullets.into_iter())
            .flat_map(|(topic, bullets)| {
                let count = bullets.len();
                bullets
                    .into_iter()
                    .enumerate()
                    .map(move |(place, text)| (1000 * place / count, topic, text))
            })
            .collect();
        bullets.sort_by_key(|it| it.0);
        Self {
            best_first: bullets.into_iter().map(|it| (it.1, it.2)).collect(),
            ..Self::default()
        }
    }
}

/// Upper limits.
#[derive(Clone, Copy, Debug)]
pub struct Length {
    /// With the title slide. Without it, a summary is shown whole, and a ranking gets twelve.
    pub slides: Option<usize>,
    pub bullets: usize,
}

impl Default for Length {
    fn default() -> Self {
        Self {
            slides: None,
            bullets: 5,
        }
    }
}

pub struct Composed {
    pub deck: Deck,
    /// What was dropped or replaced, and why.
    pub warnings: Vec<String>,
}

/// Makes a PNG of each figure.
pub type Cropper<'a> = &'a dyn Fn(&[&Figure]) -> Vec<Result<Vec<u8>, String>>;

pub fn compose(
    paper: &Document,
    material: &Material,
    rules: Rules,
    length: Length,
    cropper: Option<Cropper<'_>>,
) -> Composed {
    let (index, mut warnings) = (Index::of(paper, rules), Vec::new());
    let mut points = points(material, &index, &Facts::of(paper), &mut warnings);
    let supply = match material.usual_words.filter(|_| length.slides.is_none()) {
        Some(words) => {
            points = shortlist(points, words);
            Supply::Shortlist
        }
        None if material.is_ranking => Supply::Ranking,
        None => Supply::Summary,
    };
    let figures = cropper.map_or_else(Vec::new, |_| figures::candidates(paper, &index));
    let plan = Plan::make(&points, &figures, &index, length, supply);
    let titles = titles::of(&plan.sheets, &index);
    let mut slides = slides(&plan.sheets, titles, &index, cropper, &mut warnings);
    slides.retain(|it| !it.bullets.is_empty() || it.figure.is_some());
    Composed::of(paper, slides, warnings)
}

impl Composed {
    fn of(paper: &Document, slides: Vec<Slide>, warnings: Vec<String>) -> Self {
        let deck = Deck {
            title: paper.title.clone(),
            authors: paper.authors.clone(),
            slides,
        };
        Self { deck, warnings }
    }
}

fn slides(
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

/// The bullets that can stand on a slide, best first, each with its source.
fn points(
    material: &Material,
    index: &Index,
    facts: &Facts,
    warnings: &mut Vec<String>,
) -> Vec<Point> {
    /// No deck needs more, and looking for repeats is quadratic.
    const MOST_POINTS: usize = 1500;
    let (mut points, mut rough): (Vec<Point>, Vec<Point>) = Default::default();
    for (topic, text) in &material.best_first {
        let source = material.sources.get(text).unwrap_or(text);
        let Some((sentence, likeness)) = index.trace(source, *topic) else {
            continue;
        };
        let text = match facts.invented(text) {
            None => text,
            Some(invented) => {
                let has_source = likeness >= 0.5;
                let outcome = if has_source {
                    "replaced by its source"
                } else {
                    "dropped"
                };
                warnings.push(format!(
                    "{topic}: the paper lacks “{invented}”, so this bullet is {outcome}: {text}"
                ));
                if !has_source {
                    continue;
                }
                &index.sentences[sentence].text
            }
        };
        let heading = index.unit_of(sentence).headings.last();
        let after_heading = text
            .split_once(": ")
            .filter(|it| heading.is_some_and(|heading| it.0.ends_with(heading)));
        let polished = polish::polish(after_heading.map_or(text, |it| it.1));
        let moved = material
            .spreads_abstract
            .then(|| index.in_the_body(sentence));
        let (place, topic) = moved.flatten().unwrap_or((sentence, *topic));
        let point = Point {
            topic,
            terms: Terms::of(&polished.text),
            text: polished.text,
            leans_back: polished.leans_back,
            sentence: place,
            source: sentence,
        };
        let is_heading = heading.is_some_and(|it| it.ends_with(text.trim_end_matches('.')));
        if !polished.is_whole || is_heading {
            rough.extend(Some(point).filter(|it| it.text.contains(char::is_alphabetic)));
        } else if !points.iter().any(|other| other.repeats(&point)) {
            points.push(point);
        }
        if points.len() == MOST_POINTS {
            break;
        }
    }
    // A rough bullet is better than a missing part.
    for topic in Topic::ALL {
        if !points.iter().any(|it| it.topic == topic && !it.leans_back) {
            match points.iter_mut().find(|it| it.topic == topic) {
                Some(point) => point.leans_back = false,
                None => points.extend(rough.iter().find(|it| it.topic == topic).map(|it| Point {
                    text: polish::clipped(&it.text),
                    leans_back: false,
                    ..it.clone()
                })),
            }
        }
    }
    points
}
