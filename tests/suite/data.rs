//! `data import`, `data stats` and `parse`, on a small folder in SciDuet's layout.

use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::support::*;

/// Papers 1 to 4: one for training, one for validation, two for the test.
fn with_published() -> Sandbox {
    let (sandbox, mut talks) = (Sandbox::new(), json!({}));
    for id in 1..=4 {
        let text = [
            "Introduction Heaps need air.",
            "Setup We count the birds.",
            "It works.",
        ];
        let paper = json!({
            "title": format!("Paper {id}"),
            "abstract": "The heap.",
            "text": text.map(|string| json!({"string": string})),
            "headers": [
                {"section": "Introduction", "n": "1", "start": 0, "end": 0},
                {"section": "Setup", "n": "2.1", "start": 1, "end": 2},
            ],
        });
        sandbox.write(
            &format!("published/paper_jsons/{id}.json"),
            paper.to_string(),
        );
        talks[id.to_string()] = json!({"slides": {
            "0": {"title": "Idea", "text": ["Count birds"]},
            "1": {"title": "Related work", "text": ["Left out"]},
            "2": {"title": "Motivation", "text": ["Heaps need water"]},
        }});
    }
    sandbox.write("published/slides_w_images.json", talks.to_string());
    for (split, ids) in [("train", "1\n"), ("val", "2\n"), ("test", "3\r\n4")] {
        sandbox.write(&format!("published/train-test-split/{split}.txt"), ids);
    }
    sandbox
}

pub fn with_dataset() -> Sandbox {
    let sandbox = with_published();
    sandbox.succeeds("data import sciduet published -o dataset");
    sandbox
}

#[test]
fn a_download_gives_the_same_dataset_as_a_folder() {
    let sandbox = with_dataset();
    let published = sandbox.path("published");
    let host = Server::start(move |request| Reply::file(&published.join(&request.path[1..])));
    sandbox.succeeds(&format!(
        "data import sciduet -o downloaded --url {}",
        host.url
    ));
    for file in [
        "dataset.json",
        "train.jsonl",
        "validation.jsonl",
        "test.jsonl",
    ] {
        assert_eq!(
            sandbox.read(&format!("downloaded/{file}")),
            sandbox.read(&format!("dataset/{file}"))
        );
    }
    sandbox.fails(
        &format!("data import sciduet -o none --url {}", Server::silent()),
        &["network", "SciDuet-ACL"],
    );
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 3);
}

#[test]
fn a_bad_folder_is_refused_and_an_earlier_dataset_stays() {
    let sandbox = with_dataset();
    sandbox.fails(
        "data import sciduet published -o dataset",
        &["already exists"],
    );
    sandbox.fails(
        "data import sciduet dataset -o new",
        &["slides_w_images.json"],
    );
    for (file, content, cause) in [
        ("train-test-split/val.txt", "3", "paper 3 is listed twice"),
        ("train-test-split/val.txt", "../2", "not a paper's id"),
        ("train-test-split/val.txt", "9", "9.json"),
        ("paper_jsons/1.json", "{\"title\": \"cut", "cut off"),
    ] {
        sandbox.write(&format!("published/{file}"), content);
        sandbox.fails("data import sciduet published -o new", &[cause]);
    }
    assert!(!sandbox.path("new").exists());
    sandbox.succeeds("data stats dataset --tokenizer @led");
}

#[test]
fn stats_count_tokens_and_pairs() {
    let sandbox = with_dataset();
    let stats = sandbox.json("data stats dataset --tokenizer @led --json");
    assert_eq!(
        stats["papers"],
        json!({"train": 1, "validation": 1, "test": 2})
    );
    assert_eq!(
        (
            &stats["slides_per_paper"],
            &stats["topics"]["result"]["paper_tokens"]
        ),
        (&json!(3.0), &json!(0.0))
    );
    assert_eq!(stats["topics"]["method"]["pairs"]["test"], 2);
    let tokenizer = paperdeck_checkpoints::Tokenizer::of_model(&fixture("led")).unwrap();
    let tokens = tokenizer
        .ids("We count the birds. It works.")
        .unwrap()
        .len();
    assert_eq!(stats["topics"]["method"]["paper_tokens"], tokens as f64);
}

#[test]
fn a_cut_or_newer_dataset_is_refused() {
    let sandbox = with_dataset();
    sandbox.write(
        "dataset/test.jsonl",
        sandbox.read("dataset/test.jsonl").lines().next().unwrap(),
    );
    sandbox.fails("data stats dataset", &["test.jsonl", "holds 1 papers"]);
    sandbox.write("dataset/dataset.json", r#"{"format_version": 2}"#);
    sandbox.fails("data stats dataset", &["format version 2", "upgrade"]);
}

#[test]
fn parse_prints_topics_by_either_rules() {
    let sandbox = with_published();
    let topics = |call: &str| -> Value {
        let document = sandbox.json(call);
        document["sections"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["topic"].clone())
            .collect()
    };
    let paper = "parse published/paper_jsons/1.json";
    assert_eq!(topics(paper), json!(["introduction", "result"]));
    assert_eq!(
        topics(&format!("{paper} --rules thesis")),
        json!(["introduction", "method"])
    );
    sandbox.write(
        "talk.json",
        read_json(&sandbox.path("published/slides_w_images.json"))["1"].to_string(),
    );
    assert_eq!(
        topics("parse talk.json --as slides"),
        json!(["method", null, "introduction"])
    );
    sandbox.write("again.json", sandbox.succeeds(paper).stdout);
    assert_eq!(sandbox.json("parse again.json"), sandbox.json(paper));
    sandbox.fails("parse published/slides_w_images.json", &["data import"]);
    sandbox.fails("parse talk.json --as paper", &["--as"]);
}
