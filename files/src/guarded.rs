//! Runs another crate's parser on a stranger's file, so that its panic or endless loop is an error.

use std::any::Any;
use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

const THREAD: &str = "paperdeck-guarded";
/// Parsers recurse into nested objects.
const STACK_BYTES: usize = 64 << 20;

/// Work that overruns `limit` is left behind on its thread.
pub fn run<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, String> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |cause| {
            if thread::current().name() != Some(THREAD) {
                report(cause);
            }
        }));
    });
    let (sender, receiver) = mpsc::channel();
    let builder = thread::Builder::new()
        .name(THREAD.into())
        .stack_size(STACK_BYTES);
    let worker = builder
        .spawn(move || drop(sender.send(work())))
        .map_err(|cause| format!("cannot be read: {cause}"))?;
    receiver
        .recv_timeout(limit)
        .map_err(|failure| match failure {
            RecvTimeoutError::Timeout => {
                format!(
                    "takes longer to read than the limit of {} s",
                    limit.as_secs()
                )
            }
            RecvTimeoutError::Disconnected => {
                let cause = worker.join().err().unwrap_or_else(|| Box::new(()));
                format!("{BROKE} ({}); get or save it again", panic_message(&*cause))
            }
        })
}

pub fn panic_message(cause: &(dyn Any + Send)) -> &str {
    let text = cause.downcast_ref::<String>().map(String::as_str);
    (text.or(cause.downcast_ref::<&str>().copied())).unwrap_or("no reason")
}

/// Starts the error of work that panicked.
pub const BROKE: &str = "is damaged in a way that stopped its parser";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_and_an_overrun_are_errors() {
        let long = Duration::from_secs(60);
        assert_eq!(run(long, || 7), Ok(7));
        let error = run::<()>(long, || panic!("index {}", 3)).unwrap_err();
        assert!(error.contains("(index 3)"), "{error}");
        let (_held, never) = mpsc::channel::<()>();
        let error = run(Duration::ZERO, move || never.recv()).unwrap_err();
        assert!(error.contains("takes longer"));
    }
}
