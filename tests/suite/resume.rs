//! Stopping a run in every way, and going on with it.
#![cfg(unix)]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::*;

/// Far more than pass before a signal arrives, also on a busy machine.
const STEPS: usize = 300;

/// Everything that has state is on: dropout, shuffling, a schedule, validation and its samples.
fn train(steps: usize, more: &str) -> String {
    format!(
        "train cpu --data @pairs.jsonl --set model=@led --set validation_data=@pairs.jsonl \
         --set max_steps={steps} --set dropout=0.1 --set learning_rate=0.01 --set warmup_steps=3 \
         --set accumulation=3 --set validate_every=7 --set max_length=6 --threads 1 {more}"
    )
}

fn start(sandbox: &Sandbox, call: &str) -> Child {
    let mut command = sandbox.command(call);
    command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn steps_logged(sandbox: &Sandbox) -> usize {
    let metrics = fs::read(sandbox.path("run/metrics.jsonl")).unwrap_or_default();
    metrics.iter().filter(|&&byte| byte == b'\n').count()
}

fn wait_until(child: &mut Child, is_time: impl Fn() -> bool) {
    while !is_time() {
        assert!(child.try_wait().unwrap().is_none(), "it ended too early");
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn send(signal: &str, child: &Child) {
    let call = format!("kill -{signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &call])
            .status()
            .unwrap()
            .success()
    );
}

/// Trains into `run`, and stops it with `signal` once it has taken `steps`.
fn interrupt(sandbox: &Sandbox, call: &str, signal: &str, steps: usize) {
    let mut child = start(sandbox, &format!("{call} -o run"));
    wait_until(&mut child, || steps_logged(sandbox) >= steps);
    send(signal, &child);
    let output = child.wait_with_output().unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&output.stderr),
        &["stopped after step", "--resume"],
    );
    assert_eq!(output.status.code(), Some(1));
}

fn saved(sandbox: &Sandbox, kind: &str) -> Vec<usize> {
    let folders = fs::read_dir(sandbox.path("run/checkpoints"))
        .into_iter()
        .flatten()
        .flatten();
    let mut steps: Vec<usize> = folders
        .filter_map(|it| it.file_name().to_str()?.strip_prefix(kind)?.parse().ok())
        .collect();
    steps.sort();
    steps
}

fn cut_in_half(sandbox: &Sandbox, name: &str) {
    let bytes = fs::read(sandbox.path(name)).unwrap();
    sandbox.write(name, &bytes[..bytes.len() / 2]);
}

/// Resumes `run`, and holds it to a run that was never stopped. Returns what resuming printed.
#[track_caller]
fn assert_resumes_exactly(sandbox: &Sandbox, call: &str) -> String {
    let stderr = sandbox
        .succeeds(&format!(
            "{call} -o run --resume --set checkpoint_every=100"
        ))
        .stderr;
    sandbox.succeeds(&format!("{call} -o unbroken --set checkpoint_every=0"));
    let names = |folder: &str| {
        let entries = fs::read_dir(sandbox.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|it| it.unwrap().file_name().display().to_string())
            .collect();
        names.sort();
        names
    };
    assert_eq!(names("run"), names("unbroken"));
    let files = names("unbroken/model")
        .into_iter()
        .map(|name| format!("model/{name}"));
    for name in files.chain(["validation.jsonl", "samples.jsonl", "loss.svg"].map(String::from)) {
        let [resumed, unbroken] =
            ["run", "unbroken"].map(|it| fs::read(sandbox.path(it).join(&name)).unwrap());
        assert!(resumed == unbroken, "{name} differs");
    }
    let [resumed, unbroken] = ["run", "unbroken"].map(|run| {
        let mut steps = json_lines(&sandbox.read(&format!("{run}/metrics.jsonl")));
        steps
            .iter_mut()
            .for_each(|step| step["seconds"] = Value::Null);
        steps
    });
    assert_eq!(resumed, unbroken);
    stderr
}

#[test]
fn a_signal_saves_a_checkpoint_and_resuming_gives_the_same_bits() {
    for (signal, variation) in [
        ("INT", ""),
        ("TERM", "--set precision=fp16 --set loss_scale=1e7"),
        (
            "TERM",
            "--set lora_rank=2 --set recompute=true --set select_by=rouge1",
        ),
        (
            "INT",
            "--set freeze_encoder=true --set group_by_length=true",
        ),
        ("TERM", "--set devices=3 --set accumulation=1"),
    ] {
        let (sandbox, call) = (Sandbox::new(), train(STEPS, variation));
        interrupt(&sandbox, &call, signal, 4);
        assert_eq!(saved(&sandbox, "step-"), [steps_logged(&sandbox)]);
        assert_mentions(
            &assert_resumes_exactly(&sandbox, &call),
            &["resuming after step"],
        );
    }
}

#[test]
fn twenty_kills_lose_no_finished_checkpoint() {
    let (sandbox, call) = (Sandbox::new(), train(4 * STEPS, "--set checkpoint_every=1"));
    let (mut generator, mut newest) = (ChaCha8Rng::seed_from_u64(9), 0);
    for round in 0..20 {
        let mut child = start(&sandbox, &format!("{call} -o run --resume"));
        // Some while it starts or resumes, the others somewhere in a step, a validation or a save.
        if round % 4 > 0 {
            let goal = newest + generator.random_range(1..8);
            wait_until(&mut child, || steps_logged(&sandbox) >= goal);
        }
        std::thread::sleep(Duration::from_micros(generator.random_range(0..25_000)));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.signal() == Some(9) && !stderr.contains("passing over"),
            "{stderr}"
        );
        if newest > 0 && stderr.contains("examples") {
            assert_mentions(&stderr, &[&format!("resuming after step {newest}\n")]);
        }
        let last = saved(&sandbox, "step-").pop().unwrap_or(0);
        assert!(last >= newest && last + 1 >= steps_logged(&sandbox));
        newest = last;
    }
    assert!(newest > 20);
    assert_resumes_exactly(&sandbox, &call);
}

