//! From glyphs to words, by the gaps between them: TeX draws no spaces.

use unicode_normalization::UnicodeNormalization;

use super::content::Glyph;
use super::geometry::commonest;
use super::lines::{Line, Word};

/// In ems. Kerning stays below the first, and a gutter or a table's gap passes the second.
const WORD_GAP: f64 = 0.125;
const FRAGMENT_GAP: f64 = 0.8;

/// Stretches of text that were drawn in one go along one baseline.
pub fn fragments(glyphs: &[Glyph]) -> Vec<Line> {
    let mut runs: Vec<Run<'_>> = Vec::new();
    let mut is_spaced = false;
    for glyph in glyphs {
        if glyph.text.trim().is_empty() {
            is_spaced = true;
            continue;
        }
        match runs.last_mut() {
            Some(run) if run.is_overprinted_by(glyph) => {}
            Some(run) if run.goes_on_with(glyph) => run.push(glyph, is_spaced),
            _ => runs.push(Run {
                glyphs: vec![(glyph, false)],
                tallest: glyph,
                right: glyph.right,
            }),
        }
        is_spaced = false;
    }
    let mut lines: Vec<Line> = Vec::new();
    for mut line in runs.iter().filter_map(Run::to_line) {
        if let Some(initial) = lines.pop_if(|last| is_dropped_capital(last, &line)) {
            line.words[0].text.insert_str(0, &initial.words[0].text);
        }
        lines.push(line);
    }
    lines
}

fn is_dropped_capital(initial: &Line, next: &Line) -> bool {
    matches!(&initial.words[..], [word] if word.text.chars().count() == 1 && initial.letters() == 1)
        && initial.size > 1.8 * next.size
        && (next.bounds.x0 - initial.bounds.x1).abs() < next.size
        && (0.0..initial.size).contains(&(initial.baseline - next.baseline))
}

struct Run<'a> {
    /// Each with whether a space was drawn before it.
    glyphs: Vec<(&'a Glyph, bool)>,
    tallest: &'a Glyph,
    right: f64,
}

impl<'a> Run<'a> {
    /// Shadows, and bold made by drawing twice.
    fn is_overprinted_by(&self, glyph: &Glyph) -> bool {
        self.glyphs.last().is_some_and(|(last, _)| {
            let shift = (last.left - glyph.left).abs() + (last.baseline - glyph.baseline).abs();
            last.text == glyph.text && shift < 0.3 * (last.right - last.left)
        })
    }

    fn goes_on_with(&self, glyph: &Glyph) -> bool {
        let (small, large) = (
            glyph.size.min(self.tallest.size),
            glyph.size.max(self.tallest.size),
        );
        // A subscript goes back under a superscript, and a letter under its accent.
        let gaps = -1.5 * large..FRAGMENT_GAP * large;
        (glyph.baseline - self.tallest.baseline).abs() < (0.55 * large).min(small)
            && gaps.contains(&(glyph.left - self.right))
    }

    fn push(&mut self, glyph: &'a Glyph, is_spaced: bool) {
        self.glyphs.push((glyph, is_spaced));
        self.right = self.right.max(glyph.right);
        if glyph.size > 1.1 * self.tallest.size {
            self.tallest = glyph;
        }
    }

    /// The extra room between the letters of a spaced-out heading.
    fn tracking(&self) -> f64 {
        let pairs = self.glyphs.windows(2).map(|it| (it[0].0, it[1].0));
        let is_letter =
            |it: &Glyph| !it.face.is_symbolic && it.text.starts_with(char::is_alphabetic);
        let mut gaps: Vec<_> = (pairs.filter(|(a, b)| is_letter(a) && is_letter(b)))
            .map(|(a, b)| b.left - a.right)
            .collect();
        gaps.sort_by(f64::total_cmp);
        if gaps.len() < 6 {
            0.0
        } else {
            gaps[gaps.len() / 4].max(0.0)
        }
    }

