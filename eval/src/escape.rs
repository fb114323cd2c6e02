//! Keeps a system's name text in each notation.

use paperdeck_files::tex::glyph;
use unicode_normalization::UnicodeNormalization;

pub fn markdown(text: &str) -> String {
    let escaped = on_one_line(text).map(|character| match r"|*_<[`\$^~&@".contains(character) {
        true => format!("\\{character}"),
        false => character.into(),
    });
    escaped.collect()
}

/// A character that pdflatex cannot set is shown as its code point, so that names stay apart.
pub fn latex(text: &str) -> String {
    let (mut escaped, mut is_whole) = (String::new(), true);
    for character in on_one_line(text) {
        escaped += &match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
            '<' | '>' | '|' => format!("${character}$"),
            '[' | ']' | '*' => format!("{{{character}}}"),
            '~' | '^' => format!("\\{character}{{}}"),
            '\\' => "\\textbackslash{}".into(),
            _ if character.is_ascii() => character.into(),
            _ => glyph(character).unwrap_or_else(|| {
                is_whole = false;
                format!("(U+{:04X})", u32::from(character))
            }),
        };
    }
    if !is_whole {
        log::warn!("pdflatex cannot set all of “{text}”, so the table has {escaped}");
    }
    escaped
}

/// A spreadsheet would run a cell that starts like a formula; an apostrophe marks it as text.
pub fn csv(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    let text = if is_formula {
        format!("'{text}")
    } else {
        text.to_owned()
    };
    match text.contains([',', ';', '"', '\n', '\r', '\t']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}

fn on_one_line(text: &str) -> impl Iterator<Item = char> {
    (text.nfc()).map(|character| {
        if character.is_control() {
            ' '
        } else {
            character
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_text_and_a_number_a_number() {
        let cells = ["=1+1", "@SUM(A1)", "-2+3", "+a", "-0.5", "a-b"].map(csv);
        assert_eq!(cells, ["'=1+1", "'@SUM(A1)", "'-2+3", "'+a", "-0.5", "a-b"]);
    }

    #[test]
    fn markup_is_text() {
        assert_eq!(markdown("$x$ ^y^ ~z~\n&lt;"), r"\$x\$ \^y\^ \~z\~ \&lt;");
        assert_eq!(
            latex("Güç α 日本"),
            r#"G\"{u}\c{c} \ensuremath{\alpha} (U+65E5)(U+672C)"#
        );
    }
}
