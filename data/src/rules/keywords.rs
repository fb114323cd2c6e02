//! What the words of one heading say, before its place in the outline is considered.

use crate::Topic;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    /// Names its topic wherever it stands.
    Clear(Topic),
    /// Suggests a topic, but is also common inside others.
    Faint(Topic),
    /// An introduction where there is no other, else related work.
    Background,
    /// Left out, while the paper goes on.
    Aside,
    /// Left out, with whatever follows it.
    BackMatter,
}

use Cue::{Aside, BackMatter, Background, Clear, Faint};
use Topic::{Conclusion, Introduction, Method, Result};

/// Cues that must be the whole heading. Words are singular here and below.
const WHOLE: [(Cue, &str); 5] = [
    (
        Aside,
        "abstract, title, keyword, index term, outline, content, agenda, literature, author summary",
    ),
    (
        BackMatter,
        "reference, bibliography, funding, declaration, abbreviation, note, question, backup, \
         literature cited, work cited, reference cited, reference and note, additional file, \
         additional information, author information, author detail, supplementary",
    ),
    (
        Clear(Introduction),
        "contribution, our contribution, problem, the problem, goal, aim, objective",
    ),
    (
        Clear(Method),
        "method, methodology, material and method, method and material, patient and method, \
         subject and method, online method, experimental section, experimental procedure, \
         our approach, our model, our method, proposed method, proposed model, proposed approach",
    ),
    (
        Clear(Conclusion),
        "summary, limitation, outlook, future, final remark, closing remark",
    ),
];

/// Cues that may stand anywhere in a heading. The first that matches wins.
const PHRASES: [(Cue, &str); 9] = [
    (
        Clear(Introduction),
        "introduction, intro, motivation, motivating example",
    ),
    (
        Clear(Conclusion),
        "conclusion, concluding, future work, future direction, future research, further work, \
         takeaway, take away, take home, summary and, and outlook",
    ),
    (
        Aside,
        "related work, related research, related study, related studie, related literature, \
         prior work, previous work, previous research, literature review, literature survey",
    ),
    (
        BackMatter,
        "acknowledgment, acknowledgement, financial support, appendix, appendice, \
         supplementary material, supplementary information, supplementary data, supplementary file, \
         supplementary figure, supplementary table, supplementary note, supplementary method, \
         supplementary result, supplementary detail, \
         supporting information, competing interest, conflict of interest, author contribution, \
         data availability, ethic statement, ethical consideration, thank",
    ),
    (Background, "background"),
    (
        Clear(Result),
        "result, experiment, experimental, evaluation, finding, ablation",
    ),
    (Clear(Conclusion), "discussion"),
    (
        Faint(Result),
        "error analysi, qualitative, quantitative, case study, baseline, setup, metric, evaluating",
    ),
    (
        Faint(Method),
        "method, methodology, model, approach, architecture, algorithm, framework",
    ),
];

pub fn cue(heading: &str) -> Option<Cue> {
    let heading = heading.to_lowercase().replace('&', " and ");
    let heading = heading.replace("supplemental", "supplementary");
    let words: Vec<_> = (heading.split(|it: char| !it.is_alphabetic()))
        .map(|word| word.strip_suffix('s').unwrap_or(word))
        .filter(|word| !word.is_empty())
        .collect();
    let words = words.join(" ");
    let padded = format!(" {words} ");
    let find = |table: &[(Cue, &str)], matches: &dyn Fn(&str) -> bool| {
        let found = table.iter().find(|(_, list)| list.split(", ").any(matches));
        found.map(|&(cue, _)| cue)
    };
    find(&WHOLE, &|whole| whole == words)
        .or_else(|| find(&PHRASES, &|phrase| padded.contains(&format!(" {phrase} "))))
        .or((words == "analysi").then_some(Faint(Result)))
}

pub fn hints_at_results(heading: &str) -> bool {
    const STEMS: &str = "compar analy performance effectiveness statistic simulation validation \
        benchmark application result evaluat experiment";
    let heading = heading.to_lowercase();
    STEMS.split(' ').any(|stem| heading.contains(stem))
}
