//! A loopback HTTP server that stands in for the hub, the Anthology, GROBID and a dataset's host.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Instant;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub authorization: Option<String>,
    pub user_agent: Option<String>,
    pub body: Vec<u8>,
    pub time: Instant,
}

impl Request {
    fn read(mut stream: impl BufRead) -> Self {
        let lines = stream.by_ref().lines().map_while(Result::ok);
        let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            let mut headers = lines.iter().filter_map(|line| line.split_once(": "));
            headers
                .find(|it| it.0.eq_ignore_ascii_case(name))
                .map(|it| it.1.to_owned())
        };
        let mut body = vec![0; header("content-length").map_or(0, |it| it.parse().unwrap())];
        stream.read_exact(&mut body).unwrap();
        let words: Vec<_> = lines[0].split(' ').collect();
        Self {
            method: words[0].to_owned(),
            path: words[1].to_owned(),
            authorization: header("authorization"),
            user_agent: header("user-agent"),
            body,
            time: Instant::now(),
        }
    }
}

#[derive(Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// Bytes that the length header promises and that never come.
    pub withheld: usize,
}

impl Reply {
    pub fn of(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            body: body.into(),
            ..Self::default()
        }
    }

    pub fn file(path: &std::path::Path) -> Self {
        let body = std::fs::read(path).ok();
        Self {
            status: if body.is_some() { 200 } else { 404 },
            body: body.unwrap_or_default(),
            ..Self::default()
        }
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Serves until the test process ends.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = Request::read(BufReader::new(&stream));
                let reply = answer(&request);
                seen.lock().unwrap().push(request.clone());
                let length = reply.body.len() + reply.withheld;
                let mut head = format!(
                    "HTTP/1.1 {} X\r\nconnection: close\r\ncontent-length: {length}\r\n",
                    reply.status
                );
                for (name, value) in &reply.headers {
                    head += &format!("{name}: {value}\r\n");
                }
                let body = if request.method == "HEAD" {
                    &[][..]
                } else {
                    &reply.body
                };
                // The client may hang up first.
                let _ = stream.write_all(&[head.as_bytes(), b"\r\n", body].concat());
            }
        });
        Self { url, requests }
    }

    /// Accepts each connection and drops it, as a broken network would.
    pub fn silent() -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || listener.incoming().for_each(drop));
        url
    }

    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}
