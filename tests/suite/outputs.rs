//! No command loses a user's file, or leaves litter that blocks the next.

use std::fs;
use std::process::Stdio;

use crate::support::*;

fn with_paper() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("paper.md", fs::read(fixture("documents/paper.md")).unwrap());
    sandbox
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().display().to_string())
        .collect();
    names.sort();
    names
}

#[test]
fn a_file_that_was_not_named_is_replaced_only_if_it_is_ours_or_by_force() {
    let sandbox = with_paper();
    let talk = fs::read(fixture("documents/talk.pptx")).unwrap();
    let cases: [(&str, &str, &[u8]); 6] = [
        (
            "beamer",
            "a/paper.tex",
            br"\documentclass[aspectratio=169,t]{beamer}",
        ),
        ("pptx", "a/paper.pptx", &talk),
        (
            "html",
            "a/paper.html",
            b"<!DOCTYPE html>\n<html lang=\"en\">",
        ),
        ("markdown", "a/paper.md", b"# Notes\n\n---\n\n## Method\n"),
        ("marp", "a/paper.marp.md", b"---\nmarp: true\n---\n"),
        ("json", "a/paper.json", br#"{"slides": []}"#),
    ];
    for (format, file, theirs) in cases {
        let call = format!("slides paper.md -o a/ --format {format}");
        sandbox.write(file, theirs);
        sandbox.fails_sparing(file, &call, &[file, "--force"]);
        sandbox.succeeds(&format!("{call} --force"));
        let forced = fs::read(sandbox.path(file)).unwrap();
        sandbox.succeeds(&format!("{call} --slides 2"));
        assert!(forced != theirs && fs::read(sandbox.path(file)).unwrap() != forced);
        sandbox.write(file, theirs);
        sandbox.succeeds(&format!("slides paper.md -o {file}"));
    }
}

#[test]
fn a_picture_that_was_touched_up_stays() {
    let (sandbox, call) = (Sandbox::new(), "slides @version-1/deck.json -o talk.tex");
    sandbox.succeeds(call);
    let picture = format!("talk-figures/{}", names(&sandbox, "talk-figures")[0]);
    sandbox.write(&picture, "with an arrow");
    sandbox.succeeds(call);
    assert_eq!(sandbox.read(&picture), "with an arrow");
}

#[test]
fn an_input_is_spared_by_any_path() {
    let sandbox = with_paper();
    sandbox.write("outline.md", "Method\n");
    for (file, call) in [
        ("outline.md", "--titles outline.md -o outline.md"),
        ("paper.md", "-o new/../paper.md"),
        ("paper.md", "-o new/../ --force"),
    ] {
        sandbox.fails_sparing(file, &format!("slides paper.md {call}"), &["is an input"]);
    }
    assert_eq!(names(&sandbox, ""), ["outline.md", "paper.md"]);
}

#[test]
fn no_output_replaces_a_part_of_a_model_run_or_dataset() {
    let sandbox = with_paper();
    sandbox.copy("led", "led");
    sandbox.copy("version-1/stopped-run", "run");
    sandbox.copy("version-1/dataset", "data");
    sandbox.copy("version-1/systems/ranker", "ranker");
    let predict = "predict --model led --data data --split test --max-length 4 -o";
    for (call, file) in [
        (predict, "led/config.json"),
        (predict, "led/model.safetensors"),
        (predict, "ranker/ranker.json"),
        (predict, "run/metrics.jsonl"),
        (predict, "run/checkpoints/step-7/state.json"),
        (predict, "data/train.jsonl"),
        ("slides paper.md --model led -o", "led/tokenizer.json"),
        ("data stats data --tokenizer led --plot", "run/loss.svg"),
    ] {
        sandbox.fails_sparing(
            file,
            &format!("{call} new/../{file}"),
            &["will not be overwritten"],
        );
    }
    sandbox.write("out.jsonl.partial", "my notes");
    sandbox.fails_sparing(
        "out.jsonl.partial",
        &format!("{predict} out.jsonl"),
        &["journal"],
    );
    for _ in 0..2 {
        sandbox.succeeds(&format!("{predict} led/test.jsonl"));
        sandbox.succeeds(&format!("{predict} ranker.json"));
    }
}

#[cfg(unix)]
#[test]
fn a_killed_import_blocks_no_rerun_and_its_leavings_go() {
    // It never answers, so the import waits with its download begun.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("empty")).unwrap();
    for (output, holder) in [("empty", "empty"), ("new", "")] {
        let call = format!(
            "data import sciduet -o {output} --url http://{}",
            server.local_addr().unwrap()
        );
        let mut import = sandbox.command(&call).spawn().unwrap();
        let _request = server.accept().unwrap();
        let has_leavings = || {
            names(&sandbox, holder)
                .iter()
                .any(|name| name.starts_with(".paperdeck-"))
        };
        sandbox.succeeds(&format!(
            "slides ^examples/papers/compost.json -o ./{holder}/beside.md"
        ));
        fs::remove_file(sandbox.path(holder).join("beside.md")).unwrap();
        assert!(has_leavings(), "a living process's folder was cleared");
        import.kill().unwrap();
        import.wait().unwrap();
        sandbox.succeeds(&format!("export @led -o {output}"));
        assert!(!has_leavings());
    }
}

#[test]
fn runs_that_start_at_once_get_a_folder_each() {
    let sandbox = Sandbox::new();
    let call = "train cpu --data @pairs.jsonl --set model=@led --set max_steps=1 --quiet";
    let children = [(); 4].map(|()| sandbox.command(call).stdout(Stdio::null()).spawn().unwrap());
    assert!(children.map(|mut child| child.wait().unwrap().success()) == [true; 4]);
    assert_eq!(
        names(&sandbox, "runs"),
        ["cpu-1", "cpu-2", "cpu-3", "cpu-4"]
    );
}
