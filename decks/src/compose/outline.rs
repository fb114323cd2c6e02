//! A deck to the user's own titles: one slide each, in their order.

use paperdeck_data::{Document, RankedBullets, Rules, Topic};

use super::facts::Facts;
use super::figures;
use super::index::Index;
use super::length::Length;
use super::plan::{Plan, Sheet, fits};
use super::points::{Point, points};
use super::slides::{Composed, Cropper, slides};

/// `offers` holds each title, with what a summariser offers for it.
pub fn compose_to_titles(
    paper: &Document,
    offers: &[(String, RankedBullets)],
    rules: Rules,
    length: Length,
    cropper: Option<Cropper<'_>>,
) -> Composed {
    let (index, facts, mut warnings) = (Index::of(paper, rules), Facts::of(paper), Vec::new());
    let offered: Vec<_> = (offers
        .iter()
        .map(|it| points(&it.1, &index, &facts, &mut warnings)))
    .collect();
    let mut sheets: Vec<Sheet<'_>> = Vec::new();
    for (offered, (title, ranked)) in offered.iter().zip(offers) {
        let mut chosen: Vec<&Point> = Vec::new();
        for point in offered {
            let mut shown = sheets.iter().flat_map(|it| &it.points);
            let follows = chosen
                .last()
                .is_some_and(|it| it.sentence + 1 == point.sentence);
            let is_usable =
                (follows || !point.leans_back) && !shown.any(|it| it.terms.repeats(&point.terms));
            if is_usable && chosen.len() < length.bullets {
                chosen.push(point);
                if chosen.len() > 1 && !fits(&chosen, None) {
                    chosen.pop();
                }
            }
        }
        if chosen.is_empty() {
            warnings.push(format!(
                "nothing new was found for “{title}”, so its slide has no bullets"
            ));
        }
        let home = chosen.first().map(|it| index.sentences[it.sentence].unit);
        let topic = (home.and_then(|it| index.units[it].topic))
            .or(ranked.best_first.first().map(|it| it.0));
        sheets.push(Sheet {
            topic: topic.unwrap_or(Topic::Method),
            unit: home.unwrap_or(0),
            points: chosen,
            figure: None,
        });
    }
    let figures = cropper.map_or_else(Vec::new, |_| figures::candidates(paper, &index));
    let mut sheets = Plan::illustrated(sheets, &figures, &index, length);
    for (sheet, _) in sheets.iter_mut().zip(offers).filter(|it| it.1.1.is_ranking) {
        sheet.points.sort_by_key(|it| it.sentence);
    }
    let titles = offers.iter().map(|it| it.0.clone()).collect();
    let mut slides = slides(&sheets, titles, &index, cropper, &mut warnings);
    // The writers would show a topic beside the title, and the outline need not follow any.
    slides.iter_mut().for_each(|it| it.topic = None);
    Composed::of(paper, slides, warnings)
}
