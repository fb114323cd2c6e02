//! What each released format version stored must always open. Never regenerate these fixtures.

use std::fs;

use crate::support::*;

#[track_caller]
fn assert_stored_losses(sandbox: &Sandbox, model: &str, losses: &str) {
    let stored = json_lines(&fs::read_to_string(fixture(losses)).unwrap());
    let lines = sandbox.lines(&format!("loss --model @{model} @pairs.jsonl"));
    assert_close(
        &numbers(&lines, "loss"),
        &numbers(&stored, "loss"),
        1e-4,
        "losses",
    );
}

#[test]
fn version_1_opens() {
    let sandbox = Sandbox::new();
    assert_stored_losses(&sandbox, "version-1/run", "version-1/losses.jsonl");

    let split = "--data @version-1/dataset --split test";
    sandbox.succeeds(&format!(
        "predict --model @version-1/run {split} -o run.jsonl"
    ));
    assert_eq!(
        sandbox.json(&format!("evaluate run.jsonl {split} --json"))[0]["papers"],
        1
    );

    let again = "--data @version-1/dataset --set model=@led --topic conclusion -o again";
    sandbox.succeeds(&format!(
        "train @version-1/run/conclusion/config.toml {again}"
    ));
    let [ours, stored] = [sandbox.path("again"), fixture("version-1/run")].map(|run| {
        let metrics = fs::read_to_string(run.join("conclusion/metrics.jsonl")).unwrap();
        numbers(&json_lines(&metrics), "loss")
    });
    assert_close(&ours, &stored, 1e-4, "training losses");
}

#[test]
fn a_version_1_checkpoint_resumes() {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "led");
    sandbox.copy("version-1/stopped-run", "run");
    let output = sandbox.succeeds("train run/config.toml --data @pairs.jsonl --set validation_data=@pairs.jsonl -o run --resume");
    assert!(output.stderr.contains("resuming after step") && !output.stderr.contains("warning"));
    let losses = numbers(&json_lines(&sandbox.read("run/validation.jsonl")), "loss");
    let stored = numbers(
        &[read_json(&fixture("version-1/resumed-validation.json"))],
        "loss",
    );
    // The run is in fp16, whose rounding differs between processors.
    assert_close(&losses[15..], &stored, 5e-3, "the last validation loss");
}

#[test]
fn a_version_1_adapter_opens() {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "led");
    assert_stored_losses(
        &sandbox,
        "version-1/adapter",
        "version-1/adapter-losses.jsonl",
    );
}

#[test]
fn a_version_1_deck_opens_whole() {
    let stored = read_json(&fixture("version-1/deck.json"));
    assert!(stored["slides"][1]["figure"]["png"].is_string());
    assert_eq!(
        Sandbox::new().json("slides @version-1/deck.json --format json"),
        stored
    );
}

#[test]
fn each_version_1_system_writes_what_it_wrote() {
    let sandbox = Sandbox::new();
    sandbox.copy("bert", "bert");
    sandbox.copy("bart", "bart");
    sandbox.copy("led", "led");
    for system in [
        "scibertsum",
        "bertsum",
        "summarunner",
        "ranker",
        "d2s",
        "rewriter",
    ] {
        let folder = format!("version-1/systems/{system}");
        sandbox.succeeds(&format!(
            "predict --model @{folder} --data builtin:examples --split test -o out.jsonl"
        ));
        let stored = fs::read_to_string(fixture(&format!("{folder}.jsonl"))).unwrap();
        assert_eq!(
            json_lines(&sandbox.read("out.jsonl")),
            json_lines(&stored),
            "{system}"
        );
    }
}

/// How a deck is worded and laid out may improve, so this holds only the order of the sentences.
#[test]
fn a_version_1_forecast_ranks_as_it_did() {
    let forecast =
        paperdeck_extract::Forecast::load(&fixture("version-1/systems/forecast")).unwrap();
    let paper = serde_json::from_value(read_json(&repository("examples/papers/subtitles.json")));
    let pool = paperdeck_extract::Pool::whole(&paper.unwrap(), paperdeck_data::Rules::Default);
    let ranking = forecast.ranking(&pool, |sentence| vec![vec![sentence.into()]]);
    let order: Vec<_> = ranking.iter().map(|it| it.sentence).collect();
    assert_eq!(
        order,
        [
            18, 17, 8, 19, 15, 21, 14, 16, 13, 4, 9, 6, 3, 12, 10, 20, 11, 7, 0, 5, 1, 2
        ]
    );
}

#[test]
fn version_1_records_make_a_report() {
    let sandbox = Sandbox::new();
    sandbox.copy("version-1/study", "out");
    sandbox.succeeds("reproduce --data @version-1/dataset --table 4.5 -o out --report");
    assert_mentions(
        &sandbox.read("out/test/report.md"),
        &["| bart | study/models/bart | sciduet, 1 papers | 8 | 502 | 2 | 42 | 5ee27e0 |"],
    );
}

#[test]
fn a_version_2_run_resumes_on_the_examples_that_it_kept() {
    let sandbox = Sandbox::new();
    for folder in ["bart", "bert", "version-2"] {
        sandbox.copy(folder, folder);
    }
    let unbroken = read_json(&fixture("version-2/unbroken-losses.json"));
    let d2s = "d2s-cpu --set model=bart --set retriever_model=bert --set max_steps=100 --set max_validation_examples=1 --set max_length=8 --set min_length=2";
    for (name, config, part) in [
        ("sections", "version-2/sections/config.toml", ""),
        ("bertsum", "version-2/bertsum/config.toml", ""),
        (
            "d2s",
            &format!("{d2s} --set validate_every=100"),
            "retriever",
        ),
    ] {
        let run = format!("version-2/{name}");
        let output = sandbox.succeeds(&format!(
            "train {config} --data @version-1/dataset -o {run} --resume"
        ));
        assert!(
            output.stderr.contains("resuming after step") && !output.stderr.contains("differently")
        );
        let validations = json_lines(&sandbox.read(&format!("{run}/{part}/validation.jsonl")));
        let last = numbers(&validations, "loss").pop().unwrap();
        assert_close(&[last], &[unbroken[name].as_f64().unwrap()], 2e-3, name);
    }
}
