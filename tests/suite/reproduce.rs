//! `reproduce`, on tiny models.

use crate::support::*;

const SMOKE: &str = "reproduce --scale smoke -o out";

/// The cells of the first row that starts so.
fn row<'a>(report: &'a str, start: &str) -> Vec<&'a str> {
    let line = report.lines().find(|it| it.starts_with(start)).unwrap();
    line.trim_matches('|').split('|').map(str::trim).collect()
}

#[test]
fn every_table_runs_and_gives_what_evaluate_gives() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.succeeds(SMOKE).stdout, &["report.md"]);
    let report = sandbox.read("out/test/report.md");
    assert!(!report.contains("not run"), "{report}");
    assert_mentions(
        &report,
        &[
            "Table 4.5",
            "Table 4.9",
            "Topic: conclusion",
            "mean nothing",
        ],
    );
    assert_eq!(row(&report, "| LED-IMRaD | published")[4], "24.29");
    let f1 = |job: &str, flags: &str| {
        let call = format!(
            "evaluate out/test/{job}.jsonl --data builtin:examples --split test --json {flags}"
        );
        100.0
            * sandbox.json(&call)[0]["overall"]["rouge1"]["f1"]
                .as_f64()
                .unwrap()
    };
    assert_eq!(
        row(&report, "| lead | ours")[4],
        format!("{:.2}", f1("lead", "--variant thesis"))
    );
    let mean = (f1("bertsum.1", "") + f1("bertsum.2", "")) / 2.0;
    assert!(row(&report, "| BERTSUM |")[5].starts_with(&format!("{mean:.2} / ")));
    assert_eq!(
        [
            row(&report, "| bertsum.1 |")[6],
            row(&report, "| bertsum.2 |")[6]
        ],
        ["42", "43"]
    );
    let preprocessing = |run: &str| {
        read_json(&sandbox.path(&format!("out/runs/{run}/method/model/paperdeck.json")))
    };
    for led in ["led", "led-thesis"] {
        assert_eq!(preprocessing(led)["use_abstract"], true);
        assert_eq!(
            preprocessing(&format!("{led}-no-abstract"))["use_abstract"],
            false
        );
        assert!(preprocessing(led)["symbol_threshold"].is_number());
        assert!(preprocessing(&format!("{led}-no-cleaning"))["symbol_threshold"].is_null());
    }
    assert!(
        preprocessing("led")["shortlist"].is_object()
            && preprocessing("led-thesis")["shortlist"].is_null()
    );
    for (label, job) in [("LED-IMRaD", "led-thesis"), ("Ranker-fed LED", "led")] {
        assert_eq!(
            row(&report, &format!("| {label} | ours"))[4].trim_end_matches("\\*"),
            format!("{:.2}", f1(job, "--variant thesis"))
        );
    }
}

#[test]
fn at_full_scale_the_thesis_has_one_set_of_jobs_under_either_name() {
    let call = "reproduce --scale full --data builtin:examples --table 4.9";
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.succeeds(&format!("{call} --list")).stdout,
        "led-no-cleaning\nled\n"
    );
    sandbox.fails(&format!("{call} --job led-thesis"), &["job 1 of 1: led\n"]);
}

#[test]
fn jobs_run_one_at_a_time_and_are_not_repeated_or_mixed() {
    let (sandbox, call) = (Sandbox::new(), format!("{SMOKE} --table 4.9"));
    let left = || sandbox.succeeds(&format!("{call} --list")).stdout;
    assert_eq!(
        left(),
        "led-thesis-no-cleaning\nled-thesis\nled-no-cleaning\nled\n"
    );
    assert_mentions(
        &sandbox.succeeds(&format!("{call} --dry-run")).stdout,
        &["4 of 4 jobs"],
    );
    sandbox.succeeds(&format!(
        "{call} --job led --job led-no-cleaning --job led-thesis"
    ));
    assert_eq!(left(), "led-thesis-no-cleaning\n");
    sandbox.succeeds(&format!("{call} --report"));
    assert_eq!(
        row(
            &sandbox.read("out/test/report.md"),
            "| LED, no cleaning | ours"
        )[2],
        "not run"
    );
    sandbox.fails(
        &format!("{call} --job led-no-cleaning --set epochs=2"),
        &["was run with --scale smoke"],
    );
    sandbox.refuses(
        "reproduce --scale smoke --set clean=false",
        &["led-thesis-no-cleaning"],
    );
    sandbox.succeeds("reproduce --scale full --data builtin:examples -o ./out --report");
    assert_mentions(&sandbox.read("out/test/report.md"), &["mean nothing"]);
    sandbox.fails("reproduce --scale smoke -o nowhere --report", &["no job"]);
    sandbox.fails("reproduce --scale smoke -o .", &["holds other files"]);
    assert_mentions(
        &sandbox.succeeds(&call).stderr,
        &["job 1 of 1: led-thesis-no-cleaning"],
    );
    sandbox.refuses(&format!("{call} --job d2s"), &["no job d2s"]);
    sandbox.fails(
        &format!("{call} --report --data @version-1/dataset"),
        &["another dataset"],
    );
    sandbox.refuses("reproduce", &["--data"]);
}

#[test]
fn a_model_that_cannot_be_had_leaves_the_other_rows() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        "reproduce --table 4.5 --data builtin:examples -o out",
        &["failed", "pegasus"],
    );
    let report = sandbox.read("out/test/report.md");
    assert_eq!(row(&report, "| PEGASUS | ours")[2], "not run");
    assert!(row(&report, "| lead | ours")[2].parse::<f64>().is_ok());
}
