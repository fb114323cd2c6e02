//! Where a slide's text and figure go, and how large, in points. Every format follows it.

use kurbo::{Rect, Size};

use crate::deck::Slide;

/// The built-in look.
pub const PAGE: Size = Size::new(960.0, 540.0);
pub const TITLE: Rect = Rect::new(56.0, 24.0, 904.0, 98.0);
pub const BODY: Rect = Rect::new(56.0, 116.0, 904.0, 496.0);
pub const COVER_TITLE: Rect = Rect::new(80.0, 90.0, 880.0, 300.0);
pub const COVER_BYLINE: Rect = Rect::new(80.0, 330.0, 880.0, 440.0);
pub const FRAME: Frame = Frame {
    body: BODY,
    largest: 22.0,
    font_width: 1.0,
};
/// For measuring titles.
pub const BOLD: Frame = Frame {
    font_width: 1.1,
    ..FRAME
};

/// In ems.
const LEADING: f64 = 1.2;
pub const BULLET_GAP: f64 = 0.6;
pub const INDENT: f64 = 1.2;
/// The smallest text that the back row can read, in the built-in look.
pub const LEGIBLE: f64 = 18.0;
const SMALLEST: f64 = 6.0;
const MOST_MAGNIFIED: f64 = 2.3;

/// The room that a slide has under its title.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub body: Rect,
    pub largest: f64,
    /// How wide the font may be, against Arial.
    pub font_width: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Arrangement {
    pub text: Rect,
    pub size: f64,
    pub figure: Option<Placed>,
}

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub picture: Rect,
    pub caption: Rect,
    pub caption_size: f64,
    /// Against its size on the paper's page.
    pub scale: f64,
    pub is_beside: bool,
}

impl Frame {
    pub fn arrange_slide(&self, slide: &Slide) -> Arrangement {
        let texts: Vec<_> = slide.bullets.iter().map(|it| it.text.as_str()).collect();
        self.arrange(
            &texts,
            slide
                .figure
                .as_ref()
                .map(|it| (it.size(), it.caption.as_str())),
        )
    }

    /// The largest figure that leaves the text legible; or else the largest text.
    pub fn arrange(&self, bullets: &[&str], figure: Option<(Size, &str)>) -> Arrangement {
        let (body, unit) = (self.body, self.body.height() / BODY.height());
        let whole = |text: Rect, largest: f64| {
            sizes(largest)
                .find(|&size| self.height(bullets, size, text.width()) <= text.height())
                .unwrap_or(SMALLEST)
        };
        let Some((picture, caption)) = figure else {
            return Arrangement {
                text: body,
                size: whole(body, self.largest),
                figure: None,
            };
        };
        let place = |room: Rect, is_beside| self.place(picture, caption, room, is_beside);
        if bullets.is_empty() {
            return Arrangement {
                text: body,
                size: self.largest,
                figure: Some(place(body, false)),
            };
        }
        let (gap, largest) = (24.0 * unit, self.largest.min((20.0 * unit).round()));
        let legible = largest.min((LEGIBLE * unit).floor());
        let beside = [0.58, 0.52, 0.46, 0.4].map(|share| {
            let edge = body.x0 + share * body.width();
            let text = Rect { x1: edge, ..body };
            Arrangement {
                text,
                size: whole(text, largest),
                figure: Some(place(
                    Rect {
                        x0: edge + gap,
                        ..body
                    },
                    true,
                )),
            }
        });
        let above = [largest, legible].map(|size| {
            let height = self
                .height(bullets, size, body.width())
                .min(0.6 * body.height());
            let text = Rect {
                y1: body.y0 + height,
                ..body
            };
            Arrangement {
                text,
                size: whole(text, size),
                figure: Some(place(
                    Rect {
                        y0: text.y1 + gap / 2.0,
                        ..body
                    },
                    false,
                )),
            }
        });
        let merit = |it: &Arrangement| {
            let scale = it.figure.map_or(0.0, |it| it.scale);
            1e3 * it.size.min(legible) + scale * it.size.sqrt()
        };
        let best = beside.into_iter().chain(above).reduce(|best, next| {
            if merit(&next) > merit(&best) {
                next
            } else {
                best
            }
        });
        best.expect("there are six")
    }

