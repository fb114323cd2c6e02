//! The `train` command.

use std::fs;

use crate::support::*;

const ON_PAIRS: &str = "train cpu --data @pairs.jsonl --set model=@led";
const ON_PAPERS: &str = "train quick --set model=@bart --set max_length=40";

#[test]
fn one_command_trains_four_models_and_previews_their_deck() {
    let sandbox = Sandbox::new();
    let output = sandbox.succeeds(ON_PAPERS);
    assert_mentions(
        &output.stdout,
        &["# Knowing When to Turn Compost", "ROUGE-1", "lead"],
    );
    for topic in ["introduction", "method", "result", "conclusion"] {
        let run = format!("runs/quick-1/{topic}");
        let steps = json_lines(&sandbox.read(&format!("{run}/metrics.jsonl")));
        assert_eq!(numbers(&steps, "step"), [1.0, 2.0, 3.0, 4.0]);
        assert!(
            numbers(&steps, "seconds")
                .iter()
                .all(|&seconds| seconds > 0.0)
        );
        assert_eq!(
            read_json(&sandbox.path(&format!("{run}/model/config.json")))["model_type"],
            "led"
        );
        assert_eq!(
            read_json(&sandbox.path(&format!("{run}/model/paperdeck.json")))["topic"],
            topic
        );
    }
    sandbox.fails("loss --model runs/quick-1 @pairs.jsonl", &["--topic"]);
    sandbox.fails(
        "loss --model runs/quick-1/result --topic method @pairs.jsonl",
        &["the model for result"],
    );
    let by_flag = sandbox.lines("loss --model runs/quick-1 --topic result @pairs.jsonl");
    assert_eq!(
        by_flag,
        sandbox.lines("loss --model runs/quick-1/result/model @pairs.jsonl")
    );
}

#[test]
fn topics_join_a_run_one_at_a_time_and_are_never_overwritten() {
    let sandbox = Sandbox::new();
    let train = |topic: &str| format!("{ON_PAPERS} --set preview=false -o run --topic {topic}");
    sandbox.succeeds(&train("conclusion"));
    assert!(!sandbox.path("run/method").exists());
    let metrics = sandbox.read("run/conclusion/metrics.jsonl");
    sandbox.succeeds(&train("method"));
    sandbox.fails_sparing(
        "run/conclusion/model/model.safetensors",
        &train("conclusion"),
        &["conclusion", "already exists"],
    );
    sandbox.fails(&format!("{ON_PAPERS} -o run"), &["already exists"]);
    assert!(!sandbox.path("run/introduction").exists());
    assert_eq!(sandbox.read("run/conclusion/metrics.jsonl"), metrics);
}

#[test]
fn every_target_token_weighs_the_same() {
    let sandbox = Sandbox::new();
    let pairs = sandbox.lines("loss --model @led @pairs.jsonl");
    let (losses, tokens) = (numbers(&pairs, "loss"), numbers(&pairs, "tokens"));
    let weighted =
        losses.iter().zip(&tokens).map(|(a, b)| a * b).sum::<f64>() / tokens.iter().sum::<f64>();
    assert!((weighted - losses.iter().sum::<f64>() / 4.0).abs() > 0.01);
    for (batch, accumulation) in [(4, 1), (1, 4), (3, 5)] {
        sandbox.succeeds(&format!(
            "{ON_PAIRS} -o {batch} --set batch_size={batch} --set accumulation={accumulation}"
        ));
        let steps = json_lines(&sandbox.read(&format!("{batch}/metrics.jsonl")));
        assert_close(&numbers(&steps, "loss"), &[weighted], 1e-5, "loss");
    }
}

#[test]
fn a_run_depends_on_its_seed_and_not_on_the_threads() {
    let sandbox = Sandbox::new();
    let weights = |run: &str, call: &str| {
        sandbox.succeeds(&format!("{call} -o {run}"));
        fs::read(sandbox.path(run).join("model/model.safetensors")).unwrap()
    };
    let first = weights("a", &format!("{ON_PAIRS} --set dropout=0.1 --threads 1"));
    assert!(first == weights("b", "train a/config.toml --threads 3"));
    assert!(first != weights("c", "train a/config.toml --set seed=1"));
}

