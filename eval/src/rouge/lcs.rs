//! Longest common subsequences, 64 table cells to a machine word.
//!
//! In the usual table, a row rises by 0 or 1 from each cell to the next. A row is held as those
//! steps, with a zero bit for a rise, and one addition derives the next row (Hyyrö, 2004).

use std::collections::HashMap;

use super::lexicon::Word;

/// Where the table offers two equally long subsequences, the packages choose differently.
#[derive(Clone, Copy, PartialEq)]
pub enum OnTie {
    SkipReferenceWord,
    SkipPredictedWord,
}

/// A predicted text, prepared for comparison with many references.
pub struct Matcher<'a> {
    words: &'a [Word],
    positions: HashMap<Word, Vec<usize>>,
}

type Row = Vec<u64>;

impl<'a> Matcher<'a> {
    pub fn new(words: &'a [Word]) -> Self {
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, &word) in words.iter().enumerate() {
            positions.entry(word).or_default().push(position);
        }
        Self { words, positions }
    }

    pub fn length(&self, reference: &[Word]) -> usize {
        let mut row = self.first_row();
        reference
            .iter()
            .for_each(|&word| self.advance(&mut row, word));
        cell(&row, self.words.len())
    }

    /// Calls `matched` with each position of `reference` in one longest common subsequence.
    /// Only every `√n`-th row is kept, and the rest recomputed, so long texts need little memory.
    pub fn trace(&self, reference: &[Word], on_tie: OnTie, mut matched: impl FnMut(usize)) {
        let stride = reference.len().isqrt().max(256);
        let mut starts = vec![self.first_row()];
        for stretch in reference[..reference.len().saturating_sub(1)].chunks_exact(stride) {
            let mut row = starts[starts.len() - 1].clone();
            stretch
                .iter()
                .for_each(|&word| self.advance(&mut row, word));
            starts.push(row);
        }
        let mut column = self.words.len();
        for (index, stretch) in reference.chunks(stride).enumerate().rev() {
            let size = starts[index].len();
            let mut rows = starts[index].clone();
            for &word in stretch {
                rows.extend_from_within(rows.len() - size..);
                let start = rows.len() - size;
                self.advance(&mut rows[start..], word);
            }
            let at = |row: usize, column: usize| cell(&rows[row * size..][..size], column);
            let mut row = stretch.len();
            while row > 0 && column > 0 {
                if stretch[row - 1] == self.words[column - 1] {
                    (row, column) = (row - 1, column - 1);
                    matched(index * stride + row);
                    continue;
                }
                match at(row - 1, column).cmp(&at(row, column - 1)) {
                    std::cmp::Ordering::Greater => row -= 1,
                    std::cmp::Ordering::Equal if on_tie == OnTie::SkipReferenceWord => row -= 1,
                    _ => column -= 1,
                }
            }
        }
    }

    fn first_row(&self) -> Row {
        vec![u64::MAX; self.words.len() / 64 + 1]
    }

    fn advance(&self, row: &mut [u64], word: Word) {
        let Some(positions) = self.positions.get(&word) else {
            return;
        };
        let (mut positions, mut carry) = (positions.iter().peekable(), false);
        for (index, steps) in row.iter_mut().enumerate() {
            let mut equal = 0;
            while let Some(position) = positions.next_if(|&&it| it / 64 == index) {
                equal |= 1u64 << (position % 64);
            }
            let (sum, first) = steps.overflowing_add(*steps & equal);
            let (sum, second) = sum.overflowing_add(u64::from(carry));
            (*steps, carry) = (sum | (*steps & !equal), first || second);
        }
    }
}

/// The table's value after `column` predicted words.
fn cell(row: &[u64], column: usize) -> usize {
    let whole: u32 = row[..column / 64].iter().map(|it| it.count_zeros()).sum();
    let rest = (!row[column / 64] & ((1 << (column % 64)) - 1)).count_ones();
    (whole + rest) as usize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn with_a_full_table(reference: &[Word], words: &[Word], on_tie: OnTie) -> Vec<usize> {
        let mut table = vec![vec![0; words.len() + 1]; reference.len() + 1];
        for (row, a) in reference.iter().enumerate() {
            for (column, b) in words.iter().enumerate() {
                let diagonal = table[row][column] + usize::from(a == b);
                table[row + 1][column + 1] = diagonal
                    .max(table[row][column + 1])
                    .max(table[row + 1][column]);
            }
        }
        let (mut row, mut column, mut matched) = (reference.len(), words.len(), Vec::new());
        while row > 0 && column > 0 {
            let bonus = usize::from(on_tie == OnTie::SkipReferenceWord);
            if reference[row - 1] == words[column - 1] {
                (row, column) = (row - 1, column - 1);
                matched.push(row);
            } else if table[row - 1][column] + bonus > table[row][column - 1] {
                row -= 1;
            } else {
                column -= 1;
            }
        }
        matched
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(2021),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn bits_agree_with_the_table(
            reference in prop_oneof![0..700usize, Just(256), Just(512)]
                .prop_flat_map(|length| prop::collection::vec(0..25u32, length)),
            words in prop::collection::vec(0..25u32, 0..300),
        ) {
            let matcher = Matcher::new(&words);
            for on_tie in [OnTie::SkipReferenceWord, OnTie::SkipPredictedWord] {
                let mut matched = Vec::new();
                matcher.trace(&reference, on_tie, |position| matched.push(position));
                prop_assert_eq!(matcher.length(&reference), matched.len());
                prop_assert_eq!(matched, with_a_full_table(&reference, &words, on_tie));
            }
        }
    }
}
