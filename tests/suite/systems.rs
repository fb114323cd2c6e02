//! The systems beside LED-IMRaD, from `train` to a deck.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const TEST: &str = "--data builtin:examples --split test";
const PAPER: &str = "^examples/papers/compost.json";
const SCORER: &str = "--data builtin:examples --set model=@bert --set hidden_size=4";
const SHORT: &str =
    "--data builtin:examples --set max_steps=3 --set min_length=8 --set max_length=20";

fn predicted(sandbox: &Sandbox, model: &str) -> Value {
    sandbox.succeeds(&format!("predict --model {model} {TEST} -o out.jsonl"));
    json_lines(&sandbox.read("out.jsonl")).remove(0)
}

fn lines(prediction: &Value) -> Vec<&str> {
    prediction["text"].as_str().unwrap().lines().collect()
}

fn losses(sandbox: &Sandbox, run: &str) -> Vec<f64> {
    numbers(
        &json_lines(&sandbox.read(&format!("{run}/metrics.jsonl"))),
        "loss",
    )
}

#[test]
fn each_scorer_learns_picks_a_fifth_and_is_exported_whole() {
    let paper = std::fs::read_to_string(repository("examples/papers/subtitles.json")).unwrap();
    for preset in ["scibertsum", "scibertsum-cpu", "bertsum", "summarunner"] {
        let sandbox = Sandbox::new();
        sandbox.succeeds(&format!(
            "train {preset} {SCORER} -o run --set epochs=8 --set learning_rate=0.01 --set warmup_steps=0 --set accumulation=5"
        ));
        let losses = losses(&sandbox, "run");
        assert!(losses[7] < 0.9 * losses[0], "{preset}: {losses:?}");
        let [fifth, all] =
            ["0.2", "1"].map(|it| predicted(&sandbox, &format!("run --pick top --share {it}")));
        assert_eq!(lines(&fifth).len(), lines(&all).len().div_ceil(5));
        assert!(lines(&fifth).iter().all(|it| paper.contains(it)));
        sandbox.succeeds("export run -o exported");
        assert!(sandbox.path("exported/model.safetensors").exists());
        assert_eq!(
            predicted(&sandbox, "exported --pick top --share 0.2"),
            fifth
        );
        assert_mentions(
            &sandbox.succeeds(&format!("slides {PAPER} -m run")).stdout,
            &["\n- "],
        );
        sandbox.fails("generate -m run @pairs.jsonl", &["writes none"]);
    }
}

