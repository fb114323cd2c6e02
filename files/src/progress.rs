//! Progress bars on stderr. They show only on a terminal.

use std::sync::LazyLock;

pub use indicatif::ProgressBar;
use indicatif::{MultiProgress, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Hidden until a program asks, so that a library call draws nothing.
static BARS: LazyLock<MultiProgress> =
    LazyLock::new(|| MultiProgress::with_draw_target(ProgressDrawTarget::hidden()));

pub fn show() {
    BARS.set_draw_target(ProgressDrawTarget::stderr());
}

/// Runs `print` with the bars out of its way.
pub fn suspend<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}

pub fn counter(label: &str, total: usize) -> ProgressBar {
    bar(label, total as u64, "{pos}/{len}")
}

pub fn bytes(label: &str, total: u64) -> ProgressBar {
    bar(label, total, "{bytes}/{total_bytes}")
}

fn bar(label: &str, total: u64, amounts: &str) -> ProgressBar {
    let template = format!("{{prefix}} [{{bar:24}}] {amounts}, {{eta}} left {{wide_msg}}");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
    bar.set_length(total);
    BARS.add(
        bar.with_style(style.progress_chars("=> "))
            .with_prefix(label.to_owned()),
    )
}