#[test]
fn checkpoints_are_also_saved_by_the_clock_and_only_the_last_are_kept() {
    let sandbox = Sandbox::new();
    let call = train(
        200,
        "--set checkpoint_minutes=1e-9 --set keep_checkpoints=3",
    );
    interrupt(&sandbox, &call, "TERM", 30);
    let last = steps_logged(&sandbox);
    assert_eq!(saved(&sandbox, "step-"), [last - 2, last - 1, last]);
    assert!(saved(&sandbox, "best-").len() <= 2);
}

#[test]
fn a_damaged_checkpoint_gives_way_to_the_one_before() {
    for (file, is_cut) in [
        ("state.safetensors", true),
        ("state.json", true),
        ("state.json", false),
        ("checksums.json", true),
    ] {
        let (sandbox, call) = (Sandbox::new(), train(STEPS, "--set checkpoint_every=5"));
        interrupt(&sandbox, &call, "TERM", 16);
        let steps = saved(&sandbox, "step-");
        let name = format!("run/checkpoints/step-{}/{file}", steps[1]);
        if is_cut {
            cut_in_half(&sandbox, &name);
        } else {
            sandbox.edit_json(&name, |state| state["updates"] = json!(1));
        }
        let resuming = format!("resuming after step {}\n", steps[0]);
        assert_mentions(
            &assert_resumes_exactly(&sandbox, &call),
            &["passing over", file, &resuming],
        );
    }
}

#[test]
fn a_damaged_best_model_never_becomes_the_result() {
    let (sandbox, call) = (Sandbox::new(), train(STEPS, "--set learning_rate=0"));
    interrupt(&sandbox, &call, "TERM", 16);
    cut_in_half(&sandbox, "run/checkpoints/best-7/model.safetensors");
    let output = sandbox.succeeds(&format!("{call} -o run --resume"));
    assert_mentions(
        &output.stderr,
        &["best-7", "damaged", "resuming after step"],
    );
    sandbox.succeeds("loss --model run @pairs.jsonl");
}

