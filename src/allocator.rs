//! The binary's allocator. A training step frees and allocates gigabytes, and faulting those pages
//! in again can cost as much as the step's arithmetic, so freed memory is kept for reuse.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Call it before any thread starts.
#[allow(unsafe_code)]
pub fn keep_freed_memory() {
    // `mi_option_purge_delay`, which the bindings do not name; -1 is never.
    const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
    if std::env::var_os("MIMALLOC_PURGE_DELAY").is_some() {
        return;
    }
    // SAFETY: setting an option is unsound only while other threads allocate.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, -1) };
}
