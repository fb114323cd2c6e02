//! `data crawl` and `data build`.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::server::{Reply, Server};
use crate::support::*;

fn document(name: &str) -> Vec<u8> {
    fs::read(fixture("documents").join(name)).unwrap()
}

/// `url` is the paper's id, and `talk` an attachment whose listed checksum is `listed`'s.
fn listing(url: &str, talk: &str, listed: &str) -> String {
    let [paper, slides] = ["roman.pdf", listed].map(|it| crc32fast::hash(&document(it)));
    format!(
        r#"<paper id="9"><url hash="{paper:08x}">{url}</url><attachment type="poster">no.pdf</attachment><attachment type="Presentation" hash="{slides:08x}">{talk}</attachment></paper>"#
    )
}

fn volume(listings: &[String]) -> String {
    format!(
        r#"<collection id="X99"><volume id="1">{}<paper id="7"><url>X99-7</url></paper></volume></collection>"#,
        listings.concat()
    )
}

fn serve(path: &str) -> Reply {
    match path.strip_prefix("/attachments/") {
        Some("error.pdf") => Reply::of(200, "<html>Not found</html>"),
        Some(name) => Reply::file(&fixture("documents").join(name)),
        None => Reply::of(200, document("roman.pdf")),
    }
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let files = paperdeck_readers::collect::files_in(&sandbox.path(folder)).unwrap();
    files
        .iter()
        .map(|it| it.file_name().unwrap().display().to_string())
        .collect()
}

#[test]
fn a_crawl_keeps_only_checked_files_and_goes_on_where_it_stopped() {
    let (server, sandbox) = (
        Server::start(|request| serve(&request.path)),
        Sandbox::new(),
    );
    let listings = [
        listing("X99-1", "talk.pdf", "talk.pdf"),
        listing("../../X99-2", "talk.pptx", "talk.pptx"),
        listing(
            &format!("{}/elsewhere", server.url),
            &format!("{}/attachments/talk.pdf", server.url),
            "talk.pdf",
        ),
        listing("X99-4", "error.pdf", "talk.pdf"),
        listing("X99-5", "talk.pdf", "talk.pptx"),
        listing("X99-6", "gone.pdf", "talk.pdf"),
    ];
    sandbox.write("X99.xml", volume(&listings));
    let call = format!(
        "data crawl X99.xml -o in/pairs --delay 0 --url {}",
        server.url
    );
    sandbox.fails(
        &call,
        &[
            "X99-4: ",
            "neither a PDF nor a PPTX",
            "X99-5: ",
            "checksum",
            "X99-6: ",
            "404",
            "3 pairs are missing",
        ],
    );
    assert_eq!(
        names(&sandbox, "in/pairs/slides"),
        ["X99-1-9.pdf", "X99-1.pdf", "X99-2.pptx"]
    );
    assert_eq!(
        names(&sandbox, "in/pairs/papers"),
        ["X99-1-9.pdf", "X99-1.pdf", "X99-2.pdf"]
    );
    assert_eq!(
        (names(&sandbox, "."), names(&sandbox, "in")),
        (vec!["X99.xml".into(), "in".into()], vec!["pairs".into()])
    );
    assert!(
        server.take_requests().iter().all(|it| it
            .user_agent
            .as_ref()
            .unwrap()
            .starts_with("paperdeck/"))
    );

    sandbox.write("in/pairs/papers/X99-1.pdf", &document("roman.pdf")[..999]);
    assert_mentions(
        &sandbox.succeeds(&format!("{call} --limit 3")).stdout,
        &["1 pairs downloaded, 2 there already"],
    );
    assert_eq!(
        server
            .take_requests()
            .iter()
            .map(|it| &it.path)
            .collect::<Vec<_>>(),
        ["/X99-1.pdf"]
    );
}

