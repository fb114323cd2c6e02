//! From a paper's sentence to a bullet, by leaving words out. None is added or changed.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::headings::run_in_heading;
use super::verbs::has_verb;
use crate::cleaning::symbol_share;
use crate::{ends_a_sentence, printable};

/// In words: what a bullet is shortened towards, and what it must come within.
const COMFORTABLE: usize = 20;
const LONGEST: usize = 30;
const SHORTEST: usize = 4;

const NUMERIC_CITATION: &str = r"\[\s*[1-9][\d\s,;–-]*\]";
const YEAR: &str = r"\b(?:19|20)\d\d[a-z]?\b";
const PLACE: &str = r"(?:(?:[Ss]ub)?[Ss]ec(?:tion|t)?s?\.?|[Ff]ig(?:ure)?s?\.?|[Tt]ab(?:le)?s?\.?|[Ee]q(?:uation|n)?s?\.?|[Aa]ppendix|Algorithm|Theorem|Lemma|Chapter|§+) ?\(?(?:\d+(?:\.\d+)*[a-z]?|[IVX]+(?:-[A-Z])?|[A-Z](?:\.?\d+)?)\b(?:\([a-z]\))?";

macro_rules! patterns {
    ($($(#[$note:meta])* $name:ident = $pattern:expr;)*) => {
        $($(#[$note])* pub(super) static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new(&$pattern).unwrap());)*
    };
}

pub(super) use patterns;

patterns! {
    LIST_MARK = r"^(?:\(?(?:\d{1,2}|[a-h]|[ivx]{1,3})\)|\d{1,2}\.|[•–-]|(?:Background|Methods?|Results|Conclusions?|Objectives?):) +";
    /// A footnote's number, or a heading that lost its line, before the sentence's own first word.
    STRAY_START = r"^(?:\d{1,2}|(?:\d(?:\.\d)+ )?\p{Lu}[^\s,.:;\x22“(]*(?: [^\s,.:;\x22“(]+){0,6}?) ((?:We|The|Our|In|To|For|This|These|Given|As|Since|Following|There|One|Each|Although|While|When|After|A|An) \p{L}\p{Ll}.*)";
    BRACKETS = r" ?(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])";
    CITATION = format!(r#"^ ?(?:{NUMERIC_CITATION}|[(\[](?:.*\p{{Lu}}.*[ ,])?{YEAR}(?:[,;:].*)?[)\]]|\[[A-Z][A-Za-z+]{{1,5}}\d\d.*\])$|et al\b"#);
    POINTER = format!(r"{PLACE}|^ ?\((?:see|cf\.?|shown|described) |https?:|www\.");
    /// A citation that is a part of the sentence cannot be taken out.
    CITED_AS_NOUN = format!(r"(?:^|\b(?:[Ii]n|of|by|from|to|with|see|[Ff]ollowing|than|and|[Uu]nlike|[Ll]ike|range|interval|[Rr]efs?\.) ){NUMERIC_CITATION}");
    ASIDE = format!(r"(?:^|,? )(?:(?:[Aa]s|which (?:is|are)) )(?:(?:is|are|can be|we will|will be|we) )?(?:shown|seen|illustrated|described|discussed|depicted|reported|explained|summari[sz]ed|detailed|mentioned|noted|presented|listed|defined|see|show) (?:in {PLACE}(?: and \d+)?|above|below|earlier|before|previously),?|^(?:In|From|According to) {PLACE},|[,;] see {PLACE}|^{PLACE} (?:also |clearly )?(?:shows|demonstrates|reveals|illustrates) that");
    OPENER = r"^(?:(?:However|Moreover|Furthermore|Further|Therefore|Thus|Hence|Also|Additionally|Finally|First(?:ly)?|Second(?:ly)?|Third(?:ly)?|Next|Then|Lastly|Last|Similarly|Likewise|Consequently|Accordingly|Nevertheless|Nonetheless|Instead|Indeed|Specifically|Particularly|Basically|More (?:specifically|precisely|importantly|formally)|Formally|Notably|Interestingly|Importantly|Unfortunately|Surprisingly|Intuitively|Overall|Meanwhile|Besides|Conversely|Alternatively|Still|Yet|So|Here|Now|Again|Clearly|Obviously|Subsequently|Afterwards?|That is|What(?:.s| is) more|In (?:a word|addition|particular|contrast|fact|summary|conclusion|short|general|other words|turn|this (?:paper|work|study|article|section|report))|By contrast|On the (?:other hand|one hand|contrary)|As (?:a result|a consequence|such|expected)|For (?:example|instance|this (?:reason|purpose))|To (?:this end|that end|sum up|summari[sz]e|conclude|do (?:so|this))|At the same time),|(?:Moreover|Furthermore|Therefore|Thus|Hence|But|And|Yet|Finally|Then) |(?:However|So|Overall|Here|In this (?:paper|work|study|section))(?: (?:we|the|it|our|a)\b)|(?:Note|Notice|Recall|We note|We (?:can )?(?:also )?(?:see|observe)|It (?:should be noted|can (?:also )?be (?:seen|observed)|is worth noting)) that) *";
    INTERJECTION = r", (?:however|therefore|thus|though|in turn|for example|for instance|on the other hand|in contrast),";
    SUBJECT = r"^ (?:the|an?|we|our|it|they|there|this|these|both)\b";
    FILLER = r"\b(We|we) (?:also|then|further|therefore|thus|now|next|additionally|first) ";
    /// Where a sentence can stop and still be whole.
    TAIL = r"; |: |, (?:which|where|whose|so that|so|since|because|including|such as|e\.g\.|i\.e\.|for example|namely|especially|particularly|as well as|thus|thereby|and (?:we|it|they|thus|then|therefore|hence)|(?:suggest|indicat|allow|result|lead|mak|show|demonstrat|provid|enabl|yield|highlight|us|follow|achiev|giv)ing)[ ,]|—| – ";
    /// Words that limit or reverse a claim, and so are never the part left out.
    QUALIFIER = r"(?i)\b(?:but|not|no|never|only|except|unless|although|though|whereas|however|yet|if|as long as|assuming|provided that|according to|excluding|up to|at (?:most|least)|non-?significant)\b|n[’']t\b";
    REPORTED = r"\b(?:found|finds?|show(?:s|ed|n)?|suggests?|indicates?|argues?|observed?|demonstrates?|believe|assume|means) that ";
    FINITE_VERB = r"\b(?:[a-z]{3,}(?:i[sz]es|ifies)|(?:add|aim|assign|assume|become|bring|capture|combine|compute|consider|create|define|demonstrate|denote|depend|describe|enable|encode|exploit|extend|generate|help|include|indicate|introduce|involve|lead|learn|need|obtain|offer|play|predict|present|produce|propose|reduce|refer|remain|represent|select|suffer|suggest|tend|treat)s|relies|tries|applies|outperform(?:ed)?|achieve|require|suffer|rely|tend|consist|contain|cannot|showed|became)\b";
    /// Words that announce what has been left out.
    ANNOUNCING = r"(?i)\b(?:(?:two|three|four|five|several|following|\d) (?:\S+ ){0,2}(?:ways|steps|reasons|parts|contributions|questions|aspects|stages|components|advantages|problems|issues|challenges|observations|things|types|kinds)|\w+-?fold|both \S+|either \S+|is|are|was|were|be|that|which|so|such|well|this|it|them)$|, [a-z]+ly$|\bnot (?:just|only)\b";
    COUNTED_LIST = r"\b(?:two|three|four|five|six|several)\b[^:]*: ";
    RELATIVE = r" (?:that|where|which|whose|who) ";
    SUBORDINATE = r"^(?:Although|Though|While|Whereas|Since|Because|If|When|As|Given|Despite|Unlike|To|For|In|With|By|After|Before|Once|Based|Using|Compared|Due|From|On|Under|Among|Inspired|Motivated|Following)\b";
    BROKEN = format!(r"{PLACE}|{NUMERIC_CITATION}|https?:|www\.|@|\[[^\]]*\[|\][A-Z]|\bviz\.+$|: where |[:,]$|\b(?:Eqs?|Sec|Fig)\.+$|; \d\.$|^\d+, |[=∈∑∏←]|\b(?:as follows|the following|below|above|aforementioned|respectively\b.*:|(?:next|previous|this|last) (?:sub)?section|(?:rest|remainder) of (?:the|this) paper|is organi[sz]ed|[Ww]e (?:now )?turn to|will start with|[Tt]he (?:former|latter)|[Tt]h(?:e|is) (?:table|figure)s?)\b|^[Ww]here\b|^Let\b|\b(?:of|in|by|the|a|an|and|or|as|to|is|are|with|from|i\.e|e\.g)[ ,]*\.$");
    LEANS_BACK = r"^(?:(?:This|These|Those|That|Such|Both|Its|Their|They|It|He|She|His|Her|Another|Other|Others|Otherwise|Doing so|The (?:same|other|first|second|third|last|reason|resulting))\b|(?:\S+ ){1,3}(?:this|these|those|such|them)\b)";
    STANDS_ALONE = r"^(?:\S+ ){0,3}[Tt]his (?:paper|work|study|article|report)\b|^It is \w+ (?:to|that)\b";
    LOOSE_MARK = r" +([,.;:?!])(\s|$)|,+([,.;])";
}

pub struct Polished {
    pub text: String,
    /// A short statement that needs no formula, figure or other section.
    pub is_whole: bool,
    /// It starts with "This" or the like, and so needs the sentence before it.
    pub leans_back: bool,
}

pub fn polish(sentence: &str) -> Polished {
    let sentence = printable(sentence);
    finished(&sentence, shortened(tidied(&sentence)))
}

/// Without what only makes sense in the paper.
pub fn tidied(sentence: &str) -> String {
    let mut text = without_citations(without_stray_start(&LIST_MARK.replace(sentence, "")));
    text = ASIDE.replace_all(&text, "").trim().to_owned();
    for _ in 0..2 {
        text = capitalised(&OPENER.replace(&text, |found: &Captures<'_>| kept_word(&found[0])));
    }
    FILLER
        .replace(&INTERJECTION.replace(&text, ""), "$1 ")
        .into_owned()
}

/// `text` is what is left of `sentence`.
pub(super) fn finished(sentence: &str, mut text: String) -> Polished {
    let is_finished = ends_a_sentence(sentence);
    let needs_citation = CITED_AS_NOUN.is_match(&LIST_MARK.replace(sentence, ""));
    text = LOOSE_MARK
        .replace_all(&printable(&text), "$1$3$2")
        .into_owned();
    if text.ends_with("al..") {
        text.pop();
    }
    if is_finished && !ends_a_sentence(&text) || text.ends_with([';', ',']) {
        text = text.trim_end_matches([';', ',']).to_owned() + ".";
    }
    let is_balanced = [('(', ')'), ('[', ']'), ('“', '”')]
        .iter()
        .all(|&(open, close)| text.matches(open).count() == text.matches(close).count());
    let is_whole = (SHORTEST..=LONGEST).contains(&words(&text))
        && is_balanced
        && !needs_citation
        && !runs_on(sentence)
        && !sentence.starts_with(char::is_lowercase)
        && text.starts_with(char::is_alphanumeric)
        && symbol_share(&text) < 0.45
        && symbol_share(&text.replace(char::is_numeric, "n")) < 0.2
        && !BROKEN.is_match(&text)
        && (text.contains(": ") || run_in_heading(&text).is_none());
    let leans_back =
        LEANS_BACK.is_match(&text.replace(" such as ", " ")) && !STANDS_ALONE.is_match(&text);
    Polished {
        text,
        is_whole,
        leans_back,
    }
}

/// Only its ", however," parts two statements, and `tidied` takes that out.
fn runs_on(sentence: &str) -> bool {
    INTERJECTION.find(sentence).is_some_and(|joint| {
        let (head, rest) = (&sentence[..joint.start()], &sentence[joint.end()..]);
        let is_main = !SUBORDINATE.is_match(head) || head.contains(", ");
        is_main && is_clause(head) && SUBJECT.is_match(rest) && is_clause(rest)
    })
}

fn without_stray_start(text: &str) -> &str {
    let rest = STRAY_START.captures(text).and_then(|it| it.get(1));
    let rest = rest.filter(|rest| {
        let start = text[..rest.start()].trim_end();
        let last = start.rsplit(' ').next().unwrap_or(start);
        // "Vitamin A is", "sold by The Times".
        let is_letter = rest.as_str().strip_prefix("A ").is_some_and(|it| {
            start == last && !start.starts_with(char::is_numeric)
                || it.split(' ').next().is_some_and(is_clause)
        });
        !is_letter && !has_verb(start) && (last.len() > 4 || !last.starts_with(char::is_lowercase))
    });
    rest.map_or(text, |it| it.as_str())
}

/// An opener with no comma is known by the word after it, which stays.
fn kept_word(opener: &str) -> String {
    let last = opener.trim_end().rsplit(' ').next().unwrap_or_default();
    let stays = ["we", "the", "it", "our", "a"].contains(&last);
    if stays {
        format!("{last} ")
    } else {
        String::new()
    }
}

pub fn without_citations(text: &str) -> String {
    without_brackets(text, |inside| {
        CITATION.is_match(inside) || POINTER.is_match(inside)
    })
}

/// Without the remarks in round brackets that have `least_words`. Brackets stay if they tell
/// things apart, as in "Ours (small) beats Ours (large)".
pub(super) fn without_remarks(text: &str, least_words: usize) -> String {
    let before_brackets = text.rsplit(" (").skip(1);
    let mut names = before_brackets.filter_map(|it| it.rsplit(' ').next());
    let mut seen = HashSet::new();
    let are_remarks = names.all(|it| seen.insert(it));
    without_brackets(text, |inside| {
        are_remarks
            && inside.starts_with(" (")
            && words(inside) >= least_words
            && !QUALIFIER.is_match(inside)
    })
}

/// Of a bracket that `goes`, a part that qualifies the sentence stays.
fn without_brackets(text: &str, goes: impl Fn(&str) -> bool) -> String {
    let kept = |found: &Captures<'_>| {
        if !goes(&found[0]) {
            return found[0].to_owned();
        }
        let inside = found[0].trim_start();
        let parts = inside[1..inside.len() - 1]
            .split("; ")
            .flat_map(|it| it.split(", see "));
        let parts = parts.filter(|it| QUALIFIER.is_match(it) && !it.starts_with("but see"));
        match parts.collect::<Vec<_>>().join("; ") {
            kept if kept.is_empty() => kept,
            kept => format!(" ({kept})"),
        }
    };
    BRACKETS.replace_all(text, kept).into_owned()
}

/// Drops remarks in brackets, and then trailing clauses, until it is short enough.
fn shortened(mut text: String) -> String {
    if words(&text) > COMFORTABLE {
        text = without_remarks(&text, 2);
    }
    if words(&text) <= COMFORTABLE && !BROKEN.is_match(&text) {
        return text;
    }
    let heads = TAIL
        .find_iter(&text)
        .filter(|it| can_stop(&text[..it.start()], it.as_str(), &text[it.end()..], 8));
    let heads: Vec<_> = heads
        .map(|it| format!("{}.", &text[..it.start()]))
        .filter(|it| !BROKEN.is_match(it))
        .collect();
    let fitting = heads
        .iter()
        .rfind(|it| words(it) <= COMFORTABLE + 4)
        .or(heads.first());
    fitting.cloned().unwrap_or(text)
}

/// The start of a sentence that would fill a slide by itself, marked as cut.
pub fn clipped(text: &str) -> String {
    const MOST_CHARACTERS: usize = 500;
    let Some((end, _)) = text.char_indices().nth(MOST_CHARACTERS) else {
        return text.to_owned();
    };
    format!("{} …", &text[..text[..end].rfind(' ').unwrap_or(end)])
}

/// Whether `head` is a whole sentence that still says what it did with `rest`.
pub(super) fn can_stop(head: &str, joint: &str, rest: &str, least: usize) -> bool {
    let lacks_main_clause =
        SUBORDINATE.is_match(head) && head.split_once(", ").is_none_or(|it| words(it.1) < 5);
    let claim = REPORTED.split(head).last().unwrap_or(head);
    // A clause between two dashes or commas is not the sentence's end.
    let is_inserted = joint.contains(['—', '–'])
        && (rest.contains(['—', '–']) || head.contains('—'))
        || rest
            .split(", ")
            .skip(1)
            .filter_map(|it| it.split(' ').next())
            .any(has_verb);
    let splits_numbers = head.ends_with(char::is_numeric) && rest.starts_with(char::is_numeric);
    let left_out = format!("{joint}{rest}");
    let splits_list = head.contains(": ") && left_out.contains("; ")
        || COUNTED_LIST.is_match(head) && left_out.contains(" and ")
        || (head.split_once(" both ")).is_some_and(|it| !it.1.contains(" and "));
    words(head) >= least
        && is_clause(before_relative(head))
        && is_clause(claim)
        && !(lacks_main_clause || is_inserted || splits_numbers || splits_list)
        && !QUALIFIER.is_match(&left_out)
        && !ANNOUNCING.is_match(head)
        && head.matches('(').count() == head.matches(')').count()
}

/// The verb of "a probe that is cheap" does not make it a statement.
pub(super) fn before_relative(text: &str) -> &str {
    RELATIVE.split(text).next().unwrap_or(text)
}

/// As `has_verb`, with more verbs. In a heading they could as well be nouns.
pub(super) fn is_clause(text: &str) -> bool {
    has_verb(text) || FINITE_VERB.is_match(text)
}

/// A name such as "fastText" or "p53" keeps its case.
pub(super) fn capitalised(text: &str) -> String {
    let first = text.split([' ', '-', ',']).next().unwrap_or_default();
    let is_ordinary =
        first.chars().all(|it| it.is_ascii_lowercase()) && (first.len() > 1 || first == "a");
    if is_ordinary {
        text[..1].to_uppercase() + &text[1..]
    } else {
        text.to_owned()
    }
}

pub fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_presentable(sentence: &str) -> bool {
        let polished = polish(sentence);
        polished.is_whole && !polished.leans_back
    }

    #[test]
    fn a_bullet_loses_what_only_makes_sense_in_the_paper() {
        for (sentence, bullet) in [
            (
                "However, heaps need air [3, 4] to rot (Lee et al., 2010; Roy, 2011a).",
                "Heaps need air to rot.",
            ),
            (
                "Lee (2010) found that wet heaps cool (see Section 3).",
                "Lee found that wet heaps cool.",
            ),
            (
                "As shown in Table 2, the probe (a thermistor) saves 41% of turns.",
                "The probe (a thermistor) saves 41% of turns.",
            ),
            (
                "Figure 3 shows that rain, however, cools the core.",
                "Rain cools the core.",
            ),
            (
                "In this paper we also test fastText on logs.",
                "We test fastText on logs.",
            ),
            (
                "Heap Probes In this work we test probes of Lee et al. (2010).",
                "We test probes of Lee et al.",
            ),
            ("4 The core stays warm.", "The core stays warm."),
            ("2.1 Heap probes We test two probes.", "We test two probes."),
            ("Vitamin A helps wet heaps.", "Vitamin A helps wet heaps."),
            (
                "Thus, fastText wins in 2019 and in 2020.",
                "fastText wins in 2019 and in 2020.",
            ),
            (
                "We place one cheap probe in the core of every heap on the site, which lets the crew see from the office what each heap is doing.",
                "We place one cheap probe in the core of every heap on the site.",
            ),
        ] {
            let polished = polish(sentence);
            assert_eq!((&*polished.text, polished.is_whole), (bullet, true));
        }
    }

    #[test]
    fn what_cannot_stand_alone_is_known() {
        for sentence in [
            "Table 2 lists the results for all heaps.",
            "We use the method of [12] on all heaps.",
            "The loss is defined as: where m is the margin.",
            "The rest of this paper is organized in five parts.",
            "This makes the heap rot faster.",
            "Errors such as these are caused by rain.",
            "Training Details.",
        ] {
            assert!(!is_presentable(sentence), "{sentence}");
        }
        assert!(is_presentable("This paper presents a cheap probe."));
        assert!(is_presentable("Cheap probes such as ours save work."));
    }

    #[test]
    fn what_a_sentence_claims_is_never_cut() {
        for sentence in [
            "Although the probes that we have tested on the site are cheap and small, which helps the crew a lot in winter, few sites own any.",
            "The probe is the best of all those on the site in the summer months, but it fails whenever there is rain or snow.",
            "The probe is the best of all those on the site in the summer months, especially at noon, and only when the heap is dry.",
            "We found that the cheap probes in the core of every heap, which the crew reads from the office each day, break in winter.",
            "The share of heaps on the site that the crew has to turn twice a week is in the end 20 – 30 of every hundred.",
            "The probe saves many of the turns (only in summer) that the crew of a large site would do on the usual weekly schedule.",
            "Scores lie in [0, 1] for all heaps.",
        ] {
            assert_eq!(polish(sentence).text, sentence);
        }
        assert_eq!(
            polish("Wet heaps rot faster (not significant; see Table 2).").text,
            "Wet heaps rot faster (not significant)."
        );
        assert!(!is_presentable(
            "Figure 3 suggests that rain cools the core."
        ));
    }
}
