//! Which queries see which keys.

use std::ops::Range;

use super::{Dropout, Half, Noise};

/// The keys that a query sees within its span.
#[derive(Clone, Debug)]
pub enum Pattern {
    Full,
    /// Query `i` sees keys `0..=i`.
    Causal,
    /// Query `i` of head `h` sees the span's global keys, and keys `i + j × dilations[h]` for
    /// `|j| <= reach`. The rows of global queries are zero: they have projections of their own.
    Band {
        reach: usize,
        dilations: Vec<usize>,
    },
}

/// One sequence of a batch.
#[derive(Clone, Debug)]
pub struct Span {
    pub queries: usize,
    pub keys: usize,
    /// Sorted, distinct positions within the span. Only `Pattern::Band` has any.
    pub globals: Vec<usize>,
}

impl Span {
    pub fn new(queries: usize, keys: usize) -> Self {
        Self {
            queries,
            keys,
            globals: Vec::new(),
        }
    }

    pub fn is_global(&self, position: usize) -> bool {
        self.globals.binary_search(&position).is_ok()
    }

    /// A weight's place in the span's dropout mask, which is `[heads, queries, keys]`.
    pub fn weight_index(&self, head: usize, query: usize, key: usize) -> usize {
        (head * self.queries + query) * self.keys + key
    }
}

#[derive(Clone, Debug)]
pub struct AttentionPlan {
    pub heads: usize,
    /// Multiplies the scores before the softmax.
    pub scale: f32,
    pub pattern: Pattern,
    pub spans: Vec<Span>,
    /// The format of the products, if it is not `f32`.
    pub half: Option<Half>,
    /// Of the weights, after the softmax. Each span takes a fork of it, by its number.
    pub dropout: Dropout,
}

impl AttentionPlan {
    /// A plan with the usual scale for `heads` heads that share `width` features.
    pub fn new(heads: usize, width: usize, pattern: Pattern, spans: Vec<Span>) -> Self {
        Self {
            heads,
            scale: score_scale(width / heads),
            pattern,
            spans,
            half: None,
            dropout: Noise::OFF.dropout(0.0),
        }
    }

    /// Each span with its rows among the batch's queries and among its keys.
    pub fn located(&self) -> impl Iterator<Item = (&Span, Range<usize>, Range<usize>)> {
        self.spans.iter().scan((0, 0), |(query, key), span| {
            let rows = (*query..*query + span.queries, *key..*key + span.keys);
            (*query, *key) = (rows.0.end, rows.1.end);
            Some((span, rows.0, rows.1))
        })
    }
}

pub(crate) fn score_scale(head_width: usize) -> f32 {
    (head_width as f32).sqrt().recip()
}
