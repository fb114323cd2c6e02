//! The supported Rust API.

use paperdeck::{Paper, Summariser, Topic, Training};

use crate::support::*;

#[test]
fn a_program_can_train_and_make_a_deck() {
    let sandbox = Sandbox::new();
    let run = sandbox.path("run");
    let training = Training::new("quick")
        .unwrap()
        .set("model", fixture("led").to_str().unwrap())
        .unwrap();
    // Longer than the section, which is then shown as it is.
    let training = training
        .set("min_length", "200")
        .unwrap()
        .set("max_length", "210")
        .unwrap();
    training.topic(Topic::Result).run(&run).unwrap();
    let paper = Paper::read(repository("examples/papers/compost.json")).unwrap();
    let deck = Summariser::load(run.to_str().unwrap())
        .unwrap()
        .deck(&paper)
        .unwrap();
    assert_eq!(
        (
            deck.bullets(Topic::Method).count(),
            deck.bullets(Topic::Result).count()
        ),
        (0, 5)
    );
    assert!(
        deck.to_markdown()
            .starts_with(&format!("# {}", paper.title()))
    );
}

#[test]
fn errors_carry_their_cause() {
    assert_mentions(
        &Paper::read("none.json").unwrap_err().to_string(),
        &["none.json", "no such file"],
    );
    let error = Training::new("cpu").unwrap().set("epoch", "1").unwrap_err();
    assert_mentions(&error.to_string(), &["`epochs`"]);
}