#[test]
fn cached_vectors_and_recomputation_change_nothing() {
    let sandbox = Sandbox::new();
    let train = |preset: &str, run: &str, flags: &str| {
        sandbox.succeeds(&format!(
            "train {preset} {SCORER} --set epochs=1 -o {run} {flags}"
        ));
        losses(&sandbox, run)
    };
    let plain = train("scibertsum-cpu", "plain", "");
    assert_eq!(
        train("scibertsum-cpu", "filling", "--set vector_cache=cache"),
        plain
    );
    let folder = std::fs::read_dir(sandbox.path("cache"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let files: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    assert_eq!(files.len(), 6);
    std::fs::write(&files[0], "damaged").unwrap();
    assert_eq!(
        train("scibertsum-cpu", "reading", "--set vector_cache=cache"),
        plain
    );
    assert_ne!(train("scibertsum-cpu", "seeded", "--set seed=1"), plain);
    let stored = train("scibertsum", "stored", "--set recompute=false");
    assert_close(
        &train("scibertsum", "recomputed", ""),
        &stored,
        1e-5,
        "losses",
    );
}

#[test]
fn a_scorer_takes_any_paper_with_text() {
    let sandbox = Sandbox::new();
    sandbox.succeeds(&format!(
        "train scibertsum-cpu {SCORER} --set epochs=1 --set max_sentences=4 -o run"
    ));
    let endless = format!("The heap {}cools.", "and the other heap ".repeat(300));
    let papers = [
        ("one", "The heap cools when its core runs out of air."),
        ("endless", &endless),
    ];
    for (name, text) in papers {
        let paper = json!({"sections": [{"heading": "", "text": text}]});
        sandbox.write(
            "dataset/dataset.json",
            std::fs::read(fixture("version-1/dataset/dataset.json")).unwrap(),
        );
        sandbox.edit_json("dataset/dataset.json", |it| {
            it["papers"] = json!({"test": 1})
        });
        sandbox.write_lines(
            "dataset/test.jsonl",
            &[json!({"id": name, "paper": paper, "talk": paper})],
        );
        sandbox.succeeds("predict -m run --data dataset --split test -o out.jsonl");
        assert_eq!(json_lines(&sandbox.read("out.jsonl"))[0]["text"], text);
    }
    // Many windows of four, and none is lost.
    let [ours, all] =
        ["run --pick top", "lead20"].map(|it| predicted(&sandbox, &format!("{it} --share 1")));
    assert!(lines(&all).len() > 8 && ours == all);
    sandbox.write("empty.json", r#"{"title": "Nothing", "sections": []}"#);
    sandbox.fails("slides empty.json -m run", &["empty.json", "no text"]);
}

#[test]
fn a_damaged_scorer_is_named() {
    let sandbox = Sandbox::new();
    sandbox.copy("bert", "bert");
    sandbox.succeeds(&format!(
        "train bertsum-cpu {SCORER} --set model=bert --set epochs=1 -o run"
    ));
    let call = format!("slides {PAPER} -m run");
    sandbox.edit_tensors("bert", |it| {
        it.get_mut("embeddings.LayerNorm.bias").unwrap().1[0] += 1.0
    });
    sandbox.fails(&call, &["scorer.json", "has other weights"]);
    sandbox.edit_json("run/model/scorer.json", |it| {
        it["network"]["layers"] = json!(1)
    });
    sandbox.fails(&call, &["scorer.safetensors", "does not hold"]);
    sandbox.edit_json("run/model/scorer.json", |it| {
        it["network"]["window"] = json!(0)
    });
    sandbox.fails(&call, &["scorer.json", "no run can have"]);
}

#[test]
fn what_a_system_cannot_do_is_refused() {
    let sandbox = Sandbox::new();
    for (flags, message) in [
        ("--topic method", "drop --topic"),
        ("--set lora_rank=2", "`lora_rank`"),
        ("--set model=@bart", "model_type"),
    ] {
        sandbox.fails(
            &format!("train bertsum-cpu {SCORER} -o run {flags}"),
            &[message],
        );
    }
    sandbox.fails("train ranker --data @pairs.jsonl -o run", &["DATASET"]);
    assert!(!sandbox.path("run").exists());
    sandbox.fails(
        &format!("predict -m lead {TEST} -o out.jsonl --share 0.5"),
        &["--share"],
    );
    sandbox.refuses(
        &format!("predict -m ranker {TEST} -o out.jsonl --share 0"),
        &["above 0"],
    );
    sandbox.copy("t5", "odd");
    sandbox.edit_json("odd/config.json", |it| it["model_type"] = json!("gpt2"));
    sandbox.fails(
        "generate -m odd @pairs.jsonl",
        &["gpt2", "led", "bart", "pegasus", "t5"],
    );
}

#[test]
fn a_fitted_ranker_is_a_model_like_any_other() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("train ranker --data builtin:examples --set summary_share=0.1 -o run");
    sandbox.succeeds("export run -o exported");
    let ours = predicted(&sandbox, "run");
    assert_eq!(predicted(&sandbox, "exported"), ours);
    assert!(lines(&ours).len() < lines(&predicted(&sandbox, "ranker")).len());
}

#[test]
fn a_spiece_model_gives_the_same_tokens() {
    for model in ["pegasus", "t5"] {
        let sandbox = Sandbox::new();
        sandbox.copy(model, "model");
        let losses = || sandbox.lines("loss -m model @pairs.jsonl");
        let expected = losses();
        std::fs::remove_file(sandbox.path("model/tokenizer.json")).unwrap();
        assert_eq!(losses(), expected);
    }
}

#[test]
fn each_family_trains_by_topic_and_by_section() {
    for (preset, family, config) in [
        ("bart-cpu", "bart", "run/method/model"),
        ("pegasus-cpu", "pegasus", "run/method/model"),
        ("section-t5-cpu", "t5", "run/model"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.succeeds(&format!(
            "train {preset} {SHORT} --set model=@{family} --set lora_rank=2 -o run"
        ));
        assert_eq!(
            read_json(&sandbox.path(config).join("config.json"))["model_type"],
            family
        );
        sandbox.succeeds("export run -o exported");
        let prediction = predicted(&sandbox, "run");
        assert_eq!(prediction["topics"].as_object().unwrap().len(), 4);
        assert_eq!(predicted(&sandbox, "exported"), prediction);
    }
}

#[test]
fn a_section_too_short_to_summarise_is_kept_without_t5s_prefix() {
    let sandbox = Sandbox::new();
    sandbox.succeeds(&format!(
        "train section-t5-cpu {SHORT} --set model=@t5 -o run"
    ));
    let copied = predicted(&sandbox, "run --min-length 500 --max-length 501");
    assert_eq!(copied, predicted(&sandbox, "lead20 --share 1"));
}

#[test]
fn d2s_writes_to_the_authors_titles_and_to_the_users() {
    let sandbox = Sandbox::new();
    let train =
        format!("train d2s-cpu {SHORT} --set model=@bart --set retriever_model=@bert -o run");
    assert_eq!(
        texts(&sandbox.json(&format!("{train} --dry-run --json")), "model"),
        ["retriever", "generator"]
    );
    sandbox.fails(&format!("{train} --set max_length=80"), &["positions"]);
    assert!(!sandbox.path("run").exists());
    assert_mentions(&sandbox.succeeds(&train).stderr, &["IDF-recall"]);
    let recall = read_json(&sandbox.path("run/retriever/recall.json"));
    assert!(
        ["retriever", "bm25"]
            .iter()
            .all(|it| (0.1..=1.0).contains(&recall[it].as_f64().unwrap()))
    );
    sandbox.succeeds("export run -o exported");
    let prediction = predicted(&sandbox, "run");
    assert_eq!(predicted(&sandbox, "exported"), prediction);
    let talk = read_json(&repository("examples/talks/subtitles.json"));
    assert_eq!(
        prediction["slides"].as_array().unwrap().len(),
        talk["sections"].as_array().unwrap().len()
    );
    let report = &sandbox.json(&format!("evaluate out.jsonl {TEST} --variant d2s --json"))[0];
    assert_eq!(
        (&report["unit"], &report["papers"]),
        (&json!("slide"), &json!(1))
    );
    predicted(&sandbox, "lead");
    sandbox.fails(
        &format!("evaluate out.jsonl {TEST} --variant d2s"),
        &["out.jsonl", "`slides`"],
    );

    sandbox.fails(
        &format!("slides {PAPER} -m run/generator"),
        &["only D2S's generator"],
    );
    sandbox.write("titles.txt", "Why turn a heap\nWhat we found");
    let deck = sandbox.json(&format!(
        "slides {PAPER} -m run --titles titles.txt --format json"
    ));
    assert_eq!(
        texts(&deck["slides"], "title"),
        ["Why turn a heap", "What we found"]
    );
    sandbox.fails(
        &format!("slides {PAPER} -m run/retriever"),
        &["only D2S's retriever"],
    );
}

#[test]
fn an_outline_gets_the_sentences_that_fit_each_title() {
    let sandbox = Sandbox::new();
    let call = format!("slides {PAPER} --titles titles.txt --format json");
    sandbox.write(
        "titles.txt",
        "\u{feff}# Rain and false alerts\r\n\r\n2. Oxygen in the core\r\n",
    );
    let deck = sandbox.json(&call);
    assert_eq!(
        texts(&deck["slides"], "title"),
        ["Rain and false alerts", "Oxygen in the core"]
    );
    let [first, second] =
        [0, 1].map(|it| BTreeSet::from_iter(texts(&deck["slides"][it]["bullets"], "text")));
    assert!(
        first.iter().any(|it| it.to_lowercase().contains("rain")),
        "{first:?}"
    );
    assert!(!second.is_empty() && first.is_disjoint(&second));
    sandbox.write("titles.txt", "Future work");
    let slide = &sandbox.json(&call)["slides"][0];
    assert!(slide["topic"].is_null());
    assert_mentions(
        slide["bullets"][0]["source"]["section"].as_str().unwrap(),
        &["Conclusion"],
    );
    sandbox.fails(&format!("{call} -m lead"), &["--titles needs"]);
    sandbox.write("titles.txt", "---\n");
    sandbox.fails(&call, &["titles.txt", "0 titles"]);
}
