//! Text as XML and HTML hold it.

use paperdeck_data::printable;

/// Text for XML or HTML, within an element or between double quotes.
pub fn escape_xml(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
