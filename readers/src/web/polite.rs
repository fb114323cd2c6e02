//! Downloads that keep their distance, and wait when the server asks.

use std::thread::sleep;
use std::time::{Duration, Instant};

use paperdeck_files::http::{Client, HttpError};

use crate::limits::MOST_BYTES;

const ATTEMPTS: u32 = 3;
/// A server that asks for more is not waited for, and not asked again.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

pub struct Polite {
    client: Client,
    pause: Duration,
    next: Instant,
}

impl Polite {
    /// `pause` lies between the end of one request and the start of the next.
    pub fn new(pause: Duration) -> Self {
        Self {
            client: Client::new(None),
            pause,
            next: Instant::now(),
        }
    }

    pub fn get(&mut self, url: &str) -> Result<Vec<u8>, HttpError> {
        let mut attempt = 1;
        loop {
            sleep(self.next.saturating_duration_since(Instant::now()));
            let result = self.client.get(url, MOST_BYTES);
            let backoff = Duration::from_millis(500) * attempt;
            let wait = match &result {
                Err(HttpError::Status {
                    status: 429 | 500..,
                    retry_after,
                    ..
                }) => Some(retry_after.unwrap_or(backoff)),
                Err(HttpError::Unreachable { .. }) => Some(backoff),
                _ => None,
            };
            let wait = wait.filter(|&it| it <= LONGEST_WAIT);
            self.next = Instant::now() + self.pause.max(wait.unwrap_or_default());
            if wait.is_none() || attempt == ATTEMPTS {
                return result;
            }
            attempt += 1;
        }
    }

    /// Whether the server said to stay away for longer than is waited.
    pub fn is_turned_away(error: &HttpError) -> bool {
        matches!(error, HttpError::Status { retry_after: Some(wait), .. } if *wait > LONGEST_WAIT)
    }
}
