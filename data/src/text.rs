/// `text` on one line, without control characters.
pub fn printable(text: &str) -> String {
    let text = text.replace(|it: char| it.is_control() && !it.is_whitespace(), "");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