    fn place(&self, picture: Size, caption: &str, room: Rect, is_beside: bool) -> Placed {
        let unit = self.body.height() / BODY.height();
        let strip = Size::new(room.width(), 0.3 * room.height());
        let caption_size = self.fitting(caption, strip, (13.0 * unit).round());
        let lines = if caption.is_empty() {
            0
        } else {
            self.lines(caption, caption_size, room.width())
        };
        let (pad, height) = (
            6.0 * unit,
            (lines as f64 * LEADING * caption_size).min(strip.height),
        );
        let most =
            (room.width() / picture.width).min((room.height() - pad - height) / picture.height);
        let scale = most.min(MOST_MAGNIFIED * unit).max(1e-6);
        let size = picture * scale;
        let top = room.y0
            + if is_beside {
                0.0
            } else {
                (room.height() - size.height - pad - height) / 2.0
            };
        let picture = Rect::from_origin_size((room.center().x - size.width / 2.0, top), size);
        let caption = Rect::new(
            room.x0,
            picture.y1 + pad,
            room.x1,
            picture.y1 + pad + height,
        );
        Placed {
            picture,
            caption,
            caption_size,
            scale,
            is_beside,
        }
    }

    /// The largest size, up to `largest`, at which one paragraph fits a box.
    pub fn fitting(&self, text: &str, room: Size, largest: f64) -> f64 {
        let fits =
            |&size: &f64| self.lines(text, size, room.width) as f64 * LEADING * size <= room.height;
        sizes(largest).find(fits).unwrap_or(SMALLEST)
    }

    fn height(&self, bullets: &[&str], size: f64, width: f64) -> f64 {
        let lines: usize = bullets
            .iter()
            .map(|it| self.lines(it, size, width - INDENT * size))
            .sum();
        size * (LEADING * lines as f64 + BULLET_GAP * bullets.len() as f64)
    }

    fn lines(&self, text: &str, size: f64, width: f64) -> usize {
        let room = (width / (size * self.font_width)).max(1.0);
        let (mut lines, mut used) = (1, 0.0);
        for word in text
            .split_whitespace()
            .map(|word| word.chars().map(advance).sum::<f64>())
        {
            if used > 0.0 && used + word > room {
                (lines, used) = (lines + 1, 0.0);
            }
            lines += (word / room) as usize;
            used += word % room + advance(' ');
        }
        lines
    }
}

fn sizes(largest: f64) -> impl Iterator<Item = f64> {
    let steps = (0..200).map(move |step| largest - f64::from(step));
    steps.take_while(|&size| size >= SMALLEST)
}

/// In ems: Arial's, rounded up.
fn advance(character: char) -> f64 {
    match character {
        'i' | 'j' | 'l' | '\'' | '’' | '|' => 0.24,
        ' ' | 'f' | 't' | 'I' | '.' | ',' | ':' | ';' | '!' | '/' | '[' | ']' => 0.29,
        'r' | '-' | '(' | ')' | '“' | '”' => 0.35,
        'c' | 'k' | 's' | 'v' | 'x' | 'y' | 'z' => 0.51,
        'm' | 'M' | '%' => 0.9,
        'W' | '@' | '—' | '\u{2190}'.. => 1.02,
        'w' | '&' => 0.74,
        _ if character.is_uppercase() => 0.74,
        _ => 0.58,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BULLET: &str =
        "A sentence of about the length that a bullet has on a slide of this deck.";

    #[test]
    fn a_wide_figure_goes_under_the_text_and_a_tall_one_beside_it() {
        for (picture, is_beside) in [
            (Size::new(450.0, 100.0), false),
            (Size::new(200.0, 260.0), true),
        ] {
            let arranged = FRAME.arrange(&[BULLET; 3], Some((picture, "Figure 1: A caption.")));
            let placed = arranged.figure.unwrap();
            assert_eq!(placed.is_beside, is_beside);
            assert!(
                (placed.picture.size().aspect_ratio_width() - picture.aspect_ratio_width()).abs()
                    < 1e-9
            );
            assert!(
                BODY.inflate(1e-6, 1e-6)
                    .contains_rect(placed.picture.union(placed.caption))
            );
            assert!(!placed.picture.overlaps(arranged.text) && arranged.size >= LEGIBLE);
        }
    }
}
