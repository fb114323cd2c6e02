//! Telling a clause from a phrase without a parser.

/// A cheap sign that a clause is one: a subject that always has a verb, or a common verb.
pub fn has_verb(clause: &str) -> bool {
    const SIGNS: &str = "we it they there is are was were has have had can could may might will would \
        should must do does did uses shows outperforms achieves provides consists requires makes \
        allows improves performs contains takes gives yields show";
    clause
        .split(' ')
        .any(|word| SIGNS.split(' ').any(|it| it.eq_ignore_ascii_case(word)))
}
