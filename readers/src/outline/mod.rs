//! What every format's papers share: numbered headings, front matter and back matter.

mod back;
mod front;
mod headings;

use paperdeck_data::ends_a_sentence;

pub use back::body;
pub use front::{abstract_after_label, finish, is_keywords, names};
pub use headings::{Numbering, headed, infer_levels, split_number};

/// Adds a paragraph, or the rest of one that a formula or a page's end broke.
pub fn push_paragraph(text: &mut String, paragraph: &str) {
    if !text.is_empty() && !paragraph.is_empty() {
        let goes_on = !ends_a_sentence(text)
            && paragraph.starts_with(|it: char| it.is_lowercase() || ",.;)".contains(it));
        text.push_str(if goes_on { " " } else { "\n\n" });
    }
    text.push_str(paragraph);
}

/// The text of a line that starts with a bullet.
pub fn without_bullet(line: &str) -> Option<&str> {
    const BULLETS: &str = "•◦▪▫■□●○◆◇❖‣►▶▸▹▷➢➤➔✓✔❑❏∙·⋆★☐§Ø";
    let mut characters = line.chars();
    let (first, rest) = (characters.next()?, characters.as_str());
    let is_spaced = rest.starts_with(' ') || rest.is_empty();
    let is_bullet = BULLETS.contains(first) && (is_spaced || !"§Ø·".contains(first))
        || is_spaced && "-–—−*".contains(first);
    is_bullet.then(|| rest.trim_start())
}
