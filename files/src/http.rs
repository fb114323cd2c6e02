//! HTTP with the system's TLS roots and proxy settings, timeouts and a few retries.

use std::io::Read;
use std::path::Path;
use std::time::{Duration, SystemTime};

pub use ureq::Response;

use crate::{FileError, StagedFile, progress};

const ATTEMPTS: u32 = 3;
const MOST_REDIRECTS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("{url} answered with status {status}")]
    Status {
        url: String,
        status: u16,
        retry_after: Option<Duration>,
        /// The start of the answer's body.
        message: String,
    },
    #[error("{url} is larger than the limit of {} MiB", most >> 20)]
    TooLarge { url: String, most: usize },
    #[error("cannot reach {url} ({cause})")]
    Unreachable { url: String, cause: String },
    #[error(transparent)]
    File(#[from] FileError),
}

pub struct Client {
    agent: ureq::Agent,
    token: Option<String>,
}

impl Client {
    /// `token` goes only to the host that a request names, never to one that it redirects to.
    pub fn new(token: Option<String>) -> Self {
        let agent = ureq::builder()
            .user_agent(concat!("paperdeck/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Duration::from_secs(15))
            .timeout_read(Duration::from_secs(300))
            .redirects(0)
            .build();
        Self { agent, token }
    }

    /// The headers of `url`. A redirect to another host is returned, not followed.
    pub fn head(&self, url: &str) -> Result<Response, HttpError> {
        retrying(|| self.request("HEAD", url))
    }

    /// Saves `url` as `path`, whole or not at all. With a `label`, shows a bar.
    pub fn download(&self, url: &str, path: &Path, label: Option<&str>) -> Result<(), HttpError> {
        retrying(|| {
            let response = self.request("GET", url)?;
            let size = response
                .header("content-length")
                .and_then(|it| it.parse().ok());
            let bar = label.map(|label| progress::bytes(label, size.unwrap_or(0)));
            let (mut body, mut file) = (response.into_reader(), StagedFile::new(path)?);
            let mut chunk = vec![0; 1 << 18];
            loop {
                let count = body.read(&mut chunk).map_err(|it| unreachable(url, it))?;
                if count == 0 {
                    return Ok(file.commit()?);
                }
                file.write(&chunk[..count])?;
                bar.iter().for_each(|bar| bar.inc(count as u64));
            }
        })
    }

    /// The body of `url`, in one attempt.
    pub fn get(&self, url: &str, most: usize) -> Result<Vec<u8>, HttpError> {
        body(url, self.request("GET", url)?, most)
    }

    /// The body of the answer, in one attempt.
    pub fn post(
        &self,
        url: &str,
        content_type: &str,
        content: &[u8],
        most: usize,
    ) -> Result<Vec<u8>, HttpError> {
        let request = self.agent.post(url).set("content-type", content_type);
        match request
            .send_bytes(content)
            .map_err(|it| describe(url, it))?
        {
            moved if moved.status() / 100 == 3 => Err(refusal(url, moved)),
            response => body(url, response, most),
        }
    }

    fn request(&self, method: &str, url: &str) -> Result<Response, HttpError> {
        let parse = |url: &str| {
            let parsed = self.agent.get(url).request_url();
            parsed
                .map(|it| it.as_url().clone())
                .map_err(|it| unreachable(url, it))
        };
        let mut address = parse(url)?;
        let origin = address.origin();
        for _ in 0..=MOST_REDIRECTS {
            let mut request = self.agent.request_url(method, &address);
            if let Some(token) = self.token.as_ref().filter(|_| address.origin() == origin) {
                request = request.set("authorization", &format!("Bearer {token}"));
            }
            // Without compression, the length and the entity tag are the file's own.
            let response = (request.set("accept-encoding", "identity").call())
                .map_err(|error| describe(url, error))?;
            let redirect = response
                .header("location")
                .filter(|_| response.status() / 100 == 3);
            let Some(location) = redirect else {
                return Ok(response);
            };
            address = address.join(location).map_err(|it| unreachable(url, it))?;
            if method == "HEAD" && address.origin() != origin {
                return Ok(response);
            }
        }
        Err(unreachable(url, "too many redirects"))
    }
}

fn body(url: &str, response: Response, most: usize) -> Result<Vec<u8>, HttpError> {
    let mut bytes = Vec::new();
    let mut reader = response.into_reader().take(most as u64 + 1);
    reader
        .read_to_end(&mut bytes)
        .map_err(|it| unreachable(url, it))?;
    if bytes.len() > most {
        let url = url.to_owned();
        return Err(HttpError::TooLarge { url, most });
    }
    Ok(bytes)
}

fn refusal(url: &str, response: Response) -> HttpError {
    const LONGEST_MESSAGE: u64 = 400;
    let status = response.status();
    let retry_after = response.header("retry-after").and_then(|value| {
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        let seconds = value.trim().parse().map(Duration::from_secs).ok();
        seconds.or_else(|| httpdate::parse_http_date(value).ok().map(until))
    });
    let mut message = Vec::new();
    // The status says enough if the body breaks off.
    let _ = response
        .into_reader()
        .take(LONGEST_MESSAGE)
        .read_to_end(&mut message);
    HttpError::Status {
        url: url.to_owned(),
        status,
        retry_after,
        message: String::from_utf8_lossy(&message).into_owned(),
    }
}

fn describe(url: &str, error: ureq::Error) -> HttpError {
    match error {
        ureq::Error::Status(_, response) => refusal(url, response),
        ureq::Error::Transport(transport) => match std::error::Error::source(&transport) {
            Some(source) => unreachable(url, source),
            None => unreachable(url, transport.message().unwrap_or("no answer")),
        },
    }
}

fn unreachable(url: &str, cause: impl ToString) -> HttpError {
    HttpError::Unreachable {
        url: url.to_owned(),
        cause: cause.to_string(),
    }
}

fn retrying<T>(attempt: impl Fn() -> Result<T, HttpError>) -> Result<T, HttpError> {
    for failures in 1..ATTEMPTS {
        match attempt() {
            Err(
                HttpError::Unreachable { .. }
                | HttpError::Status {
                    status: 429 | 500..,
                    ..
                },
            ) => {
                std::thread::sleep(Duration::from_millis(300) * failures);
            }
            result => return result,
        }
    }
    attempt()
}
