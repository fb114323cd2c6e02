//! A client for a GROBID server.

use std::time::Duration;

use paperdeck_data::{Document, printable};
use paperdeck_files::decode;
use paperdeck_files::http::{Client, HttpError};

use super::is_address;
use crate::tei;

const PATH: &str = "/api/processFulltextDocument";
const ATTEMPTS: u32 = 3;
/// What GROBID's manual asks of a client that finds it busy.
const WAITS: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(10)];
const MOST_ANSWER_BYTES: usize = 64 << 20;
const FIELDS: [(&str, &str); 4] = [
    // Otherwise it looks the paper up at an outside service.
    ("consolidateHeader", "0"),
    ("consolidateCitations", "0"),
    ("teiCoordinates", "figure"),
    ("teiCoordinates", "p"),
];

#[derive(Clone, Debug)]
pub struct Grobid {
    url: String,
}

impl std::str::FromStr for Grobid {
    type Err = String;

    fn from_str(server: &str) -> Result<Self, String> {
        if !is_address(server) {
            return Err("write the server's address as http://localhost:8070".into());
        }
        let server = server
            .trim_end_matches('/')
            .trim_end_matches(PATH)
            .trim_end_matches("/api");
        Ok(Self {
            url: format!("{server}{PATH}"),
        })
    }
}

impl Grobid {
    pub(crate) fn process(&self, pdf: &[u8]) -> Result<Document, String> {
        let answer = self.ask(pdf)?;
        let nothing =
            || "nothing extracted by GROBID; if it is a scan, run OCR on it first".to_owned();
        if answer.is_empty() {
            return Err(nothing());
        }
        let paper = decode(&answer).and_then(|text| tei::read(&text));
        let paper = paper.map_err(|problem| format!("the answer of {} {problem}", self.url))?;
        if paper.has_text() {
            Ok(paper)
        } else {
            Err(nothing())
        }
    }

    fn ask(&self, pdf: &[u8]) -> Result<Vec<u8>, String> {
        // A file cannot well hold its own checksum.
        let boundary = format!("paperdeck-boundary-{:08x}", crc32fast::hash(pdf));
        let (form, kind) = (
            form(pdf, &boundary),
            format!("multipart/form-data; boundary={boundary}"),
        );
        for attempt in 1..=ATTEMPTS {
            match Client::new(None).post(&self.url, &kind, &form, MOST_ANSWER_BYTES) {
                Ok(answer) => return Ok(answer),
                Err(HttpError::Status {
                    status: 503,
                    retry_after,
                    ..
                }) if attempt < ATTEMPTS => {
                    let wait = retry_after.unwrap_or_default().clamp(WAITS[0], WAITS[1]);
                    log::info!("GROBID is busy; asking again in {} s", wait.as_secs());
                    std::thread::sleep(wait);
                }
                Err(HttpError::Status { status: 503, .. }) => {}
                Err(HttpError::Status {
                    status, message, ..
                }) => {
                    return Err(format!(
                        "GROBID at {} answered {status}: {}",
                        self.url,
                        printable(&message)
                    ));
                }
                Err(cause) => return Err(format!("{cause}; start GROBID there, or drop --grobid")),
            }
        }
        Err(format!(
            "GROBID at {} was busy (503) {ATTEMPTS} times; try later, or with fewer --threads",
            self.url
        ))
    }
}

fn form(pdf: &[u8], boundary: &str) -> Vec<u8> {
    let part =
        |name: &str| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
    let fields: String = FIELDS
        .map(|(name, value)| format!("{}\r\n\r\n{value}\r\n", part(name)))
        .concat();
    let file = format!(
        "{}; filename=\"paper.pdf\"\r\nContent-Type: application/pdf\r\n\r\n",
        part("input")
    );
    [
        fields.as_bytes(),
        file.as_bytes(),
        pdf,
        format!("\r\n--{boundary}--\r\n").as_bytes(),
    ]
    .concat()
}
