//! The items of a list that runs on as one sentence, as a paper's contributions often do.

use std::sync::LazyLock;

use regex::Regex;

use super::polish::{RELATIVE, capitalised, is_clause, patterns};
use crate::ends_a_sentence;

patterns! {
    DOT = r"(?:[;,] and)? ?• ";
    NUMBER = r"(?:[:;,.]|[;,]? and) \(?(?:[1-9]|[a-e]|i{1,3}|iv)\) ";
    /// What follows is claimed. Other lists hold conditions, wishes or examples as well.
    CLAIMING = r"(?i)\b(?:contribut|findings|conclusions|summari[sz]e|in summary)";
    SUPPOSING = r"(?i)\b(?:hypothes|assum|question|suppos|possible|example|(?:if|when|unless|whether|not)\b)";
    OWN = r"^(?:[Ww]e|[Oo]ur) ";
}

/// Those that the paper claims, each as a sentence. Any other sentence is its own only item.
pub fn items(sentence: &str) -> Vec<String> {
    let is_dotted = sentence.contains(" • ");
    let mut pieces = if is_dotted { &DOT } else { &NUMBER }.split(sentence);
    let (opening, listed): (_, Vec<_>) = (pieces.next().unwrap_or_default(), pieces.collect());
    let is_claimed = CLAIMING.is_match(opening);
    let is_list = match is_dotted {
        // A PDF may also give a degree sign or a product as a dot.
        true => opening.is_empty() || opening.ends_with(':') || ends_a_sentence(opening),
        // Numbered items often only complete their opening.
        false => is_claimed && !listed.is_empty() && listed.iter().all(|it| OWN.is_match(it)),
    };
    if !is_list || SUPPOSING.is_match(opening) {
        return vec![sentence.into()];
    }
    let is_statement = |item: &&str| {
        let main = RELATIVE.split(item).next().unwrap_or_default();
        OWN.is_match(item) && (main == *item || is_clause(main))
            || is_claimed && item.starts_with(char::is_uppercase) && is_clause(main)
    };
    let whole = listed.into_iter().filter(is_statement).map(|item| {
        let item = capitalised(item.trim_end_matches([';', ',', ' ']));
        if ends_a_sentence(&item) {
            item
        } else {
            item + "."
        }
    });
    let opening = Some(opening.to_owned()).filter(|it| ends_a_sentence(it));
    opening.into_iter().chain(whole).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_is_a_sentence() {
        for list in [
            "Our contributions are as follows: • We build a probe. • We test it on heaps.",
            "We build a probe. • We test it on heaps. • Our log, which has ten weeks.",
            "• We build a probe; and • we test it on heaps",
            "Our contribution is twofold: (1) we build a probe, and (2) we test it on heaps.",
        ] {
            assert_eq!(items(list), ["We build a probe.", "We test it on heaps."]);
        }
    }

    #[test]
    fn what_the_authors_do_not_claim_is_no_item() {
        let list = "are: • Wet heaps are ready sooner. • Rain is harmful.";
        assert_eq!(items(&format!("Our findings {list}")).len(), 2);
        assert_eq!(items(&format!("Common myths {list}")), [""; 0]);
    }

    #[test]
    fn items_that_state_nothing_alone_stay_in_their_sentence() {
        for sentence in [
            "We test two hypotheses. • Our heaps need air. • Our probes are right.",
            "The probe fails if: (1) we place it badly, and (2) we leave it in the rain.",
            "There are two outcomes: (1) our probe is better; (2) our probe is worse.",
            "We show that probes halve the work: (1) we build one, and (2) we test it.",
            "Our contribution saves: (a) time, and (b) fuel.",
            "Samples heated to 60 • C were free of seeds.",
        ] {
            assert_eq!(items(sentence), [sentence]);
        }
    }
}