#[test]
fn a_write_that_finds_no_room_leaves_the_earlier_checkpoints() {
    let (sandbox, call) = (Sandbox::new(), train(STEPS, "--set checkpoint_every=5"));
    interrupt(&sandbox, &call, "TERM", 6);
    let before = saved(&sandbox, "step-");
    // A limit on the size of a file stands in for the disk: logs fit, and weights do not.
    let resume = sandbox.command(&format!("{call} -o run --resume"));
    let output = Command::new("sh")
        .args(["-c", "trap '' XFSZ; ulimit -f 100; exec \"$0\" \"$@\""])
        .arg(resume.get_program())
        .args(resume.get_args())
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&output.stderr),
        &["cannot be written", "intact"],
    );
    assert_eq!(
        (output.status.code(), saved(&sandbox, "step-")),
        (Some(1), before)
    );
    assert_resumes_exactly(&sandbox, &call);
}

#[test]
fn resuming_with_anything_changed_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.copy("led", "led");
    let call = train(STEPS, "--set model=led");
    interrupt(&sandbox, &call, "INT", 2);
    let (metrics, resume) = (
        sandbox.read("run/metrics.jsonl"),
        format!("{call} -o run --resume"),
    );
    sandbox.fails(&format!("{call} -o run"), &["stopped run", "--resume"]);
    sandbox.refuses(&format!("{call} --resume"), &["--output"]);
    sandbox.fails(
        &format!("{resume} --set learning_rate=0.5 --set seed=1"),
        &[
            "`learning_rate` was 0.01 and is 0.5",
            "`seed` was 42 and is 1",
        ],
    );
    let mut pairs = json_lines(&fs::read_to_string(fixture("pairs.jsonl")).unwrap());
    let with_data = |pairs: &[Value]| {
        sandbox.write_lines("moved.jsonl", pairs);
        resume.replace("--data @pairs.jsonl", "--data moved.jsonl")
    };
    sandbox.fails(
        &with_data(&pairs[1..]),
        &["training data had 4 examples and has 3"],
    );
    let target = std::mem::replace(&mut pairs[0]["target"], json!("It warms."));
    sandbox.fails(&with_data(&pairs), &["training data has other text"]);
    sandbox.edit_tensors("led", |it| {
        it.get_mut("led.shared.weight").unwrap().1[0] += 1.0
    });
    sandbox.fails(&resume, &["the model led has other weights"]);
    sandbox.edit_json("led/config.json", |it| it["attention_window"] = json!(6));
    sandbox.fails(&resume, &["another config.json"]);
    assert_eq!(sandbox.read("run/metrics.jsonl"), metrics);

    sandbox.copy("led", "led");
    pairs[0]["target"] = target;
    sandbox.succeeds(&format!("{} --set checkpoint_every=50", with_data(&pairs)));
    let weights = fs::read(sandbox.path("run/model/model.safetensors")).unwrap();
    sandbox.fails(&format!("{call} -o run"), &["finished run"]);
    sandbox.fails(&format!("{resume} --set max_steps=9"), &["`max_steps`"]);
    assert_mentions(&sandbox.succeeds(&resume).stderr, &["has finished already"]);
    assert!(fs::read(sandbox.path("run/model/model.safetensors")).unwrap() == weights);
}

#[test]
fn a_second_process_on_a_run_is_refused() {
    let (sandbox, call) = (Sandbox::new(), train(STEPS, "-o run"));
    let mut first = start(&sandbox, &call);
    wait_until(&mut first, || steps_logged(&sandbox) > 0);
    send("STOP", &first);
    let others =
        ["", "--resume"].map(|flag| sandbox.command(&format!("{call} {flag}")).output().unwrap());
    send("CONT", &first);
    assert!(first.wait_with_output().unwrap().status.success());
    for other in others {
        assert_mentions(
            &String::from_utf8_lossy(&other.stderr),
            &["in use by another process"],
        );
        assert_eq!(other.status.code(), Some(1));
    }
}

