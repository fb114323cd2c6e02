//! Models by hub name, against a loopback server.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::server::{Reply, Request, Server};
use crate::support::*;

const COMMIT: &str = "0123abcd";
const LOSS: &str = "loss --model acme/tiny @pairs.jsonl";

fn file_of(request: &Request) -> &str {
    request.path.rsplit('/').next().unwrap()
}

fn tiny_hub(request: &Request) -> Reply {
    let known = request.path.starts_with("/acme/tiny/resolve/");
    let mut reply =
        Reply::file(&fixture(if known { "led" } else { "none" }).join(file_of(request)));
    let tag = file_of(request).replace(['.', '_'], "");
    reply.headers = vec![
        ("x-repo-commit", COMMIT.into()),
        ("etag", format!("\"{tag}\"")),
    ];
    reply
}

fn online(url: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("HF_HUB_OFFLINE", "0").set("HF_ENDPOINT", url);
    sandbox
}

#[test]
fn a_model_is_downloaded_once_into_the_standard_cache() {
    let hub = Server::start(tiny_hub);
    let mut sandbox = online(&hub.url);
    let expected = sandbox.lines("loss --model @led @pairs.jsonl");
    assert_eq!(sandbox.lines(LOSS), expected);
    let root = "hf/hub/models--acme--tiny";
    assert_eq!(sandbox.read(&format!("{root}/refs/main")), COMMIT);
    let config = sandbox.read(&format!("{root}/snapshots/{COMMIT}/config.json"));
    assert_eq!(config, sandbox.read(&format!("{root}/blobs/configjson")));
    hub.take_requests();
    assert_eq!(sandbox.lines(LOSS), expected);
    assert_eq!(sandbox.set("HF_HUB_OFFLINE", "1").lines(LOSS), expected);
    assert!(hub.take_requests().is_empty());
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_its_file_store() {
    let store = Server::start(tiny_hub);
    let store_url = store.url.clone();
    let hub = Server::start(move |request| {
        let mut reply = tiny_hub(request);
        if file_of(request) == "model.safetensors" {
            (reply.status, reply.body) = (302, Vec::new());
            reply.headers = vec![
                ("location", format!("{store_url}{}", request.path)),
                ("x-linked-etag", "\"big\"".into()),
            ];
        }
        reply
    });
    online(&hub.url).set("HF_TOKEN", "secret").succeeds(LOSS);
    assert!(
        hub.take_requests()
            .iter()
            .all(|it| it.authorization.as_deref() == Some("Bearer secret"))
    );
    let [download] = &store.take_requests()[..] else {
        panic!("one download")
    };
    assert_eq!(download.authorization, None);
}

#[test]
fn a_cut_download_is_not_kept_and_the_next_run_recovers() {
    let attempts = AtomicUsize::new(0);
    let hub = Server::start(move |request| {
        let mut reply = tiny_hub(request);
        let is_weights = request.method == "GET" && file_of(request) == "model.safetensors";
        if is_weights && attempts.fetch_add(1, Ordering::Relaxed) < 4 {
            reply.withheld = reply.body.split_off(1000).len();
        }
        reply
    });
    let sandbox = online(&hub.url);
    sandbox.fails(LOSS, &["cannot download acme/tiny", "model.safetensors"]);
    sandbox.succeeds(LOSS);
}

#[test]
fn each_way_of_not_getting_a_model_says_what_to_do() {
    Sandbox::new().fails(LOSS, &["acme/tiny", "HF_HUB_OFFLINE"]);
    online(&Server::silent()).fails(LOSS, &["cannot download acme/tiny", "network"]);
    let hub = Server::start(tiny_hub);
    online(&hub.url).fails(
        "loss --model acme/other @pairs.jsonl",
        &["acme/other", "404", "HF_TOKEN"],
    );
    let portal = Server::start(|_| Reply::file(&fixture("pairs.jsonl")));
    online(&portal.url).fails(LOSS, &["x-repo-commit", "HF_ENDPOINT"]);
}
