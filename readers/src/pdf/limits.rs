//! What a PDF may cost.

use std::io::Read;
use std::sync::LazyLock;
use std::time::Duration;

use flate2::bufread::ZlibDecoder;
use regex::bytes::Regex;

pub const MOST_TIME: Duration = Duration::from_secs(60);
const MOST_PAGES: usize = 2000;
/// Of one stream, and of all. Pictures do not count: they are not unpacked to read text.
const MOST_STREAM_BYTES: usize = 64 << 20;
const MOST_UNPACKED_BYTES: usize = 1 << 30;
/// Forms that draw forms.
pub const MOST_NESTING: usize = 32;
/// Drawing operators, each form's counted every time that it is drawn.
pub const MOST_OPERATORS: usize = 20_000_000;
pub const MOST_GLYPHS_A_PAGE: usize = 100_000;

pub fn check_pages(count: usize) -> Result<(), String> {
    if count > MOST_PAGES {
        return Err(format!(
            "has {count} pages, and the limit is {MOST_PAGES}; split it"
        ));
    }
    Ok(())
}

pub fn is_cut_off(bytes: &[u8]) -> bool {
    let last = |mark: &[u8]| bytes.windows(mark.len()).rposition(|it| it == mark);
    last(b"%%EOF") <= last(b"endobj").max(last(b" obj"))
}

/// Comes before the parser, which unpacks whatever it needs, and reads a cut file as a short one.
pub fn check_file(bytes: &[u8]) -> Result<(), String> {
    static STREAM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)>>\s*stream\r?\n?").unwrap());
    static IMAGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)/Subtype\s*/Image\b").unwrap());
    if is_cut_off(bytes) {
        return Err("is a PDF that is cut off or damaged; get or save it again".into());
    }
    let (mut total, mut previous) = (0, 0);
    for start in STREAM.find_iter(bytes) {
        let before = &bytes[previous..start.start()];
        let object = before.windows(3).rposition(|it| it == b"obj").unwrap_or(0);
        if !IMAGE.is_match(&before[object..]) {
            total += unpacked_size(&bytes[start.end()..])?;
        }
        if total > MOST_UNPACKED_BYTES {
            return Err(too_large(MOST_UNPACKED_BYTES));
        }
        previous = start.end();
    }
    Ok(())
}

/// Follows compression within compression. Data that is not compressed has no size.
pub fn unpacked_size(packed: &[u8]) -> Result<usize, String> {
    let mut layer = Vec::new();
    for depth in 0..MOST_NESTING {
        let mut inner = Vec::new();
        let decoder = ZlibDecoder::new(if depth == 0 { packed } else { &layer });
        // What came before a fault still counts.
        let _ = decoder
            .take(MOST_STREAM_BYTES as u64 + 1)
            .read_to_end(&mut inner);
        match inner.len() {
            0 => return Ok(layer.len()),
            1..=MOST_STREAM_BYTES => layer = inner,
            _ => break,
        }
    }
    Err(too_large(MOST_STREAM_BYTES))
}

fn too_large(limit: usize) -> String {
    format!(
        "unpacks to more than the limit of {} MiB; print it to a simpler PDF",
        limit >> 20
    )
}
