//! The sentences that a summary is picked from, as ROUGE sees them.

use std::collections::HashMap;

use paperdeck_data::{Document, Kind, Rules, Summary, Topic, sentences};
use paperdeck_eval::stemmed_words;
use serde::{Deserialize, Serialize};

const STOP_WORDS: &str = "a an the of in on at to for from by with as and or but not no is are was were \
    be been being it its this that these those we our us they their them which who where when than then \
    there here can may will would also such each all both into over between more most other only have has \
    had do does if so i e g et al";

/// A stem, as its index in the pool's lexicon.
pub type Word = usize;

#[derive(Serialize, Deserialize)]
pub struct Sentence {
    pub text: String,
    pub topic: Topic,
    pub words: Vec<Word>,
    /// Its section's index, and its own place there.
    pub section: usize,
    pub place: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Pool {
    /// Those of the four topics, in the paper's order. The abstract stands in for a missing
    /// introduction.
    pub sentences: Vec<Sentence>,
    pub title: Vec<Word>,
    pub summary: Vec<Word>,
    pub headings: Vec<Vec<Word>>,
    /// The text of the sections that have no topic.
    pub pruned: Vec<Word>,
    lexicon: HashMap<String, Word>,
    stems: Vec<String>,
    stop_words: usize,
}

impl Pool {
    pub fn of(paper: &Document, rules: Rules) -> Self {
        Self::new(paper, rules, false)
    }

    /// With the abstract's sentences first, as a part of the introduction.
    pub fn whole(paper: &Document, rules: Rules) -> Self {
        Self::new(paper, rules, true)
    }

    fn new(paper: &Document, rules: Rules, has_abstract: bool) -> Self {
        let (mut lexicon, mut stems) = (HashMap::new(), Vec::new());
        let mut learn = |text: &str| -> Vec<Word> {
            let words = stemmed_words(text).into_iter().map(|word| {
                *lexicon.entry(word).or_insert_with_key(|word| {
                    stems.push(word.clone());
                    stems.len() - 1
                })
            });
            words.collect()
        };
        let stop_words = learn(STOP_WORDS).into_iter().max().map_or(0, |it| it + 1);
        let topics = paper.topics(rules, Kind::Paper);
        let sections = paper
            .sections
            .iter()
            .zip(topics)
            .map(|(it, topic)| (&*it.heading, &it.text, topic));
        let mut sections: Vec<_> = sections.collect();
        if has_abstract
            || !sections
                .iter()
                .any(|it| it.2 == Some(Topic::Introduction) && !it.1.trim().is_empty())
        {
            sections.insert(0, ("", &paper.summary, Some(Topic::Introduction)));
        }
        let mut pooled = Vec::new();
        for (section, &(_, text, topic)) in sections.iter().enumerate() {
            for (topic, (place, text)) in topic
                .into_iter()
                .cycle()
                .zip(sentences(text).into_iter().enumerate())
            {
                pooled.push(Sentence {
                    words: learn(&text),
                    text,
                    topic,
                    section,
                    place,
                });
            }
        }
        Self {
            sentences: pooled,
            title: learn(&paper.title),
            summary: learn(&paper.summary),
            headings: sections.iter().map(|it| learn(it.0)).collect(),
            pruned: (sections.iter().filter(|it| it.2.is_none()))
                .flat_map(|it| learn(it.1))
                .collect(),
            lexicon,
            stems,
            stop_words,
        }
    }

    /// Another text's words. Those that the paper lacks are all one word, which it lacks too.
    pub fn words_of(&self, text: &str) -> Vec<Word> {
        let words = stemmed_words(text).into_iter();
        words
            .map(|it| self.lexicon.get(&it).copied().unwrap_or(Word::MAX))
            .collect()
    }

    /// The same in every pool.
    pub fn stems(&self, gram: &[Word]) -> String {
        Vec::from_iter(gram.iter().map(|&it| &*self.stems[it])).join(" ")
    }

    pub fn is_telling(&self, word: Word) -> bool {
        word >= self.stop_words
    }

    /// The chosen sentences, in the paper's order.
    pub fn summary(&self, chosen: impl IntoIterator<Item = usize>) -> Summary {
        let mut chosen: Vec<_> = chosen.into_iter().collect();
        chosen.sort_unstable();
        let mut summary = Summary::default();
        for sentence in chosen.into_iter().map(|it| &self.sentences[it]) {
            summary
                .bullets
                .entry(sentence.topic)
                .or_default()
                .push(sentence.text.clone());
        }
        summary
    }
}

/// How often each `size` words in a row occur.
pub fn counts<'a>(
    texts: impl IntoIterator<Item = &'a [Word]>,
    size: usize,
) -> HashMap<&'a [Word], usize> {
    let mut counts = HashMap::new();
    for gram in texts.into_iter().flat_map(|it| it.windows(size)) {
        *counts.entry(gram).or_default() += 1;
    }
    counts
}
