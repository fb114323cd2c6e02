//! Mixed precision, backends and devices.

use serde_json::Value;

use crate::support::*;

const TRAIN: &str = "train cpu --data @pairs.jsonl --set model=@led --set dropout=0.1";

fn steps(sandbox: &Sandbox, run: &str, flags: &str) -> Vec<Value> {
    sandbox.succeeds(&format!("{TRAIN} -o {run} {flags}"));
    json_lines(&sandbox.read(&format!("{run}/metrics.jsonl")))
}

#[test]
fn fifty_steps_in_half_precision_track_f32() {
    let sandbox = Sandbox::new();
    // Down to the usual size of initial weights. With the fixture's, training is chaotic: in f32
    // too, a thousandth more learning rate moves a loss by 4%.
    sandbox.copy("led", "calm");
    sandbox.edit_tensors("calm", |tensors| {
        let matrices = tensors.values_mut().filter(|(shape, _)| shape.len() > 1);
        matrices
            .flat_map(|it| &mut it.1)
            .for_each(|value| *value *= 0.05);
    });
    let [exact, fp16, bf16] = ["f32", "fp16", "bf16"].map(|precision| {
        let flags =
            format!("--set model=calm --set precision={precision} --set max_steps=50 --set learning_rate=0.01");
        numbers(&steps(&sandbox, precision, &flags), "loss")
    });
    assert!(
        exact[48] + exact[49] < 0.5 * (exact[0] + exact[1]),
        "{exact:?}"
    );
    assert!(fp16 != exact && bf16 != exact && fp16 != bf16);
    for (name, losses) in [("fp16", fp16), ("bf16", bf16)] {
        let ratios: Vec<_> = losses.iter().zip(&exact).map(|(a, b)| a / b).collect();
        assert_close(&ratios, &[1.0; 50], 0.02, name);
    }
    // The stored weights are the f32 masters, so they use bits that half precision lacks.
    let weights = &read_tensors(&sandbox.path("fp16/model/model.safetensors"))["led.shared.weight"];
    assert!(weights.1.iter().any(|it| it.to_bits() & 0xFF != 0));
}

#[test]
fn an_overflow_skips_the_step_and_lowers_the_scale() {
    let sandbox = Sandbox::new();
    let flags = "--set precision=fp16 --set loss_scale=16777216 --set accumulation=4";
    let log = steps(&sandbox, "run", &format!("{flags} --set max_steps=16"));
    let skipped = log
        .iter()
        .take_while(|step| step["skipped"] == true)
        .count();
    assert!((2..15).contains(&skipped), "{log:?}");
    let halving: Vec<_> = (0..=skipped)
        .map(|index| f64::from(1 << (24 - index)))
        .collect();
    assert_eq!(numbers(&log, "loss_scale")[..=skipped], halving);
    assert!(log[0]["grad_norm"].is_null() && log[skipped]["grad_norm"].is_f64());

    let output = sandbox.succeeds(&format!("{TRAIN} -o idle {flags} --set max_steps=2"));
    assert_mentions(&output.stderr, &["every step overflowed"]);
    let [before, after] = [fixture("led"), sandbox.path("idle/model")]
        .map(|it| read_tensors(&it.join("model.safetensors")));
    assert!(before == after);
}

#[test]
fn a_run_that_overflows_at_any_scale_stops() {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "huge");
    sandbox.edit_tensors("huge", |it| {
        it.get_mut("led.decoder.layers.0.fc1.weight").unwrap().1[0] = 1e6
    });
    sandbox.fails(
        &format!("{TRAIN} --set model=huge --set precision=fp16 --set max_steps=50"),
        &["not a number at step 13", "`precision`"],
    );
}

#[test]
fn several_devices_take_the_steps_of_one_with_the_same_total_batch() {
    let sandbox = Sandbox::new();
    let run = |devices: usize, accumulation: usize| {
        let name = format!("{devices}x{accumulation}");
        let flags = format!(
            "--set devices={devices} --set accumulation={accumulation} --set max_steps=8 --set learning_rate=0.003"
        );
        let log = steps(&sandbox, &name, &flags);
        let scored = sandbox.lines(&format!("loss --model {name} @pairs.jsonl"));
        [
            numbers(&log, "loss"),
            numbers(&log, "grad_norm"),
            numbers(&scored, "loss"),
        ]
        .concat()
    };
    assert_close(&run(2, 2), &run(1, 4), 1e-3, "two devices");
    // An epoch's second step has one example, so two devices are idle.
    assert_close(&run(3, 1), &run(1, 3), 1e-3, "three devices");
}

#[test]
fn what_a_backend_lacks_is_refused_with_the_way_out() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        &format!("{TRAIN} --backend ndarray --set precision=fp16"),
        &["ndarray", "no fp16", "flex"],
    );
    for (backend, is_built) in [
        ("cuda", cfg!(feature = "cuda")),
        ("wgpu", cfg!(feature = "wgpu")),
    ] {
        if !is_built {
            for command in [
                TRAIN,
                "loss --model @led @pairs.jsonl",
                "generate --model some/name @pairs.jsonl",
            ] {
                sandbox.fails(
                    &format!("{command} --backend {backend}"),
                    &[&format!("--features {backend}")],
                );
            }
        }
    }
    assert!(!sandbox.path("runs").exists());
}
