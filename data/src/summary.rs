//! What a system writes for a paper.

use crate::PerTopic;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub bullets: PerTopic<Vec<String>>,
}

impl Summary {
    /// A bullet a line.
    pub fn text(&self) -> String {
        let bullets = self.bullets.values().flatten().map(String::as_str);
        bullets.collect::<Vec<_>>().join("\n")
    }
}
