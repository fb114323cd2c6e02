//! The default summariser.

use serde_json::{Value, json};

use crate::support::*;

const TEST_SPLIT: &str = "--data builtin:examples --split test";

pub fn bullets(deck: &Value) -> Vec<&Value> {
    let slides = deck["slides"].as_array().unwrap().iter();
    slides
        .flat_map(|it| it["bullets"].as_array().unwrap())
        .collect()
}

fn words(text: &Value) -> Vec<String> {
    let text = text.as_str().unwrap().to_lowercase();
    let words = text.split(|it: char| !it.is_alphanumeric());
    words
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}

/// Whether the bullet's words stand in its source sentence, in that order.
pub fn is_cut_from_its_source(bullet: &Value) -> bool {
    let mut source = words(&bullet["source"]["sentence"]).into_iter();
    (words(&bullet["text"]).iter()).all(|word| source.any(|it| it == *word))
}

#[test]
fn what_is_scored_is_what_the_slides_show() {
    let sandbox = Sandbox::new();
    sandbox.succeeds(&format!(
        "predict --model default {TEST_SPLIT} -o out.jsonl"
    ));
    let deck = sandbox.json("slides ^examples/papers/subtitles.json --format json");
    let shown = bullets(&deck);
    assert!(shown.len() > 5 && shown.iter().all(|it| is_cut_from_its_source(it)));
    let shown: Vec<_> = shown
        .iter()
        .map(|it| it["text"].as_str().unwrap())
        .collect();
    assert_eq!(
        json_lines(&sandbox.read("out.jsonl"))[0]["text"],
        shown.join("\n")
    );
}

#[test]
fn a_number_of_slides_takes_the_place_of_the_usual_length() {
    let sandbox = Sandbox::new();
    sandbox.copy("version-1/systems/forecast", "brief");
    sandbox.edit_json("brief/forecast.json", |it| it["words"] = json!(300));
    let [usual, more, fewer] = ["", "--slides 30", "--slides 2"].map(|flags| {
        bullets(&sandbox.json(&format!(
            "slides ^examples/paper.pdf --model brief --format json {flags}"
        )))
        .len()
    });
    assert!(fewer < usual && usual < more, "{fewer} {usual} {more}");
}

#[test]
fn with_a_picking_flag_the_default_is_the_ranker() {
    let sandbox = Sandbox::new();
    let [default, ranker] = ["default", "ranker"].map(|model| {
        sandbox.succeeds(&format!(
            "predict --model {model} {TEST_SPLIT} --words 50 -o out.jsonl"
        ));
        sandbox.read("out.jsonl")
    });
    assert_eq!(default, ranker);
}

#[test]
fn a_forecast_trains_alike_on_any_threads_and_exports() {
    let sandbox = Sandbox::new();
    for threads in [1, 2] {
        sandbox.succeeds(&format!(
            "train default --data builtin:examples --threads {threads} -o run{threads}"
        ));
    }
    sandbox.fails("export default -o copy", &["built-in"]);
    sandbox.succeeds("export run2 -o copy");
    assert_eq!(
        sandbox.read("run1/model/forecast.json"),
        sandbox.read("copy/forecast.json")
    );
    let length = |words: usize| {
        sandbox.edit_json("copy/forecast.json", |it| it["words"] = json!(words));
        bullets(&sandbox.json("slides ^examples/paper.pdf --model copy --format json")).len()
    };
    assert!(length(100) < length(1000));
    sandbox.fails(
        &format!("predict --model copy {TEST_SPLIT} --words 9 -o out.jsonl"),
        &["do not apply"],
    );
    sandbox.edit_json("copy/forecast.json", |it| {
        it["trees"][0][1] = json!([36, 0.5, 0.0, 1.0]);
    });
    sandbox.fails(
        "slides ^examples/paper.pdf --model copy",
        &["forecast.json", "is damaged"],
    );
    sandbox.write("copy/forecast.json", r#"{"format_version": 1}"#);
    sandbox.fails(
        "slides ^examples/paper.pdf --model copy",
        &["forecast.json"],
    );
}

#[test]
fn a_forecast_can_learn_the_validation_split_too() {
    let sandbox = Sandbox::new();
    let papers = [false, true].map(|learns| {
        let train = format!(
            "train default --data builtin:examples --set learn_validation={learns} -o {learns}"
        );
        let planned = sandbox.json(&format!("{train} --dry-run --json"))[0]["examples"].take();
        sandbox.succeeds(&train);
        let forecast = read_json(&sandbox.path(&format!("{learns}/model/forecast.json")));
        assert_eq!(forecast["habits"]["papers"], planned);
        planned
    });
    assert_eq!(papers, [5, 6]);
}
