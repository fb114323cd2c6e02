//! From headings to IMRaD topics.

mod keywords;
mod outline;
mod thesis;

use serde::{Deserialize, Serialize};

use self::keywords::Cue;
use crate::{Kind, Section, Topic};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rules {
    /// Whole words, subsections that follow their section, and journals' headings.
    #[default]
    Default,
    /// Section 3.2 of the thesis: substrings of each heading alone.
    Thesis,
}

impl Rules {
    /// Each section's topic; none for a pruned one.
    pub(crate) fn apply(self, sections: &[Section], kind: Kind) -> Vec<Option<Topic>> {
        match self {
            Self::Default => outline::classify(sections, kind),
            Self::Thesis => thesis::classify(sections, kind),
        }
    }
}

/// What a reader of layouts can tell from a heading's words alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Topic(Topic),
    /// Background, related work, an outline and the like.
    Aside,
    /// References, acknowledgements, an appendix and the like.
    BackMatter,
}

/// None unless the words are among those that papers use for their main sections.
pub fn meaning(heading: &str) -> Option<Meaning> {
    match keywords::cue(heading)? {
        Cue::Clear(topic) => Some(Meaning::Topic(topic)),
        Cue::Faint(_) => None,
        Cue::Background | Cue::Aside => Some(Meaning::Aside),
        Cue::BackMatter => Some(Meaning::BackMatter),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter a heading: a topic's initial, or `-` for a pruned section.
    fn initials(rules: Rules, kind: Kind, headings: &str) -> String {
        let sections: Vec<_> = (headings.split('|'))
            .map(|heading| Section {
                heading: heading.into(),
                ..Section::default()
            })
            .collect();
        let topics = rules.apply(&sections, kind).into_iter();
        topics
            .map(|topic| topic.map_or("-", |it| &it.name()[..1]))
            .collect()
    }

    const CONFERENCE: &str = "1 Introduction|2 Related Work|2.1 Parsers|3 Regular Expressions|\
        3.1 Motivation|5 Experiments|5.2 Baselines|5.3 Discussion|6 Error Analysis|\
        7 Conclusion and Future Work|Acknowledgments|A Proofs";

    #[test]
    fn the_thesis_matches_substrings_in_its_own_order() {
        assert_eq!(
            initials(Rules::Thesis, Kind::Paper, CONFERENCE),
            "i-mrirmcmcmm"
        );
        let mixed = "Motivation and Background|Results and Discussion|Reviews|Subtitles";
        assert_eq!(initials(Rules::Thesis, Kind::Paper, mixed), "ir--");
    }

    #[test]
    fn the_thesis_has_no_place_for_text_outside_a_papers_headings() {
        assert_eq!(initials(Rules::Thesis, Kind::Paper, "|Model"), "-m");
        assert_eq!(initials(Rules::Thesis, Kind::Paper, ""), "m");
        assert_eq!(initials(Rules::Thesis, Kind::Talk, "|Model"), "mm");
    }

    #[test]
    fn the_default_rules_follow_the_outline() {
        for (headings, expected) in [
            (CONFERENCE, "i--mmrrrrc--"),
            (
                "Background|Methods|Participants|Statistical analysis|Results|Model fit|\
                 Discussion|Gait|Conclusions|Competing interests|Additional files",
                "immmrrccc--",
            ),
            (
                "Introduction|Results|Discussion|Materials and Methods|Cell culture",
                "ircmm",
            ),
            (
                "I. INTRODUCTION|II. BACKGROUND|III. DESIGN|A. Cost Evaluation|IV. EVALUATION|\
                 A. Methodology|V. SUMMARY",
                "i-mmrrc",
            ),
            (
                "|2 Model|4.1 Datasets|4.2 Baselines|4.3 Main Results|5 Conclusions",
                "imrrrc",
            ),
            (
                "1 Introduction|2 A Model of Product Reviews|3 Future Tense Tagging",
                "imm",
            ),
            (
                "Introduction|Conclusion|Appendix|Additional Results|Methods",
                "ic--m",
            ),
            ("", "m"),
        ] {
            assert_eq!(
                initials(Rules::Default, Kind::Paper, headings),
                expected,
                "{headings}"
            );
        }
    }

    #[test]
    fn an_unnumbered_subsection_follows_its_section() {
        let sections =
            [("Methods", 1), ("Evaluation", 2), ("Results", 1)].map(|(heading, level)| Section {
                heading: heading.into(),
                level: Some(level),
                ..Section::default()
            });
        let expected = [Topic::Method, Topic::Method, Topic::Result].map(Some);
        assert_eq!(Rules::Default.apply(&sections, Kind::Paper), expected);
    }

    #[test]
    fn results_are_found_under_other_names() {
        let headings = [
            "Introduction",
            "Error Analysis Tool",
            "System Comparison",
            "Common Errors",
            "Conclusion",
        ];
        let sections = headings.map(|heading| Section {
            heading: heading.into(),
            level: Some(1),
            ..Section::default()
        });
        let topics = Rules::Default.apply(&sections, Kind::Paper);
        assert_eq!(
            topics[1..4],
            [Topic::Method, Topic::Result, Topic::Result].map(Some)
        );
    }

    #[test]
    fn a_talks_background_introduces_it() {
        let talk = "Outline|Motivation|Background|Our idea|Results||Take-aways|Thank you!";
        assert_eq!(initials(Rules::Default, Kind::Talk, talk), "-iimrrc-");
    }
}
