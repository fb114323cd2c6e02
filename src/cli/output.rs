//! Results on stdout; notes, warnings and errors on stderr.

use std::io::{self, Write};

use anyhow::{Context, Result};
use log::{Level, LevelFilter, Log, Metadata, Record};
use paperdeck_files::progress;
use serde::Serialize;

/// The other end of the pipe has read all it wants, as `head` does. That is no failure.
#[derive(Debug)]
pub struct ReaderGone;

impl std::fmt::Display for ReaderGone {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("standard output was closed")
    }
}

impl std::error::Error for ReaderGone {}

/// Prints `text` with one line end.
pub fn print(text: &str) -> Result<()> {
    match progress::suspend(|| writeln!(io::stdout(), "{}", text.trim_end_matches('\n'))) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderGone.into()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn print_json_line(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string(value)?)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

pub fn start_logging(quiet: bool) {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(if quiet {
            LevelFilter::Warn
        } else {
            LevelFilter::Info
        });
    }
    if !quiet {
        progress::show();
    }
}

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("paperdeck")
    }

    fn log(&self, record: &Record<'_>) {
        let prefix = match record.level() {
            Level::Error => "error: ",
            Level::Warn => "warning: ",
            _ => "",
        };
        if self.enabled(record.metadata()) {
            // With stderr gone there is nowhere left to report to.
            let _ = progress::suspend(|| writeln!(io::stderr(), "{prefix}{}", record.args()));
        }
    }

    fn flush(&self) {}
}
