//! The forward pass of one head, with a running softmax over blocks of keys.

use super::super::buffer::Scratch;
use super::super::math::{exp, larger};
use super::super::matrix::{Matrix, MatrixMut, blocks};
use super::super::simd::{transpose, vectorised};
use super::super::tile::Store;
use super::bias::Diagonals;
use super::head::Head;
use super::strand::{
    KEY_BLOCK, Lanes, QUERY_BLOCK, Strand, gather, lanes, multiply_lanes, to_lanes,
};

/// Fills `output`, and returns the logarithm of each query's softmax denominator.
pub fn run(head: &Head<'_>, mut output: MatrixMut<'_>) -> Vec<f32> {
    let width = head.queries.shape().1;
    let mut normalisers = vec![0.0; head.span.queries];
    let [
        mut keys,
        mut values,
        mut scores,
        mut rows,
        mut queries,
        mut mixed,
    ] = std::array::from_fn(|_| Scratch::default());
    let scores = scores.take(KEY_BLOCK * QUERY_BLOCK);
    let [rows, queries, mixed] =
        [&mut rows, &mut queries, &mut mixed].map(|block| block.take(QUERY_BLOCK * width));
    let tiles = &mut head.tiles();
    let bias = Diagonals::of(head);
    for strand in Strand::all(head) {
        let size = strand.keys.len() * width;
        let keys = Matrix::new(gather(keys.take(size), head.keys, &strand.keys, 1.0), width);
        let values = gather(values.take(size), head.values, &strand.keys, 1.0);
        let values = Matrix::new(values, width);
        for block in blocks(0..strand.queries.len(), QUERY_BLOCK) {
            let (positions, count) = (&strand.queries[block.clone()], block.len());
            let rows = gather(rows, head.queries, positions, head.plan.scale);
            to_lanes(queries, Matrix::new(rows, width));
            mixed.fill(0.0);
            let mut softmax = RunningSoftmax::new();
            for seen in strand.key_blocks(&block) {
                let scores = &mut scores[..seen.len() * QUERY_BLOCK];
                let keys = keys.rows(seen.clone());
                multiply_lanes(tiles, scores, keys, queries, count, Store::Overwrite);
                if let Some(bias) = &bias {
                    bias.add_to(lanes(scores), &seen, &block);
                }
                strand.mask(lanes(scores), &seen, &block);
                vectorised!(softmax.absorb(lanes(scores), lanes(mixed)));
                strand.drop_out(lanes(scores), &seen, &block);
                let values = values.rows(seen).transposed();
                multiply_lanes(tiles, mixed, values, scores, count, Store::Add);
            }
            vectorised!(scale_lanes(lanes(mixed), &softmax.total.map(f32::recip)));
            let mixed = Matrix::new(mixed, QUERY_BLOCK).columns(0..count);
            transpose(MatrixMut::new(rows, width), mixed);
            for (lane, (&position, row)) in positions.iter().zip(rows.chunks(width)).enumerate() {
                normalisers[position] = softmax.most[lane] + softmax.total[lane].ln();
                if !head.span.is_global(position) {
                    output.row(position).copy_from_slice(row);
                }
            }
        }
    }
    normalisers
}

struct RunningSoftmax {
    most: Lanes,
    total: Lanes,
}

impl RunningSoftmax {
    fn new() -> Self {
        Self {
            // Finite, so that a block that a query does not see at all gives 0 and not NaN.
            most: [f32::MIN; QUERY_BLOCK],
            total: [0.0; QUERY_BLOCK],
        }
    }

    /// Turns `scores` into weights, and rescales what `mixed` has gathered so far to match them.
    #[inline(always)]
    fn absorb(&mut self, scores: &mut [Lanes], mixed: &mut [Lanes]) {
        let mut most = self.most;
        for scores in &*scores {
            for lane in 0..QUERY_BLOCK {
                most[lane] = larger(scores[lane], most[lane]);
            }
        }
        let (mut shrink, mut total) = ([0.0; QUERY_BLOCK], self.total);
        for lane in 0..QUERY_BLOCK {
            shrink[lane] = exp(self.most[lane] - most[lane]);
            total[lane] *= shrink[lane];
        }
        scale_lanes(mixed, &shrink);
        for scores in scores {
            for lane in 0..QUERY_BLOCK {
                scores[lane] = exp(scores[lane] - most[lane]);
                total[lane] += scores[lane];
            }
        }
        *self = Self { most, total };
    }
}

#[inline(always)]
fn scale_lanes(rows: &mut [Lanes], factors: &Lanes) {
    for row in rows {
        for lane in 0..QUERY_BLOCK {
            row[lane] *= factors[lane];
        }
    }
}
