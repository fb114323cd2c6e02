//! Texts compared by their words, the rare ones counting most.

use std::collections::{BTreeMap, HashMap};

use paperdeck_eval::stemmed_words;

/// BM25's usual constants.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;

/// Ordered, so that sums come out the same each time.
type Bag = BTreeMap<String, f64>;

pub struct Collection {
    bags: Vec<Bag>,
    /// How many of the texts have each word.
    holders: HashMap<String, f64>,
}

impl Collection {
    pub fn of(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let bags: Vec<_> = texts.into_iter().map(|it| bag(it.as_ref())).collect();
        let mut holders = HashMap::<_, f64>::new();
        for word in bags.iter().flat_map(Bag::keys) {
            *holders.entry(word.clone()).or_default() += 1.0;
        }
        Self { bags, holders }
    }

    /// Each text's BM25 score for `query`.
    pub fn bm25(&self, query: &str) -> Vec<f64> {
        let (query, length) = (bag(query), |bag: &Bag| bag.values().sum::<f64>());
        let usual = (self.bags.iter().map(length).sum::<f64>() / self.bags.len() as f64).max(1.0);
        let score = |text: &Bag| {
            let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length(text) / usual);
            self.sum_over(&query, |word, _| {
                (text.get(word)).map_or(0.0, |count| count * (SATURATION + 1.0) / (count + damping))
            })
        };
        self.bags.iter().map(score).collect()
    }

    /// The cosine between each text and `other`, as tf-idf vectors.
    pub fn cosines(&self, other: &str) -> Vec<f64> {
        let dot = |a: &Bag, b: &Bag| {
            self.sum_over(a, |word, count| {
                b.get(word).map_or(0.0, |it| count * it * self.rarity(word))
            })
        };
        let other = bag(other);
        let length = |bag: &Bag| dot(bag, bag).sqrt().max(1e-9);
        let own_length = length(&other);
        (self
            .bags
            .iter()
            .map(|it| dot(&other, it) / length(it) / own_length))
        .collect()
    }

    /// IDF-recall: the share of `wanted`'s distinct words, each weighed by its rarity, that the
    /// `chosen` texts have.
    pub fn recall(&self, wanted: &str, chosen: &[usize]) -> f64 {
        let wanted = bag(wanted);
        let is_found = |word: &str| chosen.iter().any(|&at| self.bags[at].contains_key(word));
        self.sum_over(&wanted, |word, _| f64::from(is_found(word)))
            / self.sum_over(&wanted, |_, _| 1.0).max(1e-9)
    }

    /// Of each word's rarity times `value` of the word and its count.
    fn sum_over(&self, bag: &Bag, value: impl Fn(&str, f64) -> f64) -> f64 {
        (bag.iter()).fold(0.0, |sum, (word, &count)| {
            sum + self.rarity(word) * value(word, count)
        })
    }

    fn rarity(&self, word: &str) -> f64 {
        let holders = self.holders.get(word).copied().unwrap_or(0.0);
        ((self.bags.len() as f64 + 1.0) / (holders + 0.5)).ln()
    }
}

fn bag(text: &str) -> Bag {
    let mut bag = Bag::new();
    for word in stemmed_words(text) {
        *bag.entry(word).or_default() += 1.0;
    }
    bag
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_measures_match_their_formulas() {
        let texts = Collection::of(["heaps air", "heaps probes probes rain", "heaps snow crews"]);
        let (rare, common) = ((4.0f64 / 1.5).ln(), (4.0f64 / 3.5).ln());
        let near = |a: f64, b: f64| (a - b).abs() < 1e-9;
        assert!(near(
            texts.bm25("probe")[1],
            rare * 4.4 / (2.0 + 1.2 * 1.25)
        ));
        assert_eq!(texts.bm25("probe")[0], 0.0);
        assert!(near(texts.cosines("air")[0], rare / rare.hypot(common)));
        assert!(near(
            texts.recall("heaps air snow", &[0, 1]),
            (common + rare) / (common + 2.0 * rare)
        ));
    }
}
