//! Runs a page's operators, and keeps where its glyphs and drawings land.
//!
//! hayro's own interpreter names no Type 1 font, and cannot be stopped at a limit.

use std::collections::HashMap;
use std::rc::Rc;

use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};
use kurbo::{Affine, Point, Rect, Vec2};

use super::fonts::{Face, Font, Fonts};
use super::limits::{self, MOST_GLYPHS_A_PAGE, MOST_NESTING, MOST_OPERATORS};

pub struct Glyph {
    pub text: Rc<str>,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    pub face: Face,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drawing {
    pub bounds: Rect,
    pub is_image: bool,
}

#[derive(Default)]
pub struct Marks {
    pub bounds: Rect,
    /// Upright ones, in the order of drawing. Turned ones count as drawings.
    pub glyphs: Vec<Glyph>,
    pub drawings: Vec<Drawing>,
    pub unmapped: usize,
    pub is_damaged: bool,
}

#[derive(Clone, Default)]
struct State<'a> {
    transform: Affine,
    clip: Rect,
    fills_white: bool,
    is_transparent: bool,
    font: Option<Rc<Font<'a>>>,
    font_size: f64,
    character_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    is_outlined: bool,
    line_start: Affine,
    pen: Affine,
}

#[derive(Default)]
pub struct Interpreter<'a> {
    fonts: Fonts<'a>,
    streams: HashMap<ObjectIdentifier, Rc<[u8]>>,
    operators: usize,
    marks: Marks,
}

impl<'a> Interpreter<'a> {
    pub fn run(&mut self, page: &Page<'a>) -> Result<Marks, String> {
        let (width, height) = page.render_dimensions();
        self.marks.bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let streams: Vec<_> = match page.raw().get::<Object>("Contents") {
            Some(Object::Stream(stream)) => vec![stream],
            Some(Object::Array(streams)) => streams.iter().collect(),
            _ => Vec::new(),
        };
        self.marks.is_damaged = streams.is_empty() && page.raw().contains_key("Contents");
        let mut content = Vec::new();
        for stream in &streams {
            content.extend(self.unpack(stream)?.iter().chain(b"\n"));
        }
        let state = State {
            transform: Affine::new(page.initial_transform(true).as_coeffs()),
            clip: self.marks.bounds,
            stretch: 1.0,
            ..State::default()
        };
        self.follow(&content, page.resources(), state, 0)?;
        self.streams.clear();
        Ok(std::mem::take(&mut self.marks))
    }

    fn unpack(&mut self, stream: &Stream<'a>) -> Result<Rc<[u8]>, String> {
        let content = match self.streams.get(&stream.obj_id()) {
            Some(content) => content.clone(),
            None => {
                // An encrypted file's streams could not be measured before.
                limits::unpacked_size(&stream.raw_data())?;
                let content = stream.decoded();
                self.marks.is_damaged |= content.is_err();
                let content: Rc<[u8]> = content.unwrap_or_default().into();
                self.streams.insert(stream.obj_id(), content.clone());
                content
            }
        };
        // Blanks and comments take time too, and so does finding a form.
        self.spend(content.len() / 64 + 32)?;
        Ok(content)
    }

    fn spend(&mut self, operators: usize) -> Result<(), String> {
        self.operators += operators;
        if self.operators > MOST_OPERATORS {
            return Err(format!(
                "has more than the limit of {MOST_OPERATORS} drawing operators; print it to a simpler PDF"
            ));
        }
        Ok(())
    }

