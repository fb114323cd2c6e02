//! Characters as pdflatex sets them, in ASCII. A few need T1 fonts or amssymb.

use unicode_normalization::UnicodeNormalization;

/// Each entry is a character and then its command.
const TEXT: &str = r"\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar
    `textasciigrave –textendash —textemdash ‘textquoteleft ’textquoteright “textquotedblleft
    ”textquotedblright „quotedblbase «guillemotleft »guillemotright …dots •textbullet †dag ‡ddag §S ¶P
    °textdegree ©textcopyright ®textregistered ™texttrademark €texteuro £pounds ¥textyen ¢textcent
    ‰textperthousand ¡textexclamdown ¿textquestiondown ßss æae ÆAE œoe ŒOE øo ØO łl ŁL ıi ðdh ÐDH đdj ĐDJ
    þth ÞTH ŋng ¼textonequarter ½textonehalf ¾textthreequarters ´textasciiacute ¨textasciidieresis";
const MATHS: &str = r"αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota
    κkappa λlambda μmu µmu νnu ξxi πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi
    ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega
    ±pm ∓mp ×times ÷div ·cdot ⋅cdot ∙cdot ∗ast ⋆star ∘circ ◦circ ≤leq ≥geq ⩽leqslant ⩾geqslant ≠neq ≈approx
    ≃simeq ≅cong ∼sim ≡equiv ≪ll ≫gg ≲lesssim ≳gtrsim ≺prec ≻succ ∝propto ∞infty ∈in ∉notin ∋ni ⊂subset
    ⊃supset ⊆subseteq ⊇supseteq ∪cup ∩cap ∖setminus ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee ⊕oplus
    ⊗otimes ⊙odot ⊥perp ⊤top ⊢vdash ⊨models ∣mid ∥parallel ‖Vert ∑sum ∏prod ∫int √surd ∂partial ∇nabla
    →rightarrow ←leftarrow ↔leftrightarrow ↑uparrow ↓downarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow
    ↦mapsto ⟶longrightarrow ⟨langle ⟩rangle 〈langle 〉rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ⋯cdots ℓell ℏhbar ℵaleph
    ∠angle △triangle □square ■blacksquare ✓checkmark ✔checkmark ★bigstar ♦blacklozenge ∴therefore
    ℝmathbb{R} ℕmathbb{N} ℤmathbb{Z} ℚmathbb{Q} ℂmathbb{C} ′mathord{}' −mathord{-}";
const ACCENTS: &str = "\u{300}` \u{301}' \u{302}^ \u{303}~ \u{304}= \u{306}u \u{307}. \u{308}\" \u{30a}r \u{30b}H \u{30c}v \u{323}d \u{326}c \u{327}c \u{328}k";
/// Greek letters that TeX writes with Latin ones.
const TWINS: &str = "ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX οo ‐- ⁄/";

/// None if pdflatex has no glyph for it.
pub fn glyph(character: char) -> Option<String> {
    let find = |table: &'static str, key: char| {
        table.split_whitespace().find_map(|it| it.strip_prefix(key))
    };
    Some(match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        // After `\item`, a bracket would open its label.
        '[' | ']' => format!("{{{character}}}"),
        '"' => r"\textquotedbl{}".into(),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{300}'..='\u{36f}' => String::new(),
        _ if character.is_ascii_alphanumeric() => character.into(),
        _ => match (
            find(TEXT, character),
            find(MATHS, character),
            find(TWINS, character),
        ) {
            (Some(command), ..) => format!("\\{command}{{}}"),
            (_, Some(command), _) => format!("\\ensuremath{{\\{command}}}"),
            (.., Some(twin)) => twin.into(),
            _ if character.is_ascii() => character.into(),
            _ => {
                let parts: Vec<_> = character.nfkd().collect();
                let whole = || {
                    parts
                        .iter()
                        .map(|&it| (it != character).then(|| glyph(it))?)
                        .collect::<Option<String>>()
                };
                match (character, &parts[..]) {
                    ('¹' | '²' | '³' | '\u{2070}'..='\u{207f}', _) => {
                        format!("\\textsuperscript{{{}}}", whole()?)
                    }
                    ('\u{2080}'..='\u{209c}', _) => format!("\\textsubscript{{{}}}", whole()?),
                    (_, &[base, '\u{300}'..='\u{337}', ..]) if base.is_ascii_alphabetic() => {
                        let mut accents = parts[1..].iter().map(|&it| find(ACCENTS, it));
                        accents.try_fold(base.to_string(), |letter, accent| {
                            Some(format!("\\{}{{{letter}}}", accent?))
                        })?
                    }
                    // A stroke through a relation turns its meaning round.
                    (_, &[.., '\u{338}']) => format!("\\ensuremath{{\\not}}{}", whole()?),
                    _ => whole()?,
                }
            }
        },
    })
}
