//! The bullets that one sentence can become, by leaving out whole clauses and phrases.

use std::sync::LazyLock;

use regex::Regex;

use super::faults::is_faulty;
use super::items::items;
use super::polish::{
    QUALIFIER, SUBORDINATE, before_relative, can_stop, capitalised, finished, is_clause, patterns,
    polish, tidied, without_remarks, words,
};
use crate::printable;

/// In words. What is left of a longer sentence says too little with fewer.
const SHORTEST_PART: usize = 6;
/// A longer "sentence" is a table or a list.
const LONGEST_SENTENCE: usize = 90;

patterns! {
    /// A purpose, a reason or a source, without which the main clause still holds.
    LEAD_IN = r"^(?:To|In order to|Inspired by|Motivated by|Following|Unlike|Similar(?:ly)? to|Based on|Building on|Since|Because|As|Due to|In contrast (?:to|with)|In addition to|Instead of|Rather than|Like|In line with|For (?:simplicity|efficiency|comparison|brevity|completeness))\b[^,]*, ((?:we|our|the|a|an|it is|there)\b.*)";
    /// What the authors state as a fact.
    FINDING = r"^(?:(?:We|Our \w+(?: \w+)?|(?:The |These |Experimental |Empirical )?(?:[Rr]esults|[Ee]xperiments)(?: on [^,]{1,60}?)?) (?:have |can |also |clearly |empirically )*(?:show|shows|shown|showed|find|found|demonstrates?|demonstrated|observed?|reveals?|confirms?|conclude|note|noticed?|see)) that (.*)";
    SECOND_FINDING = r"(?:,|,? and|,? but) that ";
    /// As in "that is" and "and that of".
    NO_FINDING = r"^(?:of|is|in|for|from|on|with)\b";
    /// Where a second statement starts.
    SECOND_CLAUSE = r"(?:; |: |, and |, so |, thus |, therefore )((?:we|our|the|a|an|each|[A-Z]\w+)\b.*)";
    /// Where what follows only adds a detail, an example, a means or a reason.
    DETAIL = r"; |: |,? (?:such as|in order to|so that|so as to|because|as well as|e\.g\.|i\.e\.)[ ,]|, (?:which|where|whose|so|since|as|including|for example|namely|especially|particularly|thus|thereby|with|while|and (?:we|it|they|thus|then|therefore|hence|the|our|show|find|propose|use|achieves?|is|are|can)|[a-z]{2,}ing)[ ,]| by [a-z]{2,}ing | and (?:show|find|demonstrate|propose|evaluate|report|use|thus) |—| – ";
    INSERTED = r", (?:which|where|such as|e\.g\.|i\.e\.|including|namely),? [^,]+, ((?:is|are|has|have|can|was|were|to)\b)";
    EMBEDDING = r"\b(?:that|whether|if|may|might|could|would|claims?|says?|according)\b";
    POINTING = r"\b(?:this|these|those|them)\b";
}

/// For each statement of `sentence`, the wordings that can stand alone on a slide.
pub fn wordings(sentence: &str) -> Vec<Vec<String>> {
    let all = items(sentence).into_iter().map(|it| of_statement(&it));
    all.filter(|it| !it.is_empty()).collect()
}

fn of_statement(sentence: &str) -> Vec<String> {
    if words(sentence) > LONGEST_SENTENCE {
        return Vec::new();
    }
    let mut texts = vec![tidied(&printable(sentence))];
    for step in [without_asides, main_clauses, heads] {
        let parts = texts.iter().flat_map(|it| step(it));
        let parts: Vec<_> = parts.filter(|it| words(it) >= SHORTEST_PART).collect();
        texts.extend(parts);
    }
    let finished = texts.into_iter().map(|it| finished(sentence, it));
    // As a deck will, which may shorten it further.
    let polished = finished.filter(|it| it.is_whole).map(|it| polish(&it.text));
    let sound = (polished.chain([polish(sentence)]))
        .filter(|it| it.is_whole && !it.leans_back && !is_faulty(&it.text, sentence));
    let mut texts: Vec<_> = sound.map(|it| it.text).collect();
    texts.sort();
    texts.dedup();
    texts
}

fn without_asides(text: &str) -> Vec<String> {
    let plain = without_remarks(text, 1);
    let plain = match INSERTED.find(&plain) {
        Some(aside) if !QUALIFIER.is_match(aside.as_str()) => {
            INSERTED.replace(&plain, " $1").into()
        }
        _ => plain,
    };
    Vec::from_iter((plain != text).then_some(plain))
}

fn main_clauses(text: &str) -> Vec<String> {
    let after = |pattern: &Regex, text: &str| {
        let clause = pattern.captures(text)?.get(1)?;
        let is_sound = is_clause(clause.as_str()) && is_closed(&text[..clause.start()]);
        is_sound.then(|| tidied(&capitalised(clause.as_str())))
    };
    let main = after(&LEAD_IN, text).filter(|it| !POINTING.is_match(it));
    let finding = after(&FINDING, main.as_deref().unwrap_or(text));
    let finding = finding.and_then(|it| first_finding(&it));
    // "If A: B" and "They claim that A; B" do not state B.
    let first = SECOND_CLAUSE
        .find(text)
        .map_or(text, |it| &text[..it.start()]);
    let is_plain = !SUBORDINATE.is_match(first) && !EMBEDDING.is_match(first);
    let second = after(&SECOND_CLAUSE, text)
        .filter(|it| is_plain && !POINTING.is_match(it) && is_clause(before_relative(it)));
    [main, finding, second].into_iter().flatten().collect()
}