    fn follow(
        &mut self,
        content: &[u8],
        resources: &Resources<'a>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<(), String> {
        const MOST_SAVED: usize = 4096;
        let (mut saved, mut path, mut clips) = (Vec::new(), None::<Rect>, false);
        let (mut instructions, mut numbers) = (UntypedIter::new(content), Vec::new());
        while let Some(instruction) = instructions.next() {
            self.spend(1)?;
            numbers.clear();
            numbers.extend(instruction.operands().filter_map(number));
            let name = instruction.operands().find_map(|it| it.clone().into_name());
            let mut reach = |area: Rect| {
                let area = state.transform.transform_rect_bbox(area);
                path = Some(path.map_or(area, |path| path.union(area)));
            };
            match (&**instruction.operator, &numbers[..], name) {
                (b"q", ..) if saved.len() < MOST_SAVED => saved.push(state.clone()),
                (b"Q", ..) => state = saved.pop().unwrap_or(state),
                (b"cm", &[a, b, c, d, e, f], _) => {
                    state.transform *= Affine::new([a, b, c, d, e, f])
                }
                (b"gs", _, Some(name)) => {
                    let opacity = resources
                        .get_ext_g_state(&name)
                        .and_then(|it| it.get::<f64>("ca"));
                    state.is_transparent = opacity.map_or(state.is_transparent, |it| it < 0.01);
                }
                (b"g" | b"rg", light, _) => state.fills_white = light.iter().all(|&it| it > 0.99),
                (b"k", ink, _) => state.fills_white = ink.iter().all(|&it| it < 0.01),
                (b"sc" | b"scn", colour, _) => state.fills_white = colour == [1.0; 3],
                (b"re", &[x, y, width, height], _) => reach(Rect::new(x, y, x + width, y + height)),
                (b"m" | b"l" | b"c" | b"v" | b"y", points, _) => {
                    points
                        .as_chunks()
                        .0
                        .iter()
                        .for_each(|&[x, y]| reach(Rect::new(x, y, x, y)));
                }
                (b"W" | b"W*", ..) => clips = true,
                (
                    paint
                    @ (b"n" | b"f" | b"F" | b"f*" | b"S" | b"s" | b"B" | b"B*" | b"b" | b"b*"),
                    ..,
                ) => {
                    let is_fill = matches!(paint[0], b'f' | b'F');
                    let is_blank =
                        paint == b"n" || is_fill && (state.fills_white || state.is_transparent);
                    if let Some(area) = path.take() {
                        if !is_blank {
                            self.draw(area, &state, false);
                        }
                        if clips {
                            state.clip = state.clip.intersect(area);
                        }
                    }
                    clips = false;
                }
                (b"sh", ..) => self.draw(state.clip, &state, false),
                (b"BI", ..) => self.draw_image(&state),
                (b"Do", _, Some(name)) => {
                    if let Some(object) = resources.get_x_object(&name) {
                        self.draw_object(&object, resources, state.clone(), depth + 1)?;
                    }
                }
                (b"Tf", &[size], Some(name)) => {
                    state.font = resources.get_font(&name).and_then(|it| self.fonts.get(&it));
                    state.font_size = size;
                }
                (operator, numbers, _) => {
                    if state.set_text(operator, numbers) {
                        instruction
                            .operands()
                            .try_for_each(|it| self.show(it, &mut state))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn draw_object(
        &mut self,
        object: &Stream<'a>,
        outer: &Resources<'a>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<(), String> {
        let keys = object.dict();
        if keys
            .get::<Name>("Subtype")
            .is_some_and(|it| &*it == b"Image")
        {
            self.draw_image(&state);
            return Ok(());
        }
        if depth > MOST_NESTING {
            return Err(format!(
                "nests its drawings deeper than the limit of {MOST_NESTING}; is it damaged?"
            ));
        }
        state.transform *= keys.get("Matrix").map_or(Affine::IDENTITY, Affine::new);
        if let Some([x0, y0, x1, y1]) = keys.get::<[f64; 4]>("BBox") {
            let bounds = state
                .transform
                .transform_rect_bbox(Rect::new(x0, y0, x1, y1));
            state.clip = state.clip.intersect(bounds);
        }
        let own = keys.get::<Dict>("Resources").map(Resources::new);
        let content = self.unpack(object)?;
        self.follow(&content, own.as_ref().unwrap_or(outer), state, depth)
    }

    fn draw_image(&mut self, state: &State<'a>) {
        let bounds = state
            .transform
            .transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0));
        self.draw(bounds, state, true);
    }

    fn draw(&mut self, bounds: Rect, state: &State<'a>, is_image: bool) {
        /// Past this, a plot's marks only widen the last one.
        const MOST_DRAWINGS: usize = 20_000;
        if !bounds.is_finite() || !bounds.overlaps(state.clip) {
            return;
        }
        let (bounds, drawings) = (bounds.intersect(state.clip), &mut self.marks.drawings);
        match drawings.get_mut(MOST_DRAWINGS) {
            Some(last) => last.bounds = last.bounds.union(bounds),
            None => drawings.push(Drawing { bounds, is_image }),
        }
    }

    fn show(&mut self, operand: &Object<'_>, state: &mut State<'a>) -> Result<(), String> {
        match operand {
            Object::String(text) => self.show_string(text.as_bytes(), state),
            Object::Array(parts) => self.show_spaced(parts, state),
            _ => Ok(()),
        }
    }

    fn show_spaced(&mut self, parts: &Array<'_>, state: &mut State<'a>) -> Result<(), String> {
        for part in parts.iter::<Object>() {
            match part {
                Object::String(text) => self.show_string(text.as_bytes(), state)?,
                _ => state.advance(-number(&part).unwrap_or(0.0) / 1000.0 * state.font_size),
            }
        }
        Ok(())
    }

    fn show_string(&mut self, bytes: &[u8], state: &mut State<'a>) -> Result<(), String> {
        self.spend(bytes.len() / 4)?;
        let Some(font) = state.font.clone() else {
            self.marks.unmapped += bytes.len();
            return Ok(());
        };
        for code in font.codes(bytes) {
            let (place, width) = (state.transform * state.pen, code.width * state.font_size);
            let start = place * Point::new(0.0, state.rise);
            let end = place * Point::new(width * state.stretch, state.rise);
            let [run, climb, _, height, ..] = place.as_coeffs().map(|it| it * state.font_size);
            let spacing = if code.takes_word_spacing {
                state.word_spacing
            } else {
                0.0
            };
            state.advance(width + state.character_spacing + spacing);
            let size = height.abs() * font.em;
            if state.is_transparent || !state.clip.inflate(2.0, 2.0).contains(start.midpoint(end)) {
                continue;
            }
            if run <= 0.0 || climb.abs() > 0.1 * run {
                let half = 0.6 * Vec2::new(run, climb).hypot() * font.em;
                self.draw(
                    Rect::from_points(start, end).inflate(half, half),
                    state,
                    false,
                );
            } else if let Some(text) = code.text.filter(|_| size.is_finite() && size > 0.5) {
                // Word makes a bold that it lacks by outlining the letters.
                let face = Face {
                    is_bold: font.face.is_bold || state.is_outlined,
                    ..font.face
                };
                let (left, right, baseline) = (start.x, end.x.max(start.x), start.y);
                self.marks.glyphs.push(Glyph {
                    text,
                    left,
                    right,
                    baseline,
                    size,
                    face,
                });
            } else {
                self.marks.unmapped += usize::from(!code.takes_word_spacing);
            }
            if self.marks.glyphs.len() > MOST_GLYPHS_A_PAGE {
                return Err(format!(
                    "has a page with more than the limit of {MOST_GLYPHS_A_PAGE} characters"
                ));
            }
        }
        Ok(())
    }
}

impl State<'_> {
    /// Follows a text operator, and tells whether it shows its operands.
    fn set_text(&mut self, operator: &[u8], numbers: &[f64]) -> bool {
        match (operator, numbers) {
            (b"BT", _) => self.start_line(Affine::IDENTITY),
            (b"Tm", &[a, b, c, d, e, f]) => self.start_line(Affine::new([a, b, c, d, e, f])),
            (b"Td", &[x, y]) => self.move_line(x, y),
            (b"TD", &[x, y]) => {
                self.leading = -y;
                self.move_line(x, y);
            }
            (b"T*" | b"'", _) => self.move_line(0.0, -self.leading),
            (b"\"", &[word, character]) => {
                (self.word_spacing, self.character_spacing) = (word, character);
                self.move_line(0.0, -self.leading);
            }
            (b"Tc", &[spacing]) => self.character_spacing = spacing,
            (b"Tw", &[spacing]) => self.word_spacing = spacing,
            (b"Tz", &[percent]) => self.stretch = percent / 100.0,
            (b"TL", &[leading]) => self.leading = leading,
            (b"Ts", &[rise]) => self.rise = rise,
            (b"Tr", &[mode]) => self.is_outlined = mode == 2.0,
            _ => {}
        }
        matches!(operator, b"Tj" | b"TJ" | b"'" | b"\"")
    }

    fn start_line(&mut self, start: Affine) {
        (self.line_start, self.pen) = (start, start);
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_start * Affine::translate((x, y)));
    }

    fn advance(&mut self, distance: f64) {
        self.pen *= Affine::translate((distance * self.stretch, 0.0));
    }
}

fn number(operand: &Object<'_>) -> Option<f64> {
    match operand {
        Object::Number(number) => Some(number.as_f64()),
        _ => None,
    }
}
