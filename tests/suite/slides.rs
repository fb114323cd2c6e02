//! The `slides` command.

use serde_json::json;

use crate::support::*;

const PAPER: &str = "^examples/papers/compost.json";

/// A sandbox whose `model` prefers one token above all others.
fn with_model_fixed_on(token: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "model");
    sandbox.edit_tensors("model", |it| {
        it.get_mut("final_logits_bias").unwrap().1[token] = 1e3
    });
    sandbox
}

#[test]
fn a_deck_has_four_parts_and_needs_no_download() {
    let sandbox = Sandbox::new();
    let deck = sandbox.succeeds(&format!("slides {PAPER}")).stdout;
    let headings: Vec<_> = deck.lines().filter(|line| line.starts_with('#')).collect();
    assert_eq!(
        headings,
        [
            "# Knowing When to Turn Compost",
            "## Introduction",
            "## Introduction (continued)",
            "## Method",
            "## Result",
            "## Conclusion"
        ]
    );
    assert_mentions(&deck, &["- Heavy rain caused most of the false alerts.\n"]);
    sandbox.succeeds(&format!("slides {PAPER} -o new/"));
    let file = sandbox.read("new/compost.md");
    assert_mentions(&file, &deck.lines().collect::<Vec<_>>());
    sandbox.succeeds(&format!("slides {PAPER} -o decks/talk.MD"));
    assert_eq!(sandbox.read("decks/talk.MD"), file);
}

#[test]
fn a_model_that_only_prefers_the_begin_token_is_never_a_silent_blank() {
    let sandbox = with_model_fixed_on(0);
    sandbox.write("talk.md", "earlier");
    let call = format!("slides {PAPER} --model model --no-repeat-ngram 0 -o talk.md");
    sandbox.fails(&call, &["no whole sentence", "the deck is empty"]);
    assert_eq!(sandbox.read("talk.md"), "earlier");
    assert_mentions(
        &sandbox
            .succeeds("generate --model model @pairs.jsonl")
            .stderr,
        &["only special tokens"],
    );
}

#[test]
fn a_short_section_is_not_padded_to_the_minimum_length() {
    let sandbox = with_model_fixed_on(77);
    let text = "We show that the core of the heap cools without any air.";
    sandbox.write(
        "short.json",
        json!({"title": "T", "sections": [{"heading": "Conclusion", "text": text}]}).to_string(),
    );
    let deck = sandbox.succeeds("slides short.json --model model").stdout;
    assert_eq!(deck, format!("# T\n\n---\n\n## Conclusion\n\n- {text}\n"));
}

#[test]
fn a_sentence_that_the_limit_cuts_never_reaches_a_slide() {
    let call = format!("slides {PAPER} --model model --no-repeat-ngram 0 --max-length 20");
    with_model_fixed_on(77).fails(&call, &["no whole sentence"]);
}

#[test]
fn an_abstract_stands_in_for_a_missing_introduction() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bare.json",
        json!({"abstract": "Only this.", "sections": []}).to_string(),
    );
    assert_mentions(
        &sandbox.succeeds("slides bare.json").stdout,
        &["## Introduction\n\n- Only this."],
    );
}

#[test]
fn one_bad_paper_does_not_stop_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "blank.json",
        json!({"title": "T", "sections": []}).to_string(),
    );
    sandbox.fails(
        &format!("slides blank.json {PAPER} none.json -o decks"),
        &["blank.json: has no text", "none.json", "2 of 3"],
    );
    assert_mentions(&sandbox.read("decks/compost.md"), &["## Method"]);
}

#[test]
fn an_input_is_never_overwritten_and_an_unknown_format_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("paper.md", std::fs::read(repository(&PAPER[1..])).unwrap());
    sandbox.fails_sparing(
        "paper.md",
        "slides paper.md -o ./paper.md",
        &["is an input"],
    );
    sandbox.refuses("slides paper.md -o talk.key", &[".md"]);
    sandbox.refuses(&format!("slides paper.md {PAPER} -o talk.md"), &["folder"]);
    sandbox.write("scan.pdf", "%PDF-1.5");
    sandbox.fails("slides scan.pdf", &["scan.pdf", "cut off"]);
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new()
            .succeeds(&format!("completions {shell}"))
            .stdout;
        assert_mentions(&script, &["slides", "template", "reproduce"]);
    }
}
