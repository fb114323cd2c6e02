//! A document's text by topic.

use crate::{Document, Kind, Label, PerTopic, Rules, Topic, sentences};

impl Document {
    /// Gives each section that has no topic yet the one that `rules` find.
    pub fn classify(&mut self, rules: Rules, kind: Kind) {
        let topics = self.topics(rules, kind);
        for (section, topic) in self.sections.iter_mut().zip(topics) {
            section.topic = topic.into();
        }
    }

    /// Each section's topic; none for a pruned one.
    pub fn topics(&self, rules: Rules, kind: Kind) -> Vec<Option<Topic>> {
        (self.sections.iter().zip(rules.apply(&self.sections, kind)))
            .map(|(section, found)| match section.topic {
                Label::Unset => found,
                given => given.into(),
            })
            .collect()
    }

    /// The texts of each topic's sections. A topic with no text is absent.
    pub fn texts(&self, rules: Rules, kind: Kind) -> PerTopic<Vec<&str>> {
        let mut texts = PerTopic::<Vec<_>>::new();
        for (section, topic) in self.sections.iter().zip(self.topics(rules, kind)) {
            if let Some(topic) = topic.filter(|_| !section.text.trim().is_empty()) {
                texts.entry(topic).or_default().push(section.text.as_str());
            }
        }
        texts
    }

    /// A paper's sentences of one topic, if it has any.
    pub fn sentences(&self, rules: Rules, topic: Topic) -> Option<Vec<String>> {
        let texts = self.texts(rules, Kind::Paper).remove(&topic)?;
        Some(texts.into_iter().flat_map(sentences).collect())
    }

    /// What a deck's topics are scored against: a talk's lines, by the thesis's rules.
    pub fn references(&self) -> PerTopic<String> {
        let texts = self.texts(Rules::Thesis, Kind::Talk).into_iter();
        texts
            .map(|(topic, slides)| (topic, slides.join("\n")))
            .collect()
    }

    /// What a whole deck is scored against.
    pub fn reference(&self) -> String {
        self.references()
            .into_values()
            .collect::<Vec<_>>()
            .join("\n")
    }
}
