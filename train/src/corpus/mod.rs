//! What a run is given to learn from.

mod raw_pair;
mod text_pairs;

use paperdeck_data::{Dataset, Label, Pair, Split, Topic};

pub use self::text_pairs::TextPairs;
pub(crate) use raw_pair::RawPair;

pub enum Corpus {
    /// With `topics`, for a system that has a model for each.
    Papers {
        dataset: Dataset,
        topics: Vec<Topic>,
    },
    /// One model.
    Pairs {
        train: Vec<Pair>,
        validation: Vec<Pair>,
    },
}

impl Corpus {
    /// Of all that training reads of a dataset, and not of how a release stores it.
    pub(crate) fn papers_checksum(&self) -> Option<u32> {
        let Self::Papers { dataset, .. } = self else {
            return None;
        };
        let mut sum = 0;
        let mut add =
            |text: &str| sum = crc32c::crc32c_append(sum ^ text.len() as u32, text.as_bytes());
        for split in [Split::Train, Split::Validation] {
            add(&split.to_string());
            for document in dataset
                .split(split)
                .iter()
                .flat_map(|entry| [&entry.paper, &entry.talk])
            {
                add(&document.title);
                add(&document.summary);
                for section in &document.sections {
                    let label = match section.topic {
                        Label::Unset => "",
                        Label::Pruned => "pruned",
                        Label::Topic(topic) => topic.name(),
                    };
                    let level = section.level.unwrap_or(0).to_string();
                    [
                        &section.number,
                        &level,
                        &section.heading,
                        label,
                        &section.text,
                    ]
                    .into_iter()
                    .for_each(&mut add);
                }
                document
                    .figures
                    .iter()
                    .for_each(|figure| add(&figure.caption));
            }
        }
        Some(sum)
    }
}