/// What "We show that A and that B" says first.
fn first_finding(findings: &str) -> Option<String> {
    let Some(joint) = SECOND_FINDING.find(findings) else {
        return Some(findings.into());
    };
    let (head, rest) = (&findings[..joint.start()], &findings[joint.end()..]);
    if NO_FINDING.is_match(rest) {
        return Some(findings.into());
    }
    can_stop(head, joint.as_str(), rest, SHORTEST_PART).then(|| format!("{head}."))
}

fn heads(text: &str) -> Vec<String> {
    let joints = DETAIL.find_iter(text).filter(|found| {
        let (head, joint, rest) = (&text[..found.start()], found.as_str(), &text[found.end()..]);
        let is_needed = match joint.trim_matches([' ', ',']) {
            // "Models such as ours are…"
            "such as" | "as well as" if !joint.starts_with(',') => is_clause(rest),
            // The last item of a list.
            "and the" | "and our" => !is_clause(rest),
            // "It does not work by…", "It is sampled by taking…", "by cutting, turning and…"
            means if means.ends_with("ing") || means == "because" => {
                QUALIFIER.is_match(head) || head.ends_with("ed") || head.ends_with("ing")
            }
            _ => false,
        };
        !is_needed && !text.ends_with('?') && can_stop(head, joint, rest, SHORTEST_PART)
    });
    joints
        .map(|it| format!("{}.", &text[..it.start()]))
        .collect()
}

fn is_closed(text: &str) -> bool {
    text.matches('(').count() == text.matches(')').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_offers_its_main_clause_and_its_head() {
        assert_eq!(
            of_statement(
                "To save work, we put one probe in each heap, which the crew reads daily."
            ),
            [
                "To save work, we put one probe in each heap, which the crew reads daily.",
                "To save work, we put one probe in each heap.",
                "We put one probe in each heap, which the crew reads daily.",
                "We put one probe in each heap.",
            ]
        );
        let finding = of_statement("Our results show that warm heaps are ready a week sooner.");
        assert_eq!(finding[1], "Warm heaps are ready a week sooner.");
    }

    #[test]
    fn of_two_findings_the_first_stands_alone() {
        let both = "We find that warm heaps are ready a week sooner and that rain is no help.";
        assert_eq!(of_statement(both), [both]);
        let both = both.replace("no help", "a help");
        assert_eq!(
            of_statement(&both),
            ["Warm heaps are ready a week sooner.", &both]
        );
    }

    #[test]
    fn another_that_starts_no_second_finding() {
        for claim in [
            "probes are right on most of our heaps and that is why the crew trusts probes.",
            "probes have closed the gap between our costs and that of the crew.",
        ] {
            let whole = format!("We find that {claim}");
            assert_eq!(of_statement(&whole), [capitalised(claim), whole]);
        }
        let narrowed = "We find that probes are right on most heaps, that is, on the dry ones.";
        assert_eq!(of_statement(narrowed), [""; 0]);
    }

    #[test]
    fn a_list_offers_each_item() {
        assert_eq!(
            wordings(
                "We make two contributions: • We build a cheap probe. • We test probes on heaps."
            ),
            [["We build a cheap probe."], ["We test probes on heaps."]]
        );
    }

    #[test]
    fn nothing_that_limits_a_claim_is_left_out() {
        for sentence in [
            "If the heap is dry, the probe is right on most days.",
            "On small sites, the probe is better than the crew.",
            "We assume that warm heaps are ready a week sooner.",
            "Lee showed that warm heaps are ready a week sooner.",
            "The probe is better than the crew, which is not true in winter.",
            "The probe is better than the crew (only in summer) on most days.",
            "The heap in the first trial is turned by lifting its core.",
            "The probe has value not just for the crew: the office gains as well.",
            "We ask whether probes help, and the savings are larger than the costs.",
            "The heap is ready in six weeks, as long as the crew turns it.",
            "The heap is ready in six weeks, assuming that the crew turns it.",
            "The crew is not able to judge a heap by smelling its core.",
            "The probe is better than the crew (according to its maker) on most days.",
            "We measure the core of each heap, its surface, and the air around it.",
            "The probe is hard to place for several reasons: heat, damp and rats.",
            "We would like to know the week in which a heap is ready.",
            "The score of Probe (deep) is higher than that of Probe (shallow).",
            "We use two probes: a thermistor, which is cheap, and a thermocouple.",
            "Larger heaps rot faster.",
            "8 GPUs train the model for one week.",
            "Is the probe better than the crew, which knows the site?",
        ] {
            assert_eq!(of_statement(sentence), [sentence]);
        }
    }
}
