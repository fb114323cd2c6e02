//! A font's look, and the text and width of its codes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use hayro_font::hayro_cmap::{BfString, load_embedded};
use hayro_font::{CMapResolverFn, FontCache, FontGlyph, FontQuery, FontResolverFn, UNITS_PER_EM};
use hayro_syntax::object::{Array, Dict, Name};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Face {
    /// The same for every subset of a font.
    pub id: usize,
    pub is_bold: bool,
    pub is_italic: bool,
    /// Mathematics or dingbats.
    pub is_symbolic: bool,
    pub is_monospaced: bool,
}

pub struct Font<'a> {
    pub face: Face,
    /// The size of its letters at a font size of 1. Bitmap fonts choose their own units.
    pub em: f64,
    program: hayro_font::Font<'a>,
    is_tex_bitmap: bool,
    /// Such a font maps its glyphs to either case at random.
    is_faked_small_capitals: bool,
    texts: RefCell<HashMap<u32, Option<Rc<str>>>>,
}

pub struct Code {
    pub text: Option<Rc<str>>,
    /// At a font size of 1.
    pub width: f64,
    /// Word spacing applies to the single byte 32, whatever it shows.
    pub takes_word_spacing: bool,
}

#[derive(Default)]
pub struct Fonts<'a> {
    programs: FontCache<'a>,
    by_definition: HashMap<&'a [u8], Option<Rc<Font<'a>>>>,
    ids: HashMap<String, usize>,
}

impl<'a> Fonts<'a> {
    pub fn get(&mut self, definition: &Dict<'a>) -> Option<Rc<Font<'a>>> {
        if let Some(font) = self.by_definition.get(definition.data()) {
            return font.clone();
        }
        let font = self.load(definition).map(Rc::new);
        self.by_definition.insert(definition.data(), font.clone());
        font
    }

    fn load(&mut self, definition: &Dict<'a>) -> Option<Font<'a>> {
        let stand_in: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(font) => Some(font.pick_standard_font().get_font_data()),
        });
        let maps: CMapResolverFn = Arc::new(load_embedded);
        let program = self.programs.font(definition, &stand_in, &maps)?;
        let descendant =
            (definition.get::<Array>("DescendantFonts")).and_then(|it| it.iter::<Dict>().next());
        let descriptor = descendant
            .as_ref()
            .unwrap_or(definition)
            .get::<Dict>("FontDescriptor");
        let descriptor = descriptor.unwrap_or_default();
        let name = (definition
            .get::<Name>("BaseFont")
            .or_else(|| descriptor.get("FontName")))
        .map_or_else(
            || format!("unnamed {}", self.by_definition.len()),
            |it| String::from_utf8_lossy(&it).into(),
        );
        let name = match name.split_once('+') {
            Some((subset, name)) if subset.len() == 6 => name,
            _ => &name,
        };
        let next = self.ids.len();
        let id = *self.ids.entry(name.to_owned()).or_insert(next);
        let is_type3 = definition
            .get::<Name>("Subtype")
            .is_some_and(|it| &*it == b"Type3");
        let widths = (0..=255).map(|code| program.code_advance(code).x.abs());
        Some(Font {
            face: face(id, name, &descriptor),
            em: if is_type3 { em(widths) } else { 1.0 },
            is_tex_bitmap: is_type3
                && !definition.contains_key("ToUnicode")
                && has_numbered_glyphs(definition),
            is_faked_small_capitals: name.contains("-SC7"),
            program,
            texts: RefCell::default(),
        })
    }
}

impl Font<'_> {
    pub fn codes<'s>(&'s self, bytes: &'s [u8]) -> impl Iterator<Item = Code> + 's {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let (code, length) =
                (offset < bytes.len()).then(|| self.program.read_code(bytes, offset))?;
            offset += length.max(1);
            let mut texts = self.texts.borrow_mut();
            Some(Code {
                text: texts.entry(code).or_insert_with(|| self.text(code)).clone(),
                width: self.program.code_advance(code).x / f64::from(UNITS_PER_EM),
                takes_word_spacing: (code, length) == (32, 1),
            })
        })
    }

    fn text(&self, code: u32) -> Option<Rc<str>> {
        let mapped = match self.program.glyph(self.program.map_code(code), code) {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        let text = match mapped {
            Some(BfString::Char(character)) => character.to_string(),
            Some(BfString::String(text)) => text,
            None if self.is_tex_bitmap => tex_text(code)?,
            None => return None,
        };
        let text = plain(&text);
        let text = if self.is_faked_small_capitals {
            text.to_lowercase()
        } else {
            text
        };
        (!text.is_empty()).then(|| text.into())
    }
}

