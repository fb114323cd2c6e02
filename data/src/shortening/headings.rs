//! Headings that stand in the running text.

use super::verbs::has_verb;

/// Those that title case leaves in lower case.
pub const SMALL_WORDS: &str = "a an and as at by for from in of on or the to via vs with";

/// The heading that starts a paragraph, as in "Training details." or "2) Server Stress: We".
pub fn run_in_heading(sentence: &str) -> Option<&str> {
    let unnumbered = sentence
        .split_once(") ")
        .filter(|it| it.0.len() <= 2)
        .map_or(sentence, |it| it.1);
    let before_colon = unnumbered
        .split_once(": ")
        .filter(|it| it.1.starts_with(char::is_uppercase) && it.0.contains(' '));
    let heading = before_colon
        .map(|it| it.0)
        .or(unnumbered.strip_suffix('.'))?;
    let words: Vec<_> = heading.split(' ').collect();
    let is_capitalised = words.iter().all(|it| {
        it.starts_with(char::is_uppercase) || SMALL_WORDS.split(' ').any(|small| small == *it)
    });
    let is_short = words.len() <= 3 || words.len() <= 7 && is_capitalised;
    let is_phrase = heading.starts_with(char::is_uppercase)
        && heading.len() > 3
        && !has_verb(heading)
        && !heading.contains([',', '(', '=', ':']);
    let is_statement = matches!(
        words[0],
        "Proof" | "Theorem" | "Lemma" | "Definition" | "Example" | "Remark"
    );
    (is_short && is_phrase && !is_statement).then_some(heading)
}
