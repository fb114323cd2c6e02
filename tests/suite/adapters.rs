//! LoRA, the frozen encoder, and `export`.

use std::fs;

use serde_json::json;

use crate::support::*;

const TRAIN: &str =
    "train cpu --data @pairs.jsonl --set model=@led --set epochs=3 --set learning_rate=0.01";
const EVERY_TARGET: &str = "--set lora_targets=q_proj,k_proj,v_proj,out_proj,fc1,fc2";

fn losses(sandbox: &Sandbox, model: &str) -> Vec<f64> {
    numbers(
        &sandbox.lines(&format!("loss --model {model} @pairs.jsonl")),
        "loss",
    )
}

/// The keys of the tensors in `model` that differ from the fixture's.
fn changed(sandbox: &Sandbox, model: &str) -> Vec<String> {
    let [before, after] =
        [fixture("led"), sandbox.path(model)].map(|it| read_tensors(&it.join("model.safetensors")));
    assert!(before.keys().eq(after.keys()));
    after
        .into_iter()
        .filter(|(key, it)| before[key] != *it)
        .map(|it| it.0)
        .collect()
}

#[test]
fn an_adapter_learns_and_changes_only_its_targets() {
    let sandbox = Sandbox::new();
    sandbox.succeeds(&format!(
        "{TRAIN} -o run --set lora_rank=2 --set validation_data=@pairs.jsonl"
    ));
    assert!(!sandbox.path("run/model/model.safetensors").exists());
    let validations = numbers(&json_lines(&sandbox.read("run/validation.jsonl")), "loss");
    assert!(validations[3] < validations[0] - 0.05, "{validations:?}");
    sandbox.succeeds("export run -o merged");
    assert_eq!(losses(&sandbox, "merged"), losses(&sandbox, "run"));
    let (keys, ends) = (
        changed(&sandbox, "merged"),
        ["q_proj", "v_proj", "query", "value"],
    );
    assert_eq!(keys.len(), 12);
    assert!(keys.iter().all(|key| {
        ends.iter()
            .any(|end| key.ends_with(&format!("{end}.weight")))
    }));
}

#[test]
fn an_adapter_trains_alike_on_each_path() {
    let sandbox = Sandbox::new();
    let train = |run: &str, flags: &str| {
        sandbox.succeeds(&format!(
            "{TRAIN} -o {run} --set lora_rank=3 --set dropout=0.1 {EVERY_TARGET} {flags}"
        ));
        losses(&sandbox, run)
    };
    let tuned = train("tuned", "");
    assert_close(
        &train("plain", "--backend ndarray"),
        &tuned,
        1e-3,
        "ndarray",
    );
    assert_close(
        &train("recomputed", "--set recompute=true"),
        &tuned,
        1e-3,
        "recompute",
    );
    assert_close(
        &train("shared", "--set devices=2 --set accumulation=1"),
        &tuned,
        1e-3,
        "devices",
    );
}

#[test]
fn a_frozen_encoder_stays_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.succeeds(&format!("{TRAIN} -o whole"));
    sandbox.succeeds(&format!("{TRAIN} -o frozen --set freeze_encoder=true"));
    let [whole, frozen] = ["whole", "frozen"].map(|run| {
        numbers(
            &json_lines(&sandbox.read(&format!("{run}/metrics.jsonl"))),
            "loss",
        )
    });
    assert_close(&frozen[..1], &whole[..1], 1e-5, "the first loss");
    let mut decoder = changed(&sandbox, "whole/model");
    decoder.retain(|key| key.starts_with("led.decoder."));
    assert_eq!(changed(&sandbox, "frozen/model"), decoder);

    sandbox.succeeds(&format!(
        "{TRAIN} -o both --set freeze_encoder=true --set lora_rank=2"
    ));
    sandbox.succeeds("export both -o merged");
    let keys = changed(&sandbox, "merged");
    assert!(keys.len() == 8 && keys.iter().all(|key| decoder.contains(key)));
}

#[test]
fn four_adapters_export_whole_or_apart_and_make_the_same_deck() {
    let sandbox = Sandbox::new();
    sandbox.copy("bart", "bart");
    sandbox.succeeds("train quick -o run --set model=bart --set lora_rank=2 --set learning_rate=0.05 --set preview=false --set max_length=40");
    sandbox.succeeds("export run -o whole");
    sandbox.succeeds("export run -o apart --adapters");
    sandbox.succeeds("export run -o one --adapters --topic result");
    let predict = |model: &str| {
        let output = sandbox.succeeds(&format!(
            "predict --model {model} --data builtin:examples --split train -o decks.jsonl"
        ));
        let bases = output.stderr.matches("loading the base model").count();
        assert_eq!(bases, usize::from(model != "whole"));
        sandbox.read("decks.jsonl")
    };
    let (decks, result) = (predict("run"), losses(&sandbox, "run --topic result"));
    assert_ne!(result, losses(&sandbox, "run --topic method"));
    fs::remove_dir_all(sandbox.path("bart")).unwrap();
    for name in ["apart", "one"] {
        fs::rename(sandbox.path(name), sandbox.path(&format!("moved-{name}"))).unwrap();
    }
    assert_eq!(
        [predict("whole"), predict("moved-apart")],
        [decks.clone(), decks]
    );
    assert_eq!(losses(&sandbox, "moved-one"), result);
    sandbox.fails(
        "export run -o lost",
        &[
            "adapter_config.json",
            "was not found",
            "base_model_name_or_path",
        ],
    );
    assert!(!sandbox.path("lost").exists());
    sandbox.fails("export whole -o moved-one", &["already exists"]);
    sandbox.fails("export whole -o again --adapters", &["no adapter"]);
}

#[test]
fn an_adapter_that_does_not_fit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "led");
    sandbox.succeeds(&format!("{TRAIN} -o run --set lora_rank=2 --set model=led"));
    sandbox.fails(
        &format!("{TRAIN} --set lora_rank=2 --set model=run"),
        &["is an adapter", "export"],
    );
    let (name, call) = (
        "run/model/adapter_config.json",
        "loss --model run @pairs.jsonl",
    );
    let settings = sandbox.read(name);
    for (key, value, message) in [
        ("r", json!(3), "has shape [2, 16]"),
        ("target_modules", json!(["q_proj"]), "has no place"),
        (
            "target_modules",
            json!(["fc1"]),
            "lacks base_model.model.led.decoder.layers.0.fc1.lora_A",
        ),
        ("use_dora", json!(true), "`use_dora`"),
        (
            "base_model_name_or_path",
            json!("run/model"),
            "is an adapter itself",
        ),
    ] {
        sandbox.edit_json(name, |it| it[key] = value);
        sandbox.fails(call, &[message]);
        sandbox.write(name, &settings);
    }
    sandbox.edit_tensors("led", |it| {
        it.get_mut("led.shared.weight").unwrap().1[0] += 1.0
    });
    sandbox.fails(call, &["has other weights"]);
}