fn face(id: usize, name: &str, descriptor: &Dict<'_>) -> Face {
    const ITALIC_FLAG: u32 = 1 << 6;
    static NAMES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?i)bold|black|heavy|demi|-medi(ital)?$|^(cm|sf|ec)(ss)?(bx|b\d|sx)|^r?[tp]xb|(?-i:[.-](B|BI|Bd|BdIt)(\+\d+)?$|(tine|num)[TO][BZ]I?$)",
            r"(?i)ital|obli|^(cm|sf|ec)(bx)?(ti|sl)|(?-i:[.-]B?I(\+\d+)?$|It$|(tine|num)[TO][BZ]?I$)",
            r"(?i)^(cm(mi|sy|ex|bsy)|ms[ab]m|lasy|eu[fs]m|rsfs|stmary|mt2?(mi|sy|ex)|r?[tp]x(mi|sy|ex))|math|symbol|dingbats|wingdings|mt-?extra",
            r"(?i)mono|courier|consol|menlo|nimbusmon|^(cm|sf|ec|t1x|tx)tt",
        ]
        .map(|pattern| Regex::new(pattern).unwrap())
    });
    let [is_bold, is_italic, is_symbolic, is_monospaced] =
        NAMES.each_ref().map(|it| it.is_match(name));
    Face {
        id,
        is_bold: is_bold
            || descriptor
                .get::<f64>("FontWeight")
                .is_some_and(|it| it >= 600.0),
        is_italic: is_italic
            || descriptor
                .get::<u32>("Flags")
                .is_some_and(|it| it & ITALIC_FLAG != 0),
        is_symbolic,
        is_monospaced,
    }
}

/// Letters are about half an em wide.
fn em(widths: impl Iterator<Item = f64>) -> f64 {
    let mut widths: Vec<_> = widths.filter(|&it| it > 0.0).collect();
    widths.sort_by(f64::total_cmp);
    match widths
        .get(widths.len() / 2)
        .map(|it| it / f64::from(UNITS_PER_EM))
    {
        Some(typical) if !(0.2..1.5).contains(&typical) => typical / 0.52,
        _ => 1.0,
    }
}

/// pdfTeX and dvips call a bitmap glyph by its code, as in `a65`.
fn has_numbered_glyphs(definition: &Dict<'_>) -> bool {
    let glyphs = definition.get::<Dict>("CharProcs").unwrap_or_default();
    let mut names = glyphs.keys().filter(|name| name.as_str() != ".notdef");
    names.all(|name| name.as_str().trim_start_matches('a').parse::<u8>().is_ok())
}

/// TeX's text encodings are ASCII but for ligatures, quotes and dashes.
fn tex_text(code: u32) -> Option<String> {
    const LIGATURES: [&str; 5] = ["ff", "fi", "fl", "ffi", "ffl"];
    Some(match code {
        11..=15 | 27..=31 => LIGATURES[(code as usize - 11) % 16].into(),
        16 | 92 => "“".into(),
        17 => "”".into(),
        21 | 123 => "–".into(),
        22 | 124 => "—".into(),
        33..=126 => char::from_u32(code)?.into(),
        _ => return None,
    })
}

/// Ligatures and mathematical alphabets become ordinary letters.
fn plain(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            '\u{fb00}'..='\u{fb06}' | '\u{1d400}'..='\u{1d7ff}' | 'ℎ' => {
                plain.extend(character.nfkc())
            }
            '\u{2010}' | '\u{2011}' | '\u{ad}' => plain.push('-'),
            // Where Office puts the bullets of Symbol and Wingdings.
            '\u{f0b7}' | '\u{f0a7}' | '\u{f0d8}' | '\u{f0fc}' | '\u{f06c}' | '\u{f06e}'
            | '\u{f071}' | '\u{f076}' => plain.push('•'),
            _ if character.is_whitespace() => plain.push(' '),
            '\u{e000}'..='\u{f8ff}' | '\u{fffd}'..='\u{ffff}' | '\u{200b}' | '\u{feff}' => {}
            _ if character.is_control() => {}
            _ => plain.push(character),
        }
    }
    plain
}
