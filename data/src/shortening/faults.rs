//! Signs that a wording says nothing by itself, or was garbled when its paper was read.

use std::sync::LazyLock;

use regex::Regex;

use super::polish::{is_clause, patterns};

patterns! {
    /// Variables that only the paper explains.
    FORMAL = r"(?:[ (][\p{L}--[aAI]][ ,.)].*){2}| \p{L} [\p{L}\d][ ,.]|[|{}<>≤≥∼×→]|^[\p{L}--[I]] is\b|\bdenotes?\b";
    /// Parts of captions and lists, answers to an earlier sentence, and what a lost link or footnote leaves.
    STRAY = r"^(?:Was|Or|However|Also|Instead|Not only|If (?:yes|so|not)|Details of|Examples? of|Step \d|As (?:can be|demonstrated)|E\.g|I\.e|The following)\b|\b(?:[Pp]lease|Let us)\b|\bEquation [a-z]|\b(?:in bold|is given by)\b|•|(?:[a-km-z]{2}|\))\. [a-z]|\.\.|\b(?:in|by|of|to|is|are),|\? |\b(?:at|al\.,|[a-z]{5,} \d{1,2}|: \d)\.$|[:(] ?\(?1[.)][^2]*$|, e\.g\.,? [a-z]+ the\b";
    /// A citation stood here as a noun.
    HOLED = r"\bby (?:is|are|was|were|has|have|on)\b|\bof (?:who|under|is|and)\b|\b(?:than|via|based on)\.$|^\S+ et al\.,|^See\b";
    HEADING = r"^\w+ (?:to|of|with|on|and)(?: \S+){1,4}\.$";
    /// A heading's, a footnote's or a figure's number, and not a count.
    NUMBERED = r#"^\d{1,2}(?:\.\d+)*:? (?:["“]|\p{Lu}\p{Ll}|(?:shows|gives|presents|illustrates|lists)\b)"#;
    /// A sentence starts inside it, after a heading or a caption that lost its line.
    GLUED = r"^\d+ \p{Lu}{5,} \p{Lu}|[\p{L}*] (?:We|Our|The|In|For|To|By|Once|Given|Having|Depending|Recall|This|These|Is|There|Although|While|When|Since|Various|Most|Many|Some|Each|Furthermore)(?:,? \p{Ll}| \p{Lu}{2,},? \p{Ll})";
    FOOTNOTE_MARK = r"(?:\)|\b(?:datasets?|corpus|scripts?|implementation|toolkit|library|embeddings|scores|significant|results|pages|vectors|features)) \d{1,2}(?:, [a-z]|\.$| (?:for|that|of|on|between|as|similar)\b| to [a-z]{3})";
    /// A noun and its relative clause, with no verb of its own.
    FRAGMENT = r"^\S+, which [^,]*$";
    /// With a `SIGNPOST` in its sentence, it only says what the paper turns to.
    TELLING = r"^We (?:will |briefly |first )*(?:describe|discuss|review|explain|detail|outline)\b";
    SIGNPOST = r"(?i)\b(?:(?:sub)?sections?|now|next|then|below)\b";
}

/// `text` is a wording of `sentence`.
pub fn is_faulty(text: &str, sentence: &str) -> bool {
    let signs = [
        &FORMAL,
        &STRAY,
        &HOLED,
        &NUMBERED,
        &GLUED,
        &FOOTNOTE_MARK,
        &FRAGMENT,
    ];
    signs.iter().any(|it| it.is_match(text))
        || HEADING.is_match(text) && !is_clause(text)
        || TELLING.is_match(text) && SIGNPOST.is_match(sentence)
}

#[cfg(test)]
mod tests {
    use crate::shortening::wordings;

    #[test]
    fn what_needs_the_paper_or_is_garbled_offers_nothing() {
        for sentence in [
            "This makes the heap rot faster.",
            "The heat h of heap k is the mean of its probes.",
            "The best results are in bold.",
            "Our code and data are available at.",
            "A probe that was built by was used in each heap.",
            "Our probe is only a little slower than.",
            "2 shows the heat of all heaps in the first week.",
            "3 Background Compost Heaps And Their Many Uses.",
            "Comparison to older heap probes.",
            "Heap Size Depending on the season, a heap is ready sooner.",
            "We use a public script 5 for all of our plots.",
            "Kent, which has the largest site of all.",
            "In this section, we describe the heaps and their probes.",
            "The probe is the best on most sites, however, the gain is small.",
        ] {
            assert!(wordings(sentence).is_empty(), "{sentence}");
        }
    }

    #[test]
    fn sound_sentences_that_look_like_those_stay() {
        for sentence in [
            "We describe a probe that halves the work.",
            "The trial was reported by The Times last year.",
            "The probe scores 5 to 10 points more than the crew.",
            "Heat peaks in weeks 1 and 2.",
        ] {
            assert_eq!(wordings(sentence), [[sentence]]);
        }
    }
}