#[test]
fn a_diverging_run_stops_and_keeps_its_checkpoint() {
    let sandbox = Sandbox::new();
    let explosive =
        "--set learning_rate=1e30 --set warmup_steps=1 --set epochs=3 --set validate_every=1";
    let call = format!("{ON_PAIRS} -o run --set validation_data=@pairs.jsonl {explosive}");
    sandbox.fails(&call, &["not a number at step 2", "learning_rate"]);
    sandbox.fails(
        "loss --model run @pairs.jsonl",
        &["has not finished", "checkpoints"],
    );
    sandbox.succeeds("loss --model run/checkpoints/best-1 @pairs.jsonl");
}

#[test]
fn a_bad_request_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.toml", "batch_sise = 2");
    sandbox.fails(
        "train typo.toml --data @pairs.jsonl",
        &["typo.toml", "`batch_size`"],
    );
    sandbox.fails(
        "train fast --data @pairs.jsonl",
        &["no such file or preset", "quick"],
    );
    sandbox.refuses("train thesis", &["--data"]);
    sandbox.refuses(
        &format!("{ON_PAIRS} --set epochs=0"),
        &["`epochs` cannot be 0"],
    );
    sandbox.refuses(&format!("{ON_PAIRS} --set epochs"), &["KEY=VALUE"]);
    sandbox.refuses(&format!("{ON_PAIRS} --topic aims"), &["unknown topic"]);
    sandbox.fails(&format!("{ON_PAIRS} --topic method"), &["no topics"]);
    sandbox.fails(
        &format!("{ON_PAIRS} --set max_length=2000"),
        &["1024 positions"],
    );
    sandbox.fails("train cpu --data .", &["not a dataset"]);
    sandbox.fails(
        "train cpu --data @pairs.jsonl",
        &["facebook/bart-base", "HF_HUB_OFFLINE"],
    );
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_topic_trains_and_decodes_by_its_own_keys() {
    let sandbox = Sandbox::new();
    sandbox.write("own.toml", "max_steps = 1\nmax_length = 40\n[topics.method]\nmax_steps = 2\nmin_length = 33\nuse_abstract = false\n");
    sandbox.succeeds("train own.toml --data builtin:examples --set model=@led -o run");
    for (topic, steps, shortest, use_abstract) in
        [("method", 2, 33, false), ("result", 1, 20, true)]
    {
        let file = |name: &str| read_json(&sandbox.path(&format!("run/{topic}/model/{name}")));
        assert_eq!(
            sandbox
                .read(&format!("run/{topic}/metrics.jsonl"))
                .lines()
                .count(),
            steps
        );
        assert_eq!(file("generation_config.json")["min_length"], shortest);
        assert_eq!(file("paperdeck.json")["use_abstract"], use_abstract);
    }
}

#[test]
fn a_model_that_asks_for_attention_dropout_gets_it() {
    let sandbox = Sandbox::new();
    for family in ["pegasus", "bart", "led"] {
        let losses = [0.0, 0.3].map(|rate| {
            let model = format!("{family}-{rate}");
            sandbox.copy(family, &model);
            sandbox.edit_json(&format!("{model}/config.json"), |config| config["attention_dropout"] = rate.into());
            let call = format!("train cpu --data @pairs.jsonl --set model={model} --set convert=false --set max_steps=1 -o runs/{model}");
            assert!(!sandbox.succeeds(&call).stderr.contains("does not apply"));
            let saved = read_json(&sandbox.path(&format!("runs/{model}/model/config.json")));
            assert_eq!(saved["attention_dropout"], rate);
            json_lines(&sandbox.read(&format!("runs/{model}/metrics.jsonl")))[0]["loss"].clone()
        });
        assert_ne!(losses[0], losses[1], "{family}");
    }
}
