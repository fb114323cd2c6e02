//! The binary's allocator.
//!
//! A training step frees and allocates gigabytes. If they go back to the kernel, faulting them in
//! again costs about as much as the step's arithmetic. So with glibc, tensors come from one heap
//! that never shrinks, on huge pages. mimalloc can be told to keep its memory too, but it rounds
//! large blocks up so far that training needs a fifth more; it serves the small ones.
#![allow(unsafe_code)]

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::sync::atomic::{AtomicUsize, Ordering};

    use mimalloc::MiMalloc;

    const LARGE: usize = 1 << 18;
    const CACHE_LINE: usize = 64;
    const HUGE_PAGE: usize = 2 << 20;
    /// The heap grows by this much more than is asked, so that few huge pages are cut by its end.
    const GROWTH: i32 = 128 << 20;

    struct BySize;

    #[global_allocator]
    static ALLOCATOR: BySize = BySize;

    fn large(layout: Layout) -> Option<Layout> {
        (layout.size() >= LARGE).then(|| layout.align_to(CACHE_LINE).unwrap_or(layout))
    }

    // SAFETY: a block's layout alone decides which allocator serves it, and with what layout, so
    // it returns to the one that it came from.
    unsafe impl GlobalAlloc for BySize {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            // SAFETY: the caller's promises are passed on.
            unsafe {
                match large(layout) {
                    Some(layout) => on_huge_pages(System.alloc(layout)),
                    None => MiMalloc.alloc(layout),
                }
            }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: the caller's promises are passed on.
            unsafe {
                match large(layout) {
                    Some(layout) => System.dealloc(block, layout),
                    None => MiMalloc.dealloc(block, layout),
                }
            }
        }
    }

    pub fn keep_one_heap() {
        let options = [
            // Else each thread gets a heap of its own, and cannot reuse another's blocks.
            (libc::M_ARENA_MAX, 1),
            (libc::M_MMAP_MAX, 0),
            (libc::M_TRIM_THRESHOLD, -1),
            (libc::M_TOP_PAD, GROWTH),
        ];
        for (option, value) in options {
            // SAFETY: these only tune malloc, and no other thread runs yet.
            unsafe { libc::mallopt(option, value) };
        }
    }

    /// Asks for huge pages from `block` to the heap's end, if the heap has grown.
    fn on_huge_pages(block: *mut u8) -> *mut u8 {
        static ADVISED: AtomicUsize = AtomicUsize::new(0);
        // SAFETY: `sbrk(0)` only reads where the heap ends.
        let end = unsafe { libc::sbrk(0) }.addr();
        if (1..end).contains(&block.addr()) && ADVISED.fetch_max(end, Ordering::Relaxed) < end {
            let start = block.map_addr(|address| address - address % HUGE_PAGE);
            // SAFETY: the advice changes no contents, and does no harm where it fails.
            unsafe { libc::madvise(start.cast(), end - start.addr(), libc::MADV_HUGEPAGE) };
        }
        block
    }
}

/// Call it before any thread starts.
pub fn set_up() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::keep_one_heap();
}
