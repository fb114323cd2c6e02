//! Words as numbers, which compare quickly.

/// A word, as its index among the distinct words of the two texts being compared.
pub type Word = u32;

#[derive(Default)]
pub struct Lexicon(std::collections::HashMap<String, Word>);

impl Lexicon {
    pub fn word(&mut self, text: &str) -> Word {
        if let Some(&word) = self.0.get(text) {
            return word;
        }
        let word = self.0.len() as Word;
        self.0.insert(text.to_owned(), word);
        word
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
