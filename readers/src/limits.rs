//! Limits that hold for every format.

/// Of a file or a download.
pub const MOST_BYTES: usize = 1 << 30;
