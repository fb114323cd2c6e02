//! Text as pdflatex can set it, in ASCII and with no package but those that Beamer loads.

use std::collections::BTreeSet;

use paperdeck_data::printable;
use paperdeck_files::tex::glyph;
use unicode_normalization::UnicodeNormalization;

/// A character with no glyph becomes its bare letter or `?`, and is added to `lost`.
pub fn escape(text: &str, lost: &mut BTreeSet<char>) -> String {
    let mut escaped = String::new();
    let (mut previous, mut run) = (' ', 0);
    for character in printable(text).nfc() {
        run = if character == ' ' { 0 } else { run + 1 };
        // Nothing else lets an address or a sequence break at the edge of its box.
        if run > 24 && run % 4 == 0 {
            escaped += r"\allowbreak{}";
        }
        // These pairs would become one glyph.
        if character == previous && "-,'".contains(character) {
            escaped += "{}";
        }
        escaped += &glyph(character).unwrap_or_else(|| {
            lost.insert(character);
            let letter = character.nfd().next().filter(char::is_ascii_alphabetic);
            letter.unwrap_or('?').into()
        });
        previous = character;
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let mut lost = BTreeSet::new();
        for (text, expected) in [
            (
                r"50% of $x_1$ & \input{x}",
                r"50\% of \$x\_1\$ \& \textbackslash{}input\{x\}",
            ),
            ("[a] --b", "{[}a{]} -{}-b"),
            (
                "α ≤ 10⁻³",
                r"\ensuremath{\alpha} \ensuremath{\leq} 10\textsuperscript{\ensuremath{\mathord{-}}}\textsuperscript{3}",
            ),
            ("ễ ư", r"\~{\^{e}} u"),
            ("Güç 語", r#"G\"{u}\c{c} ?"#),
        ] {
            assert_eq!(escape(text, &mut lost), expected);
        }
        assert_eq!(lost, ['ư', '語'].into());
    }
}
