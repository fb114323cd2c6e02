//! XML, parsed within limits.

pub use roxmltree::{Document, Node};

/// The parser recurses once for each level.
const MOST_DEPTH: usize = 200;
const MOST_NODES: u32 = 4_000_000;

/// Entities that the document declares are refused: they can multiply its size.
pub fn parse(text: &str) -> Result<Document<'_>, String> {
    if text.contains("<!ENTITY") {
        return Err("declares XML entities, which are not read; remove its DOCTYPE".into());
    }
    if is_too_deep(text) {
        return Err(format!(
            "is nested deeper than the limit of {MOST_DEPTH} elements"
        ));
    }
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        nodes_limit: MOST_NODES,
        ..Default::default()
    };
    Document::parse_with_options(text.trim_start(), options)
        .map_err(|cause| format!("is not valid XML ({cause}); is it damaged or cut off?"))
}

fn is_too_deep(text: &str) -> bool {
    let (mut rest, mut depth) = (text, 0usize);
    while let Some((_, tag)) = rest.split_once('<') {
        let past = |end| tag.split_once(end).map_or("", |it| it.1);
        rest = if tag.starts_with("!--") {
            past("-->")
        } else if tag.starts_with("![CDATA[") {
            past("]]>")
        } else if tag.starts_with('?') {
            past("?>")
        } else if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
            tag
        } else {
            let mut quote = None;
            let end = tag.find(|it| {
                if quote.is_none_or(|open| open == it) && matches!(it, '"' | '\'') {
                    quote = quote.xor(Some(it));
                }
                it == '>' && quote.is_none()
            });
            let (inside, after) = tag.split_at(end.unwrap_or(tag.len()));
            depth += usize::from(!inside.ends_with('/'));
            after
        };
        if depth > MOST_DEPTH {
            return true;
        }
    }
    false
}

/// Finds elements by their local names, whatever their namespace.
pub trait Find<'a, 'input: 'a>: Copy {
    fn name(self) -> &'input str;
    fn all(self, name: &str) -> impl Iterator<Item = Node<'a, 'input>>;
    fn below(self, name: &str) -> impl Iterator<Item = Node<'a, 'input>>;
    /// The first element at a path of children, such as `a/b/c`.
    fn at(self, path: &str) -> Option<Node<'a, 'input>>;
    /// All text within, with white space made single.
    fn words(self) -> String;
    fn number(self, attribute: &str) -> Option<f64>;
}

impl<'a, 'input: 'a> Find<'a, 'input> for Node<'a, 'input> {
    fn name(self) -> &'input str {
        self.tag_name().name()
    }

    fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |it| it.name() == name)
    }

    fn below(self, name: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |it| it.name() == name)
    }

    fn at(self, path: &str) -> Option<Self> {
        path.split('/')
            .try_fold(self, |node, name| node.all(name).next())
    }

    fn words(self) -> String {
        let texts = self.descendants().filter(Node::is_text);
        let text: String = texts.filter_map(|it| it.text()).collect();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn number(self, attribute: &str) -> Option<f64> {
        let number: f64 = self.attribute(attribute)?.trim().parse().ok()?;
        number.is_finite().then_some(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_counted_through_quotes_and_comments() {
        let nested = |open: &str, count| open.repeat(count) + &"</a>".repeat(count);
        assert!(parse(&nested("<a><b/>", MOST_DEPTH)).is_ok());
        for open in [
            "<a>",
            "<a b='/>'>",
            "<a><!-- </a> -->",
            "<a><![CDATA[</a>]]>",
        ] {
            let error = parse(&nested(open, MOST_DEPTH + 1)).unwrap_err();
            assert!(error.contains("nested deeper"), "{open}: {error}");
        }
    }

    #[test]
    fn declared_entities_are_refused() {
        let error = parse(r#"<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>"#).unwrap_err();
        assert!(error.contains("entities"));
    }
}
