//! Real weights and real data. Run with `--include-ignored`; see docs/development.md.

use serde_json::{Value, json};

use crate::support::*;

fn with_sciduet() -> Sandbox {
    let sandbox = Sandbox::with_hub();
    let published = paperdeck_data::sciduet::read(&real_data("sciduet"));
    published.unwrap().save(&sandbox.path("sciduet")).unwrap();
    sandbox
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA and the hub"]
fn sciduet_has_the_reference_statistics() {
    let stats = with_sciduet().json("data stats sciduet --json");
    assert_eq!(
        stats["papers"],
        json!({"train": 136, "validation": 55, "test": 81})
    );
    assert_close(
        &[number(&stats["slides_per_paper"])],
        &[15.48],
        0.005,
        "slides",
    );
    assert_close(
        &[number(&stats["abstract_tokens"]) / 160.8],
        &[1.0],
        0.01,
        "abstract",
    );
    for (topic, tokens, pairs) in [
        ("introduction", 753.9, 37),
        ("method", 3201.3, 135),
        ("result", 730.2, 98),
        ("conclusion", 309.8, 96),
    ] {
        assert_close(
            &[number(&stats["topics"][topic]["paper_tokens"]) / tokens],
            &[1.0],
            0.01,
            topic,
        );
        assert_eq!(stats["topics"][topic]["pairs"]["train"], pairs);
    }
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn lead_has_the_reference_scores() {
    let (sandbox, split) = (with_sciduet(), "--data sciduet --split test");
    sandbox.succeeds(&format!("predict --model lead {split} -o lead.jsonl"));
    for (variant, expected) in [("standard", [38.17, 11.04]), ("thesis", [25.17, 7.62])] {
        let report = sandbox.json(&format!(
            "evaluate lead.jsonl {split} --json --variant {variant}"
        ));
        let scores =
            ["rouge1", "rouge2"].map(|name| 100.0 * number(&report[0]["overall"][name]["f1"]));
        assert_close(&scores, &expected, 0.3, variant);
    }
}

#[test]
#[ignore = "needs the hub"]
fn led_base_has_the_reference_size_and_loss() {
    let sandbox = Sandbox::with_hub();
    assert_mentions(
        &sandbox.succeeds("convert facebook/bart-base -o led").stdout,
        &["161844480 parameters"],
    );
    let pair = json!({
        "source": "Slides are short summaries of a paper.",
        "context": "We study slides.",
        "target": "Slides summarise papers",
    });
    sandbox.write_lines("pair.jsonl", &[pair]);
    for model in ["led", "facebook/bart-base"] {
        let lines = sandbox.lines(&format!("loss --model {model} pair.jsonl"));
        assert_close(&numbers(&lines, "loss"), &[4.6220], 1e-4, model);
    }
}

#[test]
#[ignore = "needs the hub"]
fn a_half_precision_step_of_bart_base_is_close_to_f32() {
    let sandbox = Sandbox::with_hub();
    let [exact, fp16, bf16] = ["f32", "fp16", "bf16"].map(|precision| {
        sandbox.succeeds(&format!("train cpu --data @pairs.jsonl -o run --set max_steps=1 --set accumulation=4 --set precision={precision}"));
        let step = json_lines(&sandbox.read("run/metrics.jsonl"));
        std::fs::remove_dir_all(sandbox.path("run")).unwrap();
        ["loss", "grad_norm"].map(|key| numbers(&step, key)[0])
    });
    println!("loss and gradient norm: f32 {exact:?}, fp16 {fp16:?}, bf16 {bf16:?}");
    for (name, half, tolerance) in [("fp16", fp16, 0.01), ("bf16", bf16, 0.05)] {
        assert_close(
            &[half[0] / exact[0], half[1] / exact[1]],
            &[1.0; 2],
            tolerance,
            name,
        );
    }
}

#[test]
#[ignore = "needs the hub"]
fn the_quick_preset_learns_and_prints_a_deck() {
    let sandbox = Sandbox::with_hub();
    let output = sandbox.succeeds("train quick -o run").stdout;
    assert_mentions(
        &output,
        &[
            "## Introduction",
            "## Method",
            "## Result",
            "## Conclusion",
            "ROUGE-1",
        ],
    );
    for topic in ["introduction", "method", "result", "conclusion"] {
        let losses = numbers(
            &json_lines(&sandbox.read(&format!("run/{topic}/validation.jsonl"))),
            "loss",
        );
        assert!(
            losses[losses.len() - 1] < losses[0] - 0.5,
            "{topic}: {losses:?}"
        );
    }
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn the_ranker_beats_the_baselines_and_its_weights_are_the_training_splits() {
    let (sandbox, split) = (with_sciduet(), "--data sciduet --split validation");
    let rouge1 = |system: &str| {
        sandbox.succeeds(&format!(
            "predict --model {system} {split} -o {system}.jsonl"
        ));
        number(
            &sandbox.json(&format!("evaluate {system}.jsonl {split} --json"))[0]["overall"]["rouge1"]
                ["f1"],
        )
    };
    let [ranker, oracle] = ["ranker", "oracle"].map(rouge1);
    assert!(0.40 < ranker && ranker < oracle, "{ranker} {oracle}");
    assert!(
        ["lead", "lead20", "textrank"]
            .map(rouge1)
            .iter()
            .all(|&it| it < ranker)
    );
    sandbox.succeeds("train ranker --data sciduet -o run");
    let shipped = paperdeck_extract::Ranker::built_in();
    let fitted = paperdeck_extract::Ranker::load(&sandbox.path("run/model")).unwrap();
    assert_eq!(fitted.selection, shipped.selection);
    let [fitted, shipped] =
        [&fitted.weights, &shipped.weights].map(|it| it.values().copied().collect::<Vec<_>>());
    assert_close(&fitted, &shipped, 1e-5, "weights");
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn the_default_beats_the_ranker_with_short_true_bullets() {
    let (sandbox, split) = (with_sciduet(), "--data sciduet --split validation");
    // The built-in one has learnt these papers.
    sandbox.succeeds("train default --data sciduet -o run");
    let [default, ranker] = ["run", "ranker"].map(|system| {
        sandbox.succeeds(&format!("predict --model {system} {split} -o out.jsonl"));
        sandbox.json(&format!("evaluate out.jsonl {split} --json --decks"))[0].take()
    });
    for name in ["rouge1", "rouge2"] {
        let [ours, theirs] = [&default, &ranker].map(|it| number(&it["overall"][name]["f1"]));
        assert!(ours > theirs, "{name}: {ours} {theirs}");
    }
    let decks = &default["decks"];
    assert!(number(&decks["words"]) <= 18.0 * number(&decks["bullets"]));
    assert_eq!(number(&decks["new_numbers"]), 0.0);
}

#[test]
#[ignore = "needs the hub"]
fn the_shipped_led_makes_a_deck_of_the_papers_own_facts() {
    let deck = Sandbox::with_hub().json("slides ^examples/paper.pdf --model led --format json");
    let mut topics = texts(&deck["slides"], "topic");
    topics.dedup();
    assert_eq!(topics, ["introduction", "method", "result", "conclusion"]);
    let bullets = crate::forecast::bullets(&deck);
    let true_to_it = bullets
        .iter()
        .filter(|it| crate::forecast::is_cut_from_its_source(it));
    assert!(
        bullets.len() >= 12 && 4 * true_to_it.count() >= 3 * bullets.len(),
        "{deck}"
    );
}
