//! A paper as D2S searches it: passages under a tree of headings.

use paperdeck_data::{Document, Section, printable, sentences};

use crate::Collection;

const SENTENCES: usize = 4;
/// How alike a title and a heading must be, by edit distance, to count as the same.
const NEARLY_EQUAL: f64 = 0.9;

pub struct Passages {
    /// The abstract, each section's text in runs of four sentences, and the captions.
    pub texts: Vec<String>,
    /// For each passage, its place in `headings`.
    pub under: Vec<usize>,
    pub headings: Vec<String>,
    /// Each section's heading, with its place in the tree.
    tree: Vec<Node>,
}

struct Node {
    words: String,
    number: Vec<String>,
    depth: usize,
}

impl Node {
    fn of(section: &Section) -> Self {
        let heading = printable(&section.heading);
        let is_number = |it: &str| {
            it.starts_with(char::is_numeric) && it.chars().all(|it| it.is_numeric() || it == '.')
        };
        let (number, words) = match heading.split_once(' ') {
            Some((first, rest)) if section.number.is_empty() && is_number(first) => (first, rest),
            _ => (&*section.number, &*heading),
        };
        let number: Vec<_> = number.split_terminator('.').map(str::to_owned).collect();
        Self {
            words: words.to_owned(),
            depth: section.level.map_or(number.len().max(1), usize::from),
            number,
        }
    }

    /// A section with no text of its own may not be listed, so depth alone would misfile "4.1" under "3".
    fn holds(&self, later: &Self) -> bool {
        later.depth > self.depth
            && (later.number.len() < 2 || later.number.starts_with(&self.number))
    }
}

impl Passages {
    pub fn of(paper: &Document) -> Self {
        let tree: Vec<_> = paper.sections.iter().map(Node::of).collect();
        let sections = paper.sections.iter().zip(&tree).map(|(section, node)| {
            let runs = sentences(&section.text);
            (
                node.words.clone(),
                runs.chunks(SENTENCES).map(|it| it.join(" ")).collect(),
            )
        });
        let captions = (paper.figures.iter()).map(|it| {
            (
                format!("{:?} {}", it.kind, it.number),
                vec![it.caption.clone()],
            )
        });
        let groups = [("Abstract".to_owned(), vec![paper.summary.clone()])];
        let (mut texts, mut under, mut headings) = (Vec::new(), Vec::new(), Vec::new());
        for (heading, mut group) in groups.into_iter().chain(sections).chain(captions) {
            group.retain(|text: &String| !text.trim().is_empty());
            under.extend(group.iter().map(|_| headings.len()));
            headings.extend(group.first().map(|_| heading));
            texts.extend(group);
        }
        Self {
            texts,
            under,
            headings,
            tree,
        }
    }

    /// A slide's title, and as keywords the subheadings of any heading that it nearly equals.
    pub fn query(&self, title: &str) -> String {
        let title = printable(title);
        let likeness = |at: &usize| {
            strsim::normalized_levenshtein(
                &title.to_lowercase(),
                &self.tree[*at].words.to_lowercase(),
            )
        };
        let nearest = (0..self.tree.len())
            .rev()
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let Some(at) = nearest.filter(|at| !title.is_empty() && likeness(at) >= NEARLY_EQUAL)
        else {
            return title;
        };
        let below = self.tree[at + 1..]
            .iter()
            .take_while(|it| self.tree[at].holds(it));
        below.fold(title, |query, node| format!("{query}, {}", node.words))
    }

    /// Each passage with its heading, for a search by words.
    pub fn collection(&self) -> Collection {
        let headed = self.texts.iter().zip(&self.under);
        Collection::of(headed.map(|(text, &at)| format!("{} {text}", self.headings[at])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_that_names_a_section_brings_its_subheadings() {
        let headings = [
            "3 Experiments",
            "3.1 Data",
            "3.1.1 Probes",
            "3.2 Baselines",
            "4 Results",
            "5.1 Limits",
        ];
        let sections = headings.map(|heading| Section {
            heading: heading.into(),
            text: "One. Two. Three. Four. Five.".into(),
            ..Section::default()
        });
        let passages = Passages::of(&Document {
            summary: "In short.".into(),
            sections: sections.into(),
            ..Document::default()
        });
        assert_eq!(
            passages.texts[..3],
            ["In short.", "One. Two. Three. Four.", "Five."]
        );
        assert_eq!(passages.headings[passages.under[3]], "Data");
        for (title, query) in [
            ("experiment", "experiment, Data, Probes, Baselines"),
            ("Data", "Data, Probes"),
            ("Results", "Results"),
            ("Our experiments", "Our experiments"),
        ] {
            assert_eq!(passages.query(title), query);
        }
    }
}
