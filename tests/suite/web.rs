//! Papers by address and id, and through GROBID, on a loopback server.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::server::{Reply, Server};
use crate::support::*;

const PAPER: &str = "^examples/paper.pdf";

fn tei() -> Reply {
    Reply::file(&fixture("documents/paper.tei.xml"))
}

#[test]
fn a_paper_is_fetched_by_address_or_id() {
    let server = Server::start(|request| match &*request.path {
        "/pdf/2101.00001v2" | "/P19-1419.pdf" | "/any" => Reply::file(&repository(&PAPER[1..])),
        "/page" => Reply::of(200, "<html><body>Sign in</body></html>"),
        _ => Reply::of(404, ""),
    });
    let (mut sandbox, url) = (Sandbox::new(), &server.url);
    sandbox
        .set("PAPERDECK_ARXIV_URL", url)
        .set("PAPERDECK_ANTHOLOGY_URL", url);
    let local = sandbox.json(&format!("parse {PAPER}"));
    for input in ["arXiv:2101.00001v2", "P19-1419", &format!("{url}/any")] {
        assert_eq!(sandbox.json(&format!("parse {input}")), local);
    }
    sandbox.succeeds("slides 2101.00001v2 P19-1419 -o decks --format html");
    assert_mentions(
        &sandbox.read("decks/2101.00001v2.html"),
        &["data:image/png"],
    );
    sandbox.fails("parse P19-9999", &["P19-9999", "404"]);
    sandbox.fails(&format!("parse {url}/page"), &["web page"]);
}

#[test]
fn grobid_gets_the_pdf_and_no_leave_to_look_it_up() {
    let (server, sandbox) = (Server::start(|_| tei()), Sandbox::new());
    let deck = sandbox.json(&format!(
        "slides {PAPER} --grobid {}/ --format json",
        server.url
    ));
    assert_eq!(deck["title"], "Turning Compost");
    let [request] = &server.take_requests()[..] else {
        panic!("not one request")
    };
    assert_eq!(
        (&*request.method, &*request.path),
        ("POST", "/api/processFulltextDocument")
    );
    assert_mentions(
        &String::from_utf8_lossy(&request.body),
        &["name=\"consolidateHeader\"\r\n\r\n0\r\n", "name=\"input\""],
    );
    let pdf = fs::read(repository(&PAPER[1..])).unwrap();
    assert!(request.body.windows(pdf.len()).any(|it| it == pdf));
    sandbox.refuses(&format!("parse {PAPER} --grobid localhost"), &["http://"]);
}

#[test]
fn a_busy_grobid_is_asked_again_after_five_seconds() {
    let calls = AtomicUsize::new(0);
    let server = Server::start(move |_| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => Reply::of(503, "<html>Busy</html>"),
        _ => tei(),
    });
    assert_eq!(
        Sandbox::new().json(&format!("parse {PAPER} --grobid {}", server.url))["title"],
        "Turning Compost"
    );
    let requests = server.take_requests();
    assert!((requests[1].time - requests[0].time).as_secs() >= 5);
}

#[test]
fn a_failing_grobid_leaves_no_deck() {
    let sandbox = Sandbox::new();
    for (status, body, message, requests) in [
        (204, "", "nothing extracted", 1),
        (
            500,
            "[NO_BLOCKS] PDF parsing resulted in empty content",
            "[NO_BLOCKS] PDF parsing",
            1,
        ),
        (200, "<html>A proxy's page", "not valid XML", 1),
        (503, "<html>Busy</html>", "busy (503) 3 times", 3),
    ] {
        let server = Server::start(move |_| Reply::of(status, body));
        sandbox.fails(
            &format!("slides {PAPER} --grobid {} -o talk.md", server.url),
            &["paper.pdf", message],
        );
        assert_eq!(server.take_requests().len(), requests);
    }
    assert!(!sandbox.path("talk.md").exists());
}
