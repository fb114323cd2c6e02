//! How a run chooses its model, and what it tells of itself.

use serde_json::{Value, json};

use crate::support::*;

const TRAIN: &str =
    "train cpu --data @pairs.jsonl --set model=@led -o run --set learning_rate=0.02";

#[test]
fn the_best_rouge_is_kept_and_is_what_the_commands_give() {
    let sandbox = Sandbox::new();
    // At a higher rate, what is learnt depends on the processor's rounding.
    let flags = "--set validation_data=@pairs.jsonl --set epochs=80 --set learning_rate=0.01 --set dropout=0 --set select_by=rouge1 --set samples=2 --set max_length=20 --set validate_every=16";
    let output = sandbox.succeeds(&format!("{TRAIN} {flags}"));
    assert_mentions(&output.stderr, &["ROUGE-1", "sample 2: "]);
    let scores = numbers(&json_lines(&sandbox.read("run/validation.jsonl")), "rouge1");
    let highest = scores[1..].iter().copied().fold(0.0, f64::max);
    assert!(highest > scores[0] + 0.5, "{scores:?}");

    let (texts, pairs) = (
        sandbox.lines("generate --model run @pairs.jsonl"),
        std::fs::read_to_string(fixture("pairs.jsonl")),
    );
    let scored: Vec<Value> = (texts.iter().zip(json_lines(&pairs.unwrap())))
        .map(|(text, pair)| json!({"prediction": text["text"], "reference": pair["target"]}))
        .collect();
    sandbox.write_lines("scored.jsonl", &scored);
    let sum: f64 = (sandbox.lines("rouge scored.jsonl").iter())
        .map(|it| it["rouge1"]["f1"].as_f64().unwrap())
        .sum();
    assert_close(&[sum / 4.0], &[highest], 1e-9, "ROUGE-1");

    let samples = json_lines(&sandbox.read("run/samples.jsonl"));
    assert_eq!(samples.len(), 2 * scores.len());
    assert!(
        samples
            .iter()
            .any(|it| it["example"] == 2 && it["text"] == texts[1]["text"])
    );
    assert_mentions(
        &sandbox.read("run/loss.svg"),
        &["<svg", "training", "validation", "<polyline"],
    );
}

/// Trains against validation data that it soon overfits, and holds the kept model to the lowest
/// loss. Returns the validation losses, that lowest one, and stderr.
fn overfit(flags: &str) -> (Vec<f64>, f64, String) {
    let sandbox = Sandbox::new();
    sandbox.write_lines(
        "other.jsonl",
        &[json!({"source": "A heap.", "target": "Count every zebra."})],
    );
    let output = sandbox.succeeds(&format!(
        "{TRAIN} --set validation_data=other.jsonl {flags}"
    ));
    let losses = numbers(&json_lines(&sandbox.read("run/validation.jsonl")), "loss");
    let lowest = losses[1..].iter().copied().fold(f64::MAX, f64::min);
    assert_close(
        &numbers(&sandbox.lines("loss --model run other.jsonl"), "loss"),
        &[lowest],
        1e-6,
        "loss",
    );
    (losses, lowest, output.stderr)
}

#[test]
fn the_model_with_the_lowest_validation_loss_is_kept() {
    let (losses, lowest, _) = overfit("--set epochs=20");
    assert!(
        losses.len() == 21 && lowest < losses[20] - 0.01,
        "{losses:?}"
    );
}

#[test]
fn a_run_stops_when_its_patience_ends() {
    let (losses, lowest, stderr) = overfit("--set epochs=50 --set patience=3");
    assert_mentions(&stderr, &["stopping early"]);
    assert!(
        losses.len() < 51 && losses[losses.len() - 4] == lowest,
        "{losses:?}"
    );
}

#[test]
fn choosing_needs_validation_data() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        &format!("{TRAIN} --set patience=2"),
        &["`patience`", "validation_data"],
    );
    sandbox.fails(&format!("{TRAIN} --set select_by=rougeL"), &["`select_by`"]);
    assert!(!sandbox.path("run").exists());
}

#[test]
fn a_dry_run_counts_what_the_run_will_do_and_writes_nothing() {
    let sandbox = Sandbox::new();
    for (run, flags) in [
        ("a", ""),
        ("b", "--set lora_rank=2 --set freeze_encoder=true"),
    ] {
        let call = format!(
            "train cpu --data @pairs.jsonl --set model=@led --set max_source_tokens=20 -o {run} {flags}"
        );
        assert_mentions(
            &sandbox.succeeds(&format!("{call} --dry-run")).stdout,
            &["Truncated sources", "Estimated time"],
        );
        let estimate = &sandbox.json(&format!("{call} --dry-run --json"))[0];
        assert!(!sandbox.path(run).exists());
        assert_mentions(
            &sandbox.succeeds(&call).stderr,
            &[&format!("{} of 4 sources cut", estimate["cut_sources"])],
        );
        let steps = json_lines(&sandbox.read(&format!("{run}/metrics.jsonl")));
        assert_eq!(estimate["steps"], steps.len());
        for key in ["source_tokens", "target_tokens"] {
            assert_eq!(
                estimate[key].as_f64(),
                Some(numbers(&steps, key).iter().sum())
            );
        }
        let file = if run == "a" { "model" } else { "adapter_model" };
        let mut tensors = read_tensors(&sandbox.path(&format!("{run}/model/{file}.safetensors")));
        tensors.remove("final_logits_bias");
        assert_eq!(
            estimate["trained_parameters"],
            tensors.values().map(|it| it.1.len()).sum::<usize>()
        );
    }
}
