//! `generate` and `loss` at their limits, and on bad input.

use paperdeck_checkpoints::Description;
use serde_json::json;

use crate::support::*;

/// `count` tokens of the fixtures' vocabulary.
fn repeated(word: &str, count: usize) -> String {
    format!(" {word}").repeat(count)
}

#[test]
fn the_source_is_cut_before_the_context_and_neither_vanishes() {
    let model = Description::load(&fixture("led")).unwrap();
    let [the, of] = ["the", "of"].map(|word| model.tokenizer.ids(&repeated(word, 1)).unwrap()[0]);
    let encode = |source, context| {
        (model.tokenizer.encode(
            &repeated("the", source),
            &repeated("of", context),
            32,
            &model.config,
        ))
        .unwrap()
    };
    let framed = |source, context| {
        [
            vec![0],
            vec![the; source],
            vec![2, 2],
            vec![of; context],
            vec![2],
        ]
        .concat()
    };
    assert_eq!(
        (encode(100, 6).ids, encode(100, 6).cut),
        (framed(22, 6), 78)
    );
    assert_eq!(encode(100, 100).ids, framed(7, 21));
    assert_eq!(encode(3, 100).ids, framed(3, 25));
    assert_eq!(
        encode(100, 0).ids,
        [vec![0], vec![the; 30], vec![2]].concat()
    );

    let sandbox = Sandbox::new();
    sandbox.write_lines(
        "long.jsonl",
        &[json!({"source": repeated("the", 100), "context": repeated("of", 6)})],
    );
    let output = sandbox.succeeds("generate --model @led long.jsonl --max-source-tokens 32");
    assert_mentions(
        &output.stderr,
        &["warning", "1 of 1 sources cut to 32 tokens", "78"],
    );
    sandbox.fails(
        "generate --model @led long.jsonl --max-source-tokens 5",
        &["no room"],
    );
}

#[test]
fn a_target_past_the_decoders_positions_keeps_its_end_token() {
    let sandbox = Sandbox::new();
    let pair = |tokens| json!({"source": "A", "target": repeated("the", tokens)});
    sandbox.write_lines("long.jsonl", &[pair(1200), pair(1022)]);
    let output = sandbox.succeeds("loss --model @led long.jsonl");
    assert_mentions(
        &output.stderr,
        &["warning", "1 of 2 targets cut to 1024 tokens"],
    );
    let lines = json_lines(&output.stdout);
    assert_eq!((&lines[0], &lines[0]["tokens"]), (&lines[1], &json!(1024)));
}

#[test]
fn impossible_lengths_say_where_each_came_from() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        "generate --model @led @pairs.jsonl --max-length 2000",
        &["2000", "1024 positions"],
    );
    sandbox.copy("led", "model");
    sandbox.edit_json("model/generation_config.json", |it| {
        it["min_length"] = json!(56)
    });
    sandbox.fails(
        "generate --model model @pairs.jsonl --max-length 45",
        &["45 (from the command line)", "56 (from the checkpoint"],
    );
    sandbox.refuses(
        "generate --model model @pairs.jsonl --beams 0",
        &["--beams"],
    );
}

#[test]
fn an_older_checkpoint_forces_its_first_token_from_config_json() {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "model");
    std::fs::remove_file(sandbox.path("model/generation_config.json")).unwrap();
    sandbox.edit_json("model/config.json", |it| {
        it["forced_bos_token_id"] = json!(77)
    });
    sandbox.succeeds("train cpu --data @pairs.jsonl -o run --set model=model");
    for model in ["model", "run"] {
        let lines = sandbox.lines(&format!(
            "generate --model {model} @pairs.jsonl --max-length 5"
        ));
        assert!(lines.iter().all(|line| line["ids"][1] == 77), "{model}");
    }
}

#[test]
fn int8_is_close_to_f32_and_the_same_on_every_backend() {
    let sandbox = Sandbox::new();
    let losses = |flags| {
        numbers(
            &sandbox.lines(&format!("loss --model @led @pairs.jsonl {flags}")),
            "loss",
        )
    };
    let (exact, rounded) = (losses(""), losses("--precision int8"));
    assert_ne!(exact, rounded);
    assert_close(&rounded, &exact, 0.05, "losses");
    let [flex, ndarray] = ["flex", "ndarray"].map(|backend| {
        sandbox.lines(&format!(
            "generate --model @led @pairs.jsonl --beams 3 --precision int8 --backend {backend}"
        ))
    });
    assert_eq!(flex, ndarray);
}

#[test]
fn a_bad_pairs_file_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        "loss --model @led none.jsonl",
        &["none.jsonl", "no such file"],
    );
    sandbox.fails("loss --model @led .", &["is a folder"]);
    sandbox.fails("loss --model @led @led/model.safetensors", &["not text"]);
    for (second_line, cause) in [
        (r#"{"source": "a", "tar"#, "cut off"),
        (r#"{"source": 3, "target": "b"}"#, "invalid type"),
        (r#"{"text": "a", "target": "b"}"#, "missing field `source`"),
        (r#"{"source": " ", "target": "b"}"#, "`source` is empty"),
        (r#"{"source": "a"}"#, "`target` is missing"),
        (r#"["a", "", "b"]"#, "one JSON object a line"),
    ] {
        sandbox.write(
            "bad.jsonl",
            format!("{}\n{second_line}", json!({"source": "a", "target": "b"})),
        );
        sandbox.fails("loss --model @led bad.jsonl", &["bad.jsonl: line 2", cause]);
    }
    sandbox.write("bad.jsonl", "");
    sandbox.fails(
        "generate --model @led bad.jsonl",
        &["bad.jsonl", "is empty"],
    );
}

#[test]
fn pegasus_writes_a_line_break_for_its_token() {
    let sandbox = Sandbox::new();
    sandbox.copy("pegasus", "model");
    sandbox.edit_json("model/tokenizer.json", |tokenizer| {
        let pieces = tokenizer["model"]["vocab"].as_array_mut().unwrap();
        pieces.last_mut().unwrap()[0] = "<n>".into();
    });
    let tokenizer = paperdeck_checkpoints::Tokenizer::of_model(&sandbox.path("model")).unwrap();
    let ids = tokenizer.ids("the heap.<n>the core.").unwrap();
    assert_eq!(tokenizer.text(&ids).unwrap(), "the heap.\nthe core.");
}
