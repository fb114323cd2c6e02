//! `rouge`, `predict` and `evaluate`.

use std::fs;

use serde_json::{Value, json};

use crate::data::with_dataset;
use crate::support::*;

const SPLIT: &str = "--data dataset --split test";

fn flat(scores: &Value) -> Vec<f64> {
    let measures = scores.as_object().unwrap().values();
    measures
        .flat_map(|it| ["precision", "recall", "f1"].map(|key| it[key].as_f64().unwrap()))
        .collect()
}

#[test]
fn rouge_equals_the_python_packages() {
    let expected = json_lines(&fs::read_to_string(fixture("rouge.jsonl")).unwrap());
    for (key, flags) in [
        ("standard", ""),
        ("unstemmed", "--no-stem"),
        ("thesis", "--variant thesis"),
    ] {
        let output = Sandbox::new().succeeds(&format!("rouge @rouge.jsonl {flags}"));
        let actual: Vec<_> = json_lines(&output.stdout).iter().flat_map(flat).collect();
        let expected: Vec<_> = expected.iter().flat_map(|line| flat(&line[key])).collect();
        assert_close(&actual, &expected, 1e-12, key);
        // One of the pairs is Greek.
        assert_eq!(
            output.stderr.contains("outside a-z"),
            key != "thesis",
            "{}",
            output.stderr
        );
    }
}

#[test]
fn two_long_texts_without_a_full_stop_are_scored() {
    let sandbox = Sandbox::new();
    let text =
        |skip: usize| -> String { (skip..20_000 + skip).map(|at| format!("w{at} ")).collect() };
    sandbox.write_lines(
        "long.jsonl",
        &[json!({"prediction": text(0), "reference": text(5_000)})],
    );
    for variant in ["standard", "thesis"] {
        let scores = &sandbox.lines(&format!("rouge long.jsonl --variant {variant}"))[0];
        assert_eq!(scores["rougeL"]["recall"], 0.75);
    }
}

#[test]
fn an_empty_prediction_scores_zero_and_stays_in_the_mean() {
    let sandbox = with_dataset();
    for (empty, variant) in [
        ("", "standard"),
        (".", "standard"),
        ("", "thesis"),
        (".", "thesis"),
    ] {
        // The reference is in the order of the topics, without titles or pruned slides.
        let perfect = json!({"id": 4, "text": "Heaps need water\nCount birds"});
        sandbox.write_lines("mine.jsonl", &[perfect, json!({"id": "3", "text": empty})]);
        let output = sandbox.succeeds(&format!(
            "evaluate mine.jsonl {SPLIT} --json --variant {variant}"
        ));
        assert_mentions(&output.stderr, &["1 of 2 predictions are empty"]);
        let report = &serde_json::from_str::<Value>(&output.stdout).unwrap()[0];
        assert_eq!(
            (&report["system"], &report["variant"]),
            (&json!("mine"), &json!(variant))
        );
        assert!(
            flat(&report["overall"])
                .iter()
                .all(|score| (score - 0.5).abs() < 1e-7)
        );
    }
    let table = sandbox
        .succeeds(&format!("evaluate mine.jsonl {SPLIT}"))
        .stdout;
    assert_mentions(
        &table,
        &[
            "standard variant",
            "stemming on",
            "a deck",
            "2 papers",
            "50.00",
        ],
    );
    sandbox.fails(
        &format!("evaluate mine.jsonl {SPLIT} --intraclass"),
        &["no `topics`"],
    );
}

#[test]
fn lead_is_predicted_and_scored_by_topic() {
    let sandbox = with_dataset();
    sandbox.succeeds(&format!("predict --model lead {SPLIT} -o lead.jsonl"));
    let topics =
        json!({"introduction": "Heaps need air.", "method": "We count the birds.\nIt works."});
    let expected = json!({"id": "3", "text": "Heaps need air.\nWe count the birds.\nIt works.", "topics": topics});
    assert_eq!(json_lines(&sandbox.read("lead.jsonl"))[0], expected);
    let by_topic =
        &sandbox.json(&format!("evaluate lead.jsonl {SPLIT} --json --intraclass"))[0]["intraclass"];
    assert_eq!(by_topic["introduction"]["scores"]["rouge2"]["recall"], 0.5);
    assert_eq!(
        (&by_topic["method"]["papers"], &by_topic["result"]),
        (&json!(2), &Value::Null)
    );
}

#[test]
fn missing_duplicate_and_unknown_ids_are_named() {
    let sandbox = with_dataset();
    for (ids, cause) in [
        (&[3][..], "papers: 4"),
        (&[3, 4, 3], "duplicate id `3`"),
        (&[3, 4, 1], "unknown id `1`"),
    ] {
        let lines: Vec<_> = ids
            .iter()
            .map(|id| json!({"id": id, "text": "x"}))
            .collect();
        sandbox.write_lines("mine.jsonl", &lines);
        sandbox.fails(
            &format!("evaluate mine.jsonl {SPLIT}"),
            &["mine.jsonl", cause],
        );
    }
}

#[test]
fn predict_resumes_its_own_work_and_keeps_earlier_output_until_done() {
    let sandbox = with_dataset();
    sandbox.copy("led", "models/introduction");
    sandbox.copy("led", "models/method");
    let predict = format!("predict --model models {SPLIT} -o out.jsonl --min-length 0");
    sandbox.succeeds(&predict);
    let whole = sandbox.read("out.jsonl");

    // The second model is damaged without a change of date, so the run stops halfway.
    let path = sandbox.path("models/method/model.safetensors");
    let (bytes, date) = (
        fs::read(&path).unwrap(),
        fs::metadata(&path).unwrap().modified().unwrap(),
    );
    let replace = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        fs::File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(date)
            .unwrap();
    };
    replace(b"damaged");
    sandbox.fails(&predict, &["model.safetensors"]);
    assert_eq!(sandbox.read("out.jsonl"), whole);
    replace(&bytes);

    let journal = sandbox.read("out.jsonl.partial") + "{\"cut";
    sandbox.write("out.jsonl.partial", &journal);
    let retyped = predict.replace("models", "./models/");
    assert_mentions(&sandbox.succeeds(&retyped).stderr, &["resuming after 2"]);
    assert_eq!(sandbox.read("out.jsonl"), whole);
    assert!(!sandbox.path("out.jsonl.partial").exists());

    sandbox.write("out.jsonl.partial", &journal);
    assert!(
        !sandbox
            .succeeds(&format!("{predict} --beams 2"))
            .stderr
            .contains("resuming")
    );
    sandbox.fails(
        &format!("predict --model lead {SPLIT} -o dataset/test.jsonl"),
        &["is an input"],
    );
}
