//! The `cpu` preset on a dataset, and the adapters that it made for `led`.

use crate::support::*;

const DATA: &str = "--data builtin:examples --set model=led --topic method";

fn with_led() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "led");
    sandbox
}

#[test]
fn the_result_is_a_whole_model_that_keeps_its_adapter() {
    let sandbox = with_led();
    sandbox.succeeds(&format!("train cpu {DATA} -o run"));
    assert!(sandbox.path("run/method/model/model.safetensors").exists());
    sandbox.succeeds("export run --adapters -o adapters");
    // Without a tokeniser, it takes its base's.
    std::fs::remove_file(sandbox.path("run/method/model/adapter/tokenizer.json")).unwrap();
    let [whole, inner, exported, base] = ["run", "run/method/model/adapter", "adapters", "led"]
        .map(|model| {
            numbers(
                &sandbox.lines(&format!("loss --model {model} @pairs.jsonl")),
                "loss",
            )
        });
    assert_close(&whole, &inner, 1e-5, "the kept adapter");
    assert_eq!(inner, exported);
    assert_ne!(whole, base);
    sandbox.succeeds(&format!("train cpu {DATA} --set lora_rank=2 -o alone"));
    assert!(
        sandbox
            .path("alone/method/model/adapter_config.json")
            .exists()
    );
}

#[test]
fn a_model_reads_only_the_shortlist() {
    let sandbox = with_led();
    // Longer than any topic, which is then shown as the model would read it.
    let lengths = "--set min_length=250 --set max_length=255";
    let [few, all] = [1, 5000].map(|words| {
        sandbox.succeeds(&format!(
            "train cpu {DATA} {lengths} --set rewrite_words={words} -o {words}"
        ));
        sandbox.succeeds(&format!(
            "predict --model ./{words} --data builtin:examples --split test -o out.jsonl"
        ));
        json_lines(&sandbox.read("out.jsonl"))[0]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    assert_eq!(few.lines().count(), 2);
    assert!(all.lines().count() > 2);
    assert_mentions(&all, &few.lines().collect::<Vec<_>>());
}

#[test]
fn a_run_begun_without_the_topics_table_resumes_without_it() {
    let sandbox = with_led();
    let preset = std::fs::read_to_string(repository("configs/cpu.toml")).unwrap();
    sandbox.write("earlier.toml", preset.split_once("[topics]").unwrap().0);
    sandbox.succeeds(&format!("train earlier.toml {DATA} -o run"));
    let every_topic = DATA.replace("--topic method", "");
    sandbox.succeeds(&format!("train cpu {every_topic} -o run --resume"));
    assert_mentions(
        &sandbox.read("run/result/config.toml"),
        &["lora_rank = 0", "rewrite_words = 0"],
    );
}

#[test]
fn led_needs_only_its_base_model() {
    Sandbox::new().fails(
        "slides ^examples/paper.pdf --model led",
        &["facebook/bart-base", "HF_HUB_OFFLINE"],
    );
}
