//! How another thread asks training to save a checkpoint and end.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Default)]
pub struct Stop {
    is_heeded: AtomicBool,
    is_requested: AtomicBool,
}

impl Stop {
    /// Returns false if no model is in training, so that there is nothing to wait for.
    pub fn request(&self) -> bool {
        self.is_requested.store(true, SeqCst);
        self.is_heeded.load(SeqCst)
    }

    pub fn is_requested(&self) -> bool {
        self.is_requested.load(SeqCst)
    }

    pub(crate) fn heeded_during<T>(&self, work: impl FnOnce() -> T) -> T {
        self.is_heeded.store(true, SeqCst);
        let result = work();
        self.is_heeded.store(false, SeqCst);
        result
    }
}
