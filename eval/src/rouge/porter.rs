//! Porter's stemmer (1980) with NLTK's departures from it, which `rouge-score` inherits. The
//! stemmer crates implement the later Snowball algorithm, whose stems differ.

const IRREGULAR: [(&str, &str); 15] = [
    ("skies", "sky"),
    ("dying", "die"),
    ("lying", "lie"),
    ("tying", "tie"),
    ("news", "news"),
    ("inning", "inning"),
    ("innings", "inning"),
    ("outing", "outing"),
    ("outings", "outing"),
    ("canning", "canning"),
    ("cannings", "canning"),
    ("howe", "howe"),
    ("proceed", "proceed"),
    ("exceed", "exceed"),
    ("succeed", "succeed"),
];

// In each list only the first suffix that the word ends with is tried.
const PLURALS: [(&str, &str); 4] = [("sses", "ss"), ("ies", "i"), ("ss", "ss"), ("s", "")];
#[rustfmt::skip]
const DOUBLE_SUFFIXES: [(&str, &str); 21] = [
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"),
    ("bli", "ble"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"), ("ization", "ize"),
    ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"), ("fulness", "ful"),
    ("ousness", "ous"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"), ("fulli", "ful"),
    ("ogi", "og"),
];
#[rustfmt::skip]
const DERIVATIONS: [(&str, &str); 7] = [
    ("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""),
    ("ness", ""),
];
const ENDINGS: [&str; 19] = [
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou",
    "ism", "ate", "iti", "ous", "ive", "ize",
];

/// `word` is lower-case, of three letters or more.
pub fn stem(word: &str) -> String {
    if let Some((_, stem)) = IRREGULAR.iter().find(|(form, _)| *form == word) {
        return (*stem).to_owned();
    }
    let mut word = word.to_owned();
    let stem = &mut word;
    replace(stem, &[("ies", "ie")], |rest, _| rest.len() == 1);
    replace(stem, &PLURALS, |_, _| true);
    strip_verb_ending(stem);
    replace(stem, &[("y", "i")], |rest, _| {
        rest.len() > 1 && pattern(rest).ends_with('c')
    });
    replace(stem, &[("alli", "al")], |rest, _| measure(rest) > 0);
    replace(stem, &DOUBLE_SUFFIXES, |rest, suffix| {
        measure(rest) > 0 && (suffix != "ogi" || rest.ends_with('l'))
    });
    replace(stem, &DERIVATIONS, |rest, _| measure(rest) > 0);
    replace(stem, &ENDINGS.map(|it| (it, "")), |rest, suffix| {
        measure(rest) > 1 && (suffix != "ion" || rest.ends_with(['s', 't']))
    });
    replace(stem, &[("e", "")], |rest, _| {
        measure(rest) > 0 && !is_short(rest)
    });
    replace(stem, &[("l", "")], |rest, _| {
        rest.ends_with('l') && measure(rest) > 1
    });
    word
}

fn strip_verb_ending(word: &mut String) {
    if word.ends_with("ied") {
        word.truncate(if word.len() == 4 { 3 } else { word.len() - 2 });
    } else if word.ends_with("eed") {
        replace(word, &[("eed", "ee")], |rest, _| measure(rest) > 0);
    } else if replace(word, &[("ed", ""), ("ing", "")], |rest, _| {
        pattern(rest).contains('v')
    }) {
        let is_doubled =
            matches!(word.as_bytes(), [.., a, b] if a == b) && pattern(word).ends_with('c');
        if is_doubled && !word.ends_with(['l', 's', 'z']) {
            word.pop();
        } else if ["at", "bl", "iz"].iter().any(|it| word.ends_with(it))
            || !is_doubled && is_short(word)
        {
            word.push('e');
        }
    }
}

/// Replaces the first suffix that matches, if `allows` the rest of the word and that suffix.
fn replace(word: &mut String, rules: &[(&str, &str)], allows: impl Fn(&str, &str) -> bool) -> bool {
    let Some((suffix, replacement)) = rules.iter().find(|rule| word.ends_with(rule.0)) else {
        return false;
    };
    let rest = word.len() - suffix.len();
    let is_allowed = allows(&word[..rest], suffix);
    if is_allowed {
        word.replace_range(rest.., replacement);
    }
    is_allowed
}

/// `c` for each consonant and `v` for each vowel; a `y` after a consonant is a vowel.
fn pattern(word: &str) -> String {
    let mut pattern = String::with_capacity(word.len());
    for letter in word.chars() {
        let is_vowel = "aeiou".contains(letter) || letter == 'y' && pattern.ends_with('c');
        pattern.push(if is_vowel { 'v' } else { 'c' });
    }
    pattern
}

fn measure(word: &str) -> usize {
    pattern(word).matches("vc").count()
}

/// One syllable that needs its silent `e`, as `hop` does for `hope`.
fn is_short(word: &str) -> bool {
    let pattern = pattern(word);
    let ends_closed = pattern.ends_with("cvc") && !word.ends_with(['w', 'x', 'y']);
    measure(word) == 1 && (ends_closed || pattern == "vc")
}