    fn to_line(&self) -> Option<Line> {
        let (tracking, size) = (self.tracking(), self.tallest.size);
        let full = self.glyphs.iter().filter(|it| it.0.size > 0.85 * size);
        let baseline = commonest(full.map(|it| (it.0.baseline, 1)), 0.1)?;
        let is_raised =
            |glyph: &Glyph| glyph.size < 0.87 * size && baseline - glyph.baseline > 0.2 * size;
        let mut groups: Vec<Vec<&Glyph>> = Vec::new();
        let mut right = f64::MIN;
        for &(glyph, is_spaced) in &self.glyphs {
            let gap = (glyph.left - right - tracking) / size.min(1.4 * glyph.size);
            match groups.last_mut() {
                Some(group) if gap < if is_spaced { 0.04 } else { WORD_GAP } => group.push(glyph),
                _ => groups.push(vec![glyph]),
            }
            right = right.max(glyph.right);
        }
        let words = groups.iter().filter_map(|group| word(group, is_raised));
        Line::new(words.collect(), baseline)
    }
}

fn word(glyphs: &[&Glyph], is_raised: impl Fn(&Glyph) -> bool) -> Option<Word> {
    let (mut text, mut has_mark) = (String::new(), false);
    for part in glyphs.chunk_by(|a, b| is_raised(a) == is_raised(b)) {
        let letters = with_accents(part);
        if !is_raised(part[0])
            || letters.contains(char::is_alphabetic) && !text.is_empty() && letters.len() > 1
        {
            text += &letters;
        } else if letters.starts_with('[') && !text.is_empty() {
            // A raised citation goes before its sentence's full stop.
            let end = text.trim_end_matches(['.', ',', ';', ':']).len();
            text.insert_str(end, &format!(" {letters}"));
        } else if let Some(raised) = superscript(&text, &letters) {
            text += &raised;
        } else {
            has_mark = true;
        }
    }
    let level = || glyphs.iter().filter(|glyph| !is_raised(glyph));
    let main = level()
        .find(|it| it.text.starts_with(char::is_alphanumeric))
        .or(level().next())?;
    Some(Word {
        text: text.nfc().collect(),
        left: glyphs[0].left,
        right: glyphs.iter().map(|it| it.right).fold(f64::MIN, f64::max),
        size: level().map(|it| it.size).fold(0.0, f64::max),
        face: main.face,
        starts_with_mark: has_mark && is_raised(glyphs[0]),
    })
}

/// An exponent as text; none for the mark of a footnote or an affiliation.
fn superscript(base: &str, raised: &str) -> Option<String> {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let stem = base.rsplit(|it: char| !it.is_alphanumeric()).next()?;
    let is_name = stem.len() == 2 && stem.starts_with(char::is_uppercase);
    let letters = raised.chars().map(|it| match it {
        '-' | '−' => '⁻',
        '+' => '⁺',
        _ => it.to_digit(10).map_or(it, |digit| DIGITS[digit as usize]),
    });
    ((1..=2).contains(&stem.chars().count()) && !is_name).then(|| letters.collect())
}

/// TeX draws an accent as a glyph of its own, over the letter that comes next.
fn with_accents(glyphs: &[&Glyph]) -> String {
    const ACCENTS: [(&str, char); 12] = [
        ("`", '\u{300}'),
        ("´", '\u{301}'),
        ("ˆ", '\u{302}'),
        ("˜", '\u{303}'),
        ("¯", '\u{304}'),
        ("˘", '\u{306}'),
        ("˙", '\u{307}'),
        ("¨", '\u{308}'),
        ("˚", '\u{30a}'),
        ("˝", '\u{30b}'),
        ("ˇ", '\u{30c}'),
        ("¸", '\u{327}'),
    ];
    let (mut text, mut waiting) = (String::new(), None);
    for (index, glyph) in glyphs.iter().enumerate() {
        let accent = ACCENTS
            .iter()
            .find(|it| it.0 == &*glyph.text)
            .map(|it| it.1);
        let middle = glyph.left.midpoint(glyph.right);
        let covers =
            |other: Option<&&Glyph>| other.is_some_and(|it| (it.left..it.right).contains(&middle));
        match accent {
            Some(_) if covers(glyphs.get(index + 1)) => waiting = accent,
            Some(accent) if covers(glyphs[..index].last()) => text.push(accent),
            _ => {
                text += if waiting.is_some() && &*glyph.text == "ı" {
                    "i"
                } else {
                    &glyph.text
                };
                text.extend(waiting.take());
            }
        }
    }
    text
}