#[test]
fn topics_train_at_once_into_one_folder() {
    let sandbox = Sandbox::new();
    let call = "train quick --set model=@bart --set max_length=40 --set preview=false";
    let topics = ["introduction", "method", "result", "conclusion"];
    for child in
        topics.map(|topic| start(&sandbox, &format!("{call} -o run --resume --topic {topic}")))
    {
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    sandbox.succeeds(&format!("{call} -o in-turn"));
    for topic in topics {
        let [at_once, in_turn] = ["run", "in-turn"].map(|run| {
            fs::read(sandbox.path(&format!("{run}/{topic}/model/model.safetensors"))).unwrap()
        });
        assert!(at_once == in_turn, "{topic}");
    }
}

#[test]
fn a_scorer_resumes_with_the_same_bits() {
    for preset in ["scibertsum", "bertsum-cpu"] {
        let sandbox = Sandbox::new();
        let call = format!(
            "train {preset} --data builtin:examples --set model=@bert --set max_steps=150 --set accumulation=1 --threads 1"
        );
        interrupt(&sandbox, &call, "INT", 7);
        assert_mentions(
            &assert_resumes_exactly(&sandbox, &call),
            &["resuming after step"],
        );
    }
}

/// Stops `run` on the version-1 dataset, and then changes that dataset's text.
fn stopped_before_the_papers_change(
    sandbox: &Sandbox,
    preset: &str,
) -> impl Fn(&str) -> String + use<> {
    sandbox.copy("version-1/dataset", "then");
    sandbox.copy("version-1/dataset", "now");
    sandbox.write(
        "now/train.jsonl",
        sandbox.read("then/train.jsonl").replace(" the ", " a "),
    );
    let call = format!("train {preset} --set max_steps=150 --set accumulation=1 --threads 1");
    let on = move |data: &str| format!("{call} --data {data}");
    interrupt(sandbox, &on("then"), "INT", 3);
    on
}

const BY_SECTION: &str = "section-bart-cpu --set model=@bart --set max_length=8 --set min_length=2";

#[test]
fn a_run_goes_on_with_the_examples_that_it_began_with() {
    for preset in [BY_SECTION, "bertsum-cpu --set model=@bert"] {
        let sandbox = Sandbox::new();
        let on = stopped_before_the_papers_change(&sandbox, preset);
        let resume = format!("{} -o run --resume", on("now"));
        sandbox.fails(&resume, &["other training or validation papers"]);

        // The same papers giving other examples, as after a change of the rules.
        sandbox.succeeds(&format!("{} -o other", on("now")));
        let papers = read_json(&sandbox.path("other/run.json"))["papers"].clone();
        sandbox.edit_json("run/run.json", |manifest| manifest["papers"] = papers);
        assert!(!sandbox.succeeds(&resume).stderr.contains("differently"));
        sandbox.succeeds(&format!("{} -o unbroken", on("then")));
        let [resumed, unbroken, other] = ["run", "unbroken", "other"].map(|run| {
            numbers(
                &json_lines(&sandbox.read(&format!("{run}/metrics.jsonl"))),
                "loss",
            )
        });
        assert!(resumed == unbroken && resumed != other);
        assert!(!sandbox.path("run/checkpoints/examples.json").exists());
    }
}

#[test]
fn a_version_1_run_whose_examples_have_changed_resumes_with_a_warning() {
    for (data, is_warned) in [("then", false), ("now", true)] {
        let sandbox = Sandbox::new();
        let on = stopped_before_the_papers_change(&sandbox, BY_SECTION);
        fs::remove_file(sandbox.path("run/checkpoints/examples.json")).unwrap();
        sandbox.edit_json("run/run.json", |manifest| {
            manifest["format_version"] = json!(1);
            manifest.as_object_mut().unwrap().remove("papers");
        });
        let stderr = sandbox
            .succeeds(&format!("{} -o run --resume", on(data)))
            .stderr;
        assert_mentions(&stderr, &["resuming after step"]);
        assert_eq!(
            stderr.contains("now come out differently"),
            is_warned,
            "{stderr}"
        );
    }
}
