//! Internal to paperdeck, with no stable API: from a paper and its summary to slides, and from
//! slides to files.

mod compose;
mod deck;
mod layout;
mod overflow;
mod write;

pub use compose::{Composed, Cropper, Length, compose, compose_to_titles};
pub use deck::{Bullet, Deck, Picture, Slide, Source};
pub use write::{Format, Template};
