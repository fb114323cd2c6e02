//! The services that papers come from.

mod grobid;
mod polite;

pub use grobid::Grobid;
pub use polite::Polite;

pub fn arxiv() -> String {
    site("PAPERDECK_ARXIV_URL", "https://arxiv.org")
}

pub fn anthology() -> String {
    site("PAPERDECK_ANTHOLOGY_URL", "https://aclanthology.org")
}

/// A mirror, if the variable names one.
fn site(variable: &str, usual: &str) -> String {
    let mirror = std::env::var(variable).ok().filter(|it| !it.is_empty());
    mirror
        .as_deref()
        .unwrap_or(usual)
        .trim_end_matches('/')
        .to_owned()
}

pub fn is_address(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        ["http", "https"]
            .iter()
            .any(|it| scheme.eq_ignore_ascii_case(it))
    })
}

/// A file name from a stranger's text: it names no other folder, and hides nothing.
pub fn safe_name(text: &str) -> String {
    const LONGEST: usize = 120;
    let safe = text.chars().map(|it| {
        if it.is_ascii_alphanumeric() || ".-".contains(it) {
            it
        } else {
            '_'
        }
    });
    let name: String = safe
        .skip_while(|it| !it.is_alphanumeric())
        .take(LONGEST)
        .collect();
    if name.is_empty() {
        "paper".into()
    } else {
        name
    }
}
