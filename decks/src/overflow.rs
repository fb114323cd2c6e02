//! Spreads a slide that an edit has overfilled.

use paperdeck_data::printable;

use crate::deck::{Bullet, Deck, Slide};
use crate::layout::FRAME;

/// The deck as it is shown: each text on one line, and an overfull slide spread over several.
pub fn fitted(deck: &Deck) -> Deck {
    /// About what one slide holds.
    const LONGEST_BULLET: usize = 120;
    const CRAMPED: f64 = 14.0;
    let mut slides = Vec::new();
    for slide in &deck.slides {
        let mut page = Slide {
            title: printable(&slide.title),
            bullets: Vec::new(),
            ..slide.clone()
        };
        page.figure
            .iter_mut()
            .for_each(|it| it.caption = printable(&it.caption));
        let next = Slide {
            title: format!("{} (continued)", page.title),
            topic: slide.topic,
            ..Slide::default()
        };
        for bullet in &slide.bullets {
            for words in printable(&bullet.text)
                .split(' ')
                .collect::<Vec<_>>()
                .chunks(LONGEST_BULLET)
            {
                page.bullets.push(Bullet {
                    text: words.join(" "),
                    source: bullet.source.clone(),
                });
                if (page.bullets.len() > 1 || page.figure.is_some())
                    && FRAME.arrange_slide(&page).size < CRAMPED
                {
                    let bullets = page.bullets.split_off(page.bullets.len() - 1);
                    slides.push(std::mem::replace(
                        &mut page,
                        Slide {
                            bullets,
                            ..next.clone()
                        },
                    ));
                }
            }
        }
        slides.push(page);
    }
    Deck {
        title: deck.title.clone(),
        authors: deck.authors.clone(),
        slides,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BULLET: &str =
        "A sentence of about the length that a bullet has on a slide of this deck.";

    #[test]
    fn an_overfull_slide_is_spread_and_loses_no_word() {
        let texts = vec![BULLET.to_owned(); 30]
            .into_iter()
            .chain([format!("{BULLET} ").repeat(40)]);
        let bullets = texts.map(|text| Bullet { text, source: None }).collect();
        let deck = Deck {
            slides: vec![Slide {
                bullets,
                ..Slide::default()
            }],
            ..Deck::default()
        };
        let words = |deck: &Deck| -> usize {
            let bullets = deck.slides.iter().flat_map(|it| &it.bullets);
            bullets.map(|it| it.text.split_whitespace().count()).sum()
        };
        let shown = fitted(&deck);
        assert_eq!(words(&shown), words(&deck));
        assert!(
            shown
                .slides
                .iter()
                .all(|it| FRAME.arrange_slide(it).size >= 14.0)
        );
    }
}
