//! The rules of the thesis's section 3.2. Its text says that experiments are pruned, but only
//! with them as the Result topic do the figures of its Table 4.4 come out.

use crate::{Kind, Section, Topic};

/// The first class with a matching substring wins.
const CLASSES: [(&[&str], Option<Topic>); 5] = [
    (&["title", "abstract"], None),
    (&["intro", "motivation"], Some(Topic::Introduction)),
    (&["related", "literature", "review", "background"], None),
    (&["exp", "eval", "result", "statistic"], Some(Topic::Result)),
    (&["concl", "discuss", "future"], Some(Topic::Conclusion)),
];

pub fn classify(sections: &[Section], kind: Kind) -> Vec<Option<Topic>> {
    let is_unheaded = |section: &Section| section.heading.trim().is_empty();
    // The thesis sees a paper's text only through its headings.
    let skips_unheaded = kind == Kind::Paper && !sections.iter().all(is_unheaded);
    let topic = |section: &Section| {
        let heading = section.heading.to_lowercase();
        match (CLASSES.iter()).find(|(parts, _)| parts.iter().any(|part| heading.contains(part))) {
            Some(&(_, topic)) => topic,
            None if skips_unheaded && is_unheaded(section) => None,
            None => Some(Topic::Method),
        }
    };
    sections.iter().map(topic).collect()
}
