//! Reading, refusing and converting model folders.

use std::fs;

use paperdeck_checkpoints::{Checkpoint, Description};
use serde_json::json;

use crate::support::*;

const LOSS: &str = "loss --model model @pairs.jsonl";

fn with_model(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(name, "model");
    sandbox
}

/// The tiny BART with the files of the fixture `folder` in place of `replaced`.
fn bart_with(folder: &str, replaced: &str) -> Sandbox {
    let sandbox = with_model("bart");
    fs::remove_file(sandbox.path("model").join(replaced)).unwrap();
    sandbox.copy(folder, "model");
    sandbox
}

#[test]
fn every_storage_format_gives_the_same_weights() {
    let expected = Checkpoint::load(&fixture("bart")).unwrap().weights;
    for (format, tolerance) in [
        ("bart-zip", 0.0),
        ("bart-legacy", 0.0),
        ("bart-f16-shards", 2e-3),
    ] {
        let sandbox = bart_with(format, "model.safetensors");
        for (path, tensor) in Checkpoint::load(&sandbox.path("model")).unwrap().weights {
            assert_close(&tensor.values, &expected[&path].values, tolerance, &path);
        }
    }
}

#[test]
fn a_vocabulary_with_merges_is_the_same_tokeniser() {
    let sandbox = bart_with("vocab-and-merges", "tokenizer.json");
    let [ours, expected] =
        [sandbox.path("model"), fixture("bart")].map(|it| Description::load(&it).unwrap());
    let text = "The heap  cools</s>,\nnaïvely.";
    let ids = ours.tokenizer.ids(text).unwrap();
    assert_eq!(ids, expected.tokenizer.ids(text).unwrap());
    assert_eq!(ours.tokenizer.text(&ids).unwrap(), text.replace("</s>", ""));
}

#[test]
fn a_damaged_weight_file_is_never_a_panic() {
    for format in ["bart-zip", "bart-legacy"] {
        let sandbox = bart_with(format, "model.safetensors");
        let whole = fs::read(sandbox.path("model/pytorch_model.bin")).unwrap();
        let mut refused = 0;
        // The pickle is at the front.
        for position in (0..12_000).step_by(97) {
            let mut bytes = whole.clone();
            bytes[position] = bytes[position]
                .wrapping_mul(31)
                .wrapping_add(position as u8);
            sandbox.write("model/pytorch_model.bin", bytes);
            refused += usize::from(Checkpoint::load(&sandbox.path("model")).is_err());
        }
        assert!(refused > 60, "{format}: {refused}");
        sandbox.write("model/pytorch_model.bin", &whole[..whole.len() - 9]);
        sandbox.fails(LOSS, &["pytorch_model.bin", "cut off"]);
    }
}

#[test]
fn a_missing_surplus_or_misshapen_tensor_is_named() {
    const POSITIONS: &str = "led.decoder.embed_positions.weight";
    const QUERY: &str = "led.encoder.layers.1.self_attn.longformer_self_attn.query_global.bias";
    let refused = |parts: &[&str], edit: &dyn Fn(&mut Tensors)| {
        let sandbox = with_model("led");
        sandbox.edit_tensors("model", edit);
        sandbox.fails(LOSS, parts);
    };
    refused(&["lacks", QUERY], &|tensors| drop(tensors.remove(QUERY)));
    refused(&["led.extra.weight", "no place"], &|tensors| {
        tensors.insert("led.extra.weight".into(), (vec![1], vec![0.0]));
    });
    refused(&[POSITIONS, "[1026, 16]", "[1024, 16]"], &|tensors| {
        tensors.insert(POSITIONS.into(), (vec![1026, 16], vec![0.0; 1026 * 16]));
    });
    refused(&["lm_head.weight", "tied"], &|tensors| {
        tensors.insert("lm_head.weight".into(), (vec![400, 16], vec![0.0; 6400]));
    });
    refused(&["not a number"], &|tensors| {
        tensors.get_mut(QUERY).unwrap().1[0] = f32::NAN
    });
}

#[test]
fn a_broken_folder_is_explained() {
    for (file, content, cause) in [
        ("model.safetensors", "", "model.safetensors"),
        ("model.safetensors", "<html>Not found</html>", "damaged"),
        ("tokenizer.json", "{}", "not a valid tokeniser"),
        ("config.json", "{\"model_type\": \"le", "cut off"),
        (
            "generation_config.json",
            "{\"forced_bos_token_id\": 400}",
            "forced_bos_token_id",
        ),
    ] {
        let sandbox = with_model("led");
        sandbox.write(&format!("model/{file}"), content);
        sandbox.fails(LOSS, &[file, cause]);
    }
    for (key, value, cause) in [
        (
            "model_type",
            json!("gpt2"),
            "supported: led, bart, pegasus, t5",
        ),
        ("attention_window", json!([4, 7]), "even"),
        ("attention_dilation", json!([[1, 2], 1]), "not 4"),
        ("encoder_attention_heads", json!(3), "multiple"),
        ("encoder_layers", json!(1_000_000_000), "from 1 to"),
    ] {
        let sandbox = with_model("led");
        sandbox.edit_json("model/config.json", |config| config[key] = value);
        sandbox.fails(LOSS, &["config.json", cause]);
    }
    Sandbox::new().fails("loss --model . @pairs.jsonl", &["config.json"]);
    Sandbox::new().fails(
        "loss --model ./missing @pairs.jsonl",
        &["./missing", "no such folder"],
    );
}

#[test]
fn a_converted_bart_computes_the_same_within_its_window() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("convert @bart -o led");
    let [led, bart] = ["led", "@bart"].map(|model| {
        let losses = numbers(
            &sandbox.lines(&format!("loss --model {model} @pairs.jsonl")),
            "loss",
        );
        (
            losses,
            sandbox.lines(&format!("generate --model {model} @pairs.jsonl")),
        )
    });
    assert_close(&led.0, &bart.0, 1e-5, "losses");
    assert_eq!(led.1, bart.1);
    assert_eq!(
        read_json(&sandbox.path("led/generation_config.json"))["forced_bos_token_id"],
        0
    );

    let ours =
        &read_tensors(&sandbox.path("led/model.safetensors"))["led.encoder.embed_positions.weight"];
    let theirs =
        &read_tensors(&fixture("bart/model.safetensors"))["model.encoder.embed_positions.weight"];
    assert_eq!(ours.1, theirs.1[2 * 16..].repeat(16));

    sandbox.fails("convert @bart -o led", &["led", "already exists"]);
    sandbox.fails("convert led -o again", &["an LED already"]);
    sandbox.fails("convert @bart -o odd --attention-window 7", &["even"]);
    assert!(!sandbox.path("again").exists() && !sandbox.path("odd").exists());
}
