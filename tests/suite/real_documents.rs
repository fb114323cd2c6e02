//! Real papers, talks and Anthology volumes. Run with `--include-ignored`; see docs/development.md.

use std::collections::HashMap;
use std::fs;

use paperdeck_files::xml::{self, Find};
use serde_json::Value;

use crate::server::{Reply, Server};
use crate::support::*;

fn with_documents() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(real_data("documents").to_str().unwrap(), "real");
    sandbox
}

/// The files in a folder of the listing, each with its title.
fn listed(sandbox: &Sandbox, folder: &str) -> Vec<(String, String)> {
    let listing = sandbox.read("real/SOURCES.tsv");
    let rows = listing
        .lines()
        .filter(|it| it.starts_with(folder))
        .map(|it| it.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows
        .map(|it| (format!("real/{}", it[0]), it[1].trim().to_owned()))
        .collect();
    assert!(rows.len() >= 8);
    rows
}

fn f1(ours: Vec<String>, theirs: Vec<String>) -> f64 {
    let (mut unmatched, total) = (HashMap::<_, usize>::new(), ours.len() + theirs.len());
    theirs
        .into_iter()
        .for_each(|it| *unmatched.entry(it).or_default() += 1);
    let matches = ours.iter().filter(|it| {
        unmatched
            .get_mut(*it)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_some()
    });
    2.0 * matches.count() as f64 / total as f64
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn every_paper_has_its_title_abstract_and_four_parts() {
    let sandbox = with_documents();
    for (file, title) in [listed(&sandbox, "papers/"), listed(&sandbox, "tei/")].concat() {
        let paper = sandbox.json(&format!("parse {file}"));
        assert_eq!(paper["title"], title);
        assert!(
            paper["abstract"].as_str().unwrap().split(' ').count() > 50,
            "{file}"
        );
        let topics = texts(&paper["sections"], "topic");
        // That one describes a system, and reports on each part where it describes it.
        let is_there =
            |topic| topics.contains(&topic) || topic == "result" && file.contains("N18-3011");
        assert!(
            ["introduction", "method", "result", "conclusion"]
                .into_iter()
                .all(is_there),
            "{file}: {topics:?}"
        );
    }
}

/// Prints the figures of docs/reading.md, with `--nocapture`.
#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn the_text_and_headings_agree_with_grobids() {
    let sandbox = with_documents();
    let words = |texts: Vec<String>| {
        let text = texts.join(" ").to_lowercase();
        text.split(|it: char| !it.is_alphanumeric())
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let letters = |headings: Vec<String>| {
        let headings = headings.iter().map(|it| {
            it.to_lowercase()
                .replace(|it: char| !it.is_alphabetic(), "")
        });
        headings.filter(|it| !it.is_empty()).collect()
    };
    let mut scores = Vec::new();
    for (tei, _) in listed(&sandbox, "tei/") {
        let pdf = tei
            .replace("tei/", "papers/")
            .replace(".v081", "")
            .replace("tei.xml", "pdf");
        if !sandbox.path(&pdf).exists() {
            continue;
        }
        let (paper, text) = (sandbox.json(&format!("parse {pdf}")), sandbox.read(&tei));
        let ours = |key| {
            texts(&paper["sections"], key)
                .into_iter()
                .map(str::to_owned)
                .collect()
        };
        let tree = xml::parse(&text).unwrap();
        let body = tree.root_element().at("text/body").unwrap();
        let theirs = |name| {
            let elements = body.all("div").flat_map(|it| it.all(name));
            elements
                .map(|it| {
                    it.descendants()
                        .filter(|it| it.is_text())
                        .filter_map(|it| it.text())
                        .collect::<Vec<_>>()
                        .join(" ")
                })
                .collect()
        };
        let score = [
            f1(words(ours("text")), words(theirs("p"))),
            f1(letters(ours("heading")), letters(theirs("head"))),
        ];
        println!("{tei}: {score:.3?}");
        assert!(score[0] >= 0.85);
        scores.push(score);
    }
    let means =
        [0, 1].map(|it| scores.iter().map(|score| score[it]).sum::<f64>() / scores.len() as f64);
    println!("mean: {means:.3?}");
    assert!(scores.len() == 6 && means[0] >= 0.92 && means[1] >= 0.85);
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn every_talk_has_titled_slides_without_overlays_or_footers() {
    let sandbox = with_documents();
    for (file, _) in listed(&sandbox, "slides/") {
        let talk = sandbox.json(&format!("parse {file}"));
        let (titles, bodies) = (
            texts(&talk["sections"], "heading"),
            texts(&talk["sections"], "text"),
        );
        assert!(
            (10..=45).contains(&titles.len()) && talk["title"] != "",
            "{file}"
        );
        assert!(
            5 * titles.iter().filter(|it| it.is_empty()).count() <= titles.len(),
            "{file}"
        );
        let lines = bodies
            .iter()
            .flat_map(|it| it.lines())
            .filter(|it| it.len() > 12);
        let commonest = lines
            .map(|line| bodies.iter().filter(|it| it.contains(line)).count())
            .max();
        assert!(2 * commonest.unwrap() <= titles.len(), "{file}");
    }
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn real_volumes_are_crawled_and_real_tei_comes_from_grobid() {
    let server = Server::start(|request| {
        let file = match request.path.strip_prefix("/attachments/") {
            Some(name) => format!("slides/{}", name.replace(".Presentation", "")),
            None if request.method == "POST" => "tei/N18-3011.tei.xml".into(),
            None => format!("papers{}", request.path),
        };
        Reply::file(&real_data("documents").join(file))
    });
    let (sandbox, url) = (with_documents(), &server.url);
    let call = format!("data crawl real/anthology -o pairs --delay 0 --url {url}");
    sandbox.fails(
        &call,
        &[
            "P17-1104.Presentation.pdf has the checksum",
            "177 pairs are missing",
        ],
    );
    for folder in ["papers", "slides"] {
        assert_eq!(
            fs::read_dir(sandbox.path("pairs").join(folder))
                .unwrap()
                .count(),
            1
        );
        assert!(
            sandbox
                .path(&format!("pairs/{folder}/P19-1419.pdf"))
                .is_file()
        );
    }
    let through_grobid = sandbox.json(&format!("parse real/papers/N18-3011.pdf --grobid {url}"));
    assert_eq!(
        through_grobid,
        sandbox.json("parse real/tei/N18-3011.tei.xml")
    );
}

#[test]
#[ignore = "needs PAPERDECK_TEST_DATA"]
fn real_pairs_make_a_dataset_that_trains_and_is_scored() {
    let (sandbox, split) = (with_documents(), "--data set --split test");
    assert_mentions(
        &sandbox.succeeds("data build real -o set").stdout,
        &["5 train, 1 validation, 1 test"],
    );
    sandbox.succeeds(
        "train quick --data set -o run --set model=@led --set max_steps=2 --set preview=false",
    );
    sandbox.succeeds(&format!("predict --model run {split} -o led.jsonl"));
    sandbox.succeeds(&format!("predict --model ranker {split} -o ranker.jsonl"));
    let reports: Value = sandbox.json(&format!("evaluate led.jsonl ranker.jsonl {split} --json"));
    assert!(
        reports[1]["overall"]["rouge1"]["f1"].as_f64().unwrap() > 0.2,
        "{reports}"
    );
}
