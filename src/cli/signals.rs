//! Ctrl-C and SIGTERM, while a model is in training, save a checkpoint before the program ends.

use std::sync::Arc;

use anyhow::Result;
use paperdeck_train::Stop;

#[cfg(unix)]
pub fn stop_on_signal() -> Result<Arc<Stop>> {
    use std::time::{Duration, Instant};

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    // `timeout` and job schedulers signal both a process and its group, so one signal comes twice.
    const ECHO: Duration = Duration::from_millis(300);

    let (stop, mut signals) = (Arc::<Stop>::default(), Signals::new([SIGINT, SIGTERM])?);
    let shared = Arc::clone(&stop);
    std::thread::spawn(move || {
        let mut first: Option<Instant> = None;
        for signal in &mut signals {
            let ends_now = match first {
                Some(first) => signal == SIGINT && first.elapsed() > ECHO,
                None => !shared.request(),
            };
            if ends_now {
                let _ = emulate_default_handler(signal);
            } else if first.is_none() {
                first = Some(Instant::now());
                log::warn!(
                    "saving a checkpoint after this step; Ctrl-C stops at once, without one"
                );
            }
        }
    });
    Ok(stop)
}

#[cfg(not(unix))]
pub fn stop_on_signal() -> Result<Arc<Stop>> {
    Ok(Arc::default())
}