#[test]
fn a_crawl_pauses_and_waits_as_long_as_it_is_told() {
    let is_busy = AtomicBool::new(true);
    let server = Server::start(move |request| match &*request.path {
        "/xml/X99.xml" => Reply::of(200, volume(&[listing("X99-1", "talk.pdf", "talk.pdf")])),
        _ if is_busy.swap(false, Ordering::Relaxed) => Reply {
            headers: vec![("Retry-After", "2".into())],
            ..Reply::of(429, "")
        },
        path => serve(path),
    });
    let url = &server.url;
    Sandbox::new().succeeds(&format!(
        "data crawl X99 -o pairs --delay 0.3 --url {url} --volumes-url {url}/xml"
    ));
    let gaps: Vec<_> = server
        .take_requests()
        .windows(2)
        .map(|it| (it[1].time - it[0].time).as_millis())
        .collect();
    assert!(matches!(gaps[..], [(300..), (2000..), (300..)]), "{gaps:?}");
}

#[test]
fn a_crawl_stops_when_it_is_turned_away() {
    let server = Server::start(|_| Reply {
        headers: vec![("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT".into())],
        ..Reply::of(503, "")
    });
    let sandbox = Sandbox::new();
    sandbox.write(
        "X99.xml",
        volume(&["X99-1", "X99-2"].map(|id| listing(id, "talk.pdf", "talk.pdf"))),
    );
    sandbox.fails(
        &format!("data crawl X99.xml -o pairs --url {}", server.url),
        &["the crawl stopped", "503"],
    );
    assert_eq!(server.take_requests().len(), 1);
    sandbox.fails(
        "data crawl @documents/paper.tei.xml -o pairs",
        &["not the Anthology's XML"],
    );
}

#[test]
fn a_build_skips_bad_pairs_and_records_its_split() {
    let sandbox = Sandbox::new();
    for id in 0..12 {
        sandbox.write(
            &format!("pairs/papers/2020.x-{id}.1.MD"),
            document("paper.md"),
        );
        sandbox.write(
            &format!("pairs/slides/2020.x-{id}.1.pptx"),
            document("talk.pptx"),
        );
    }
    sandbox.write("pairs/papers/lone.pdf", document("roman.pdf"));
    sandbox.write("pairs/papers/shut.pdf", document("roman.pdf"));
    sandbox.write("pairs/slides/shut.pdf", document("locked.pdf"));
    let output = sandbox.succeeds("data build pairs -o a");
    assert_mentions(&output.stdout, &["10 train, 1 validation, 1 test"]);
    assert_mentions(
        &output.stderr,
        &["lone.pdf: has no talk", "shut.pdf: password needed"],
    );
    let origin = &read_json(&sandbox.path("a/dataset.json"))["origin"];
    assert_eq!(
        (
            &origin["seed"],
            origin["skipped"].as_object().unwrap().len()
        ),
        (&json!(42), 2)
    );
    sandbox.succeeds("data build pairs -o b --threads 1");
    sandbox.succeeds("data build pairs -o c --seed 7");
    assert_eq!(sandbox.read("a/train.jsonl"), sandbox.read("b/train.jsonl"));
    assert_ne!(sandbox.read("a/train.jsonl"), sandbox.read("c/train.jsonl"));
    sandbox.fails("data build pairs -o a", &["already exists"]);
    sandbox.fails("data build pairs/papers -o d", &["no readable pair"]);

    let stats = sandbox.json("data stats a --tokenizer @led --json --plot symbols.svg");
    assert_eq!(
        (
            &stats["splits"]["train"]["slides"],
            &stats["sentences_per_slide"]
        ),
        (&json!(40), &json!(1.5))
    );
    assert_eq!(stats["sentences_per_section"], 0.8);
    assert_mentions(
        &sandbox.read("symbols.svg"),
        &["Papers", "Slides", "conclusion", "</svg>"],
    );
}

#[test]
fn pairs_are_found_side_by_side_and_in_folders_of_their_own() {
    let sandbox = Sandbox::new();
    for (paper, talk) in [
        ("a.pdf", "a.Presentation.pdf"),
        ("b.pdf", "b_slides.PDF"),
        ("c/paper.pdf", "c/talk.pdf"),
    ] {
        sandbox.write(&format!("pairs/{paper}"), document("roman.pdf"));
        sandbox.write(&format!("pairs/{talk}"), document("talk.pdf"));
    }
    assert_mentions(
        &sandbox.succeeds("data build pairs -o set").stdout,
        &["1 train, 1 validation, 1 test"],
    );
}
