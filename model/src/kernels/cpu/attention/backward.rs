//! The backward pass of one head. A "slope" is the loss's gradient with respect to something.

use super::super::buffer::Scratch;
use super::super::math::{add_scaled, dot, exp};
use super::super::matrix::{Matrix, MatrixMut, blocks};
use super::super::simd::{transpose, vectorised};
use super::super::tile::Store;
use super::bias::Diagonals;
use super::head::Head;
use super::strand::{
    KEY_BLOCK, Lanes, QUERY_BLOCK, Strand, gather, lanes, multiply_lanes, to_lanes,
};

/// Adds the slopes of the head's queries, keys and values to `targets`, and returns its bias's.
pub fn run(
    head: &Head<'_>,
    output: Matrix<'_>,
    gradient: Matrix<'_>,
    normalisers: &[f32],
    mut targets: [MatrixMut<'_>; 3],
) -> Vec<f32> {
    let width = head.queries.shape().1;
    let mut by_key: [Scratch; 4] = Default::default();
    let mut by_score: [Scratch; 2] = Default::default();
    let mut by_query: [Scratch; 5] = Default::default();
    let [weights, score_slopes] = (by_score.each_mut()).map(|s| s.take(KEY_BLOCK * QUERY_BLOCK));
    let [query_rows, queries, slope_rows, slopes, query_slopes] =
        (by_query.each_mut()).map(|scratch| scratch.take(QUERY_BLOCK * width));
    let tiles = &mut head.tiles();
    let bias = Diagonals::of(head);
    let mut bias_slopes = bias.as_ref().map(Diagonals::zeros_like);
    for strand in Strand::all(head) {
        let [keys, values, key_slopes, value_slopes] =
            (by_key.each_mut()).map(|scratch| scratch.zeroed(strand.keys.len() * width));
        let keys = Matrix::new(gather(keys, head.keys, &strand.keys, 1.0), width);
        let values = Matrix::new(gather(values, head.values, &strand.keys, 1.0), width);
        for block in blocks(0..strand.queries.len(), QUERY_BLOCK) {
            let (positions, count) = (&strand.queries[block.clone()], block.len());
            let query_rows = gather(query_rows, head.queries, positions, head.plan.scale);
            let slope_rows = gather(slope_rows, gradient, positions, 1.0);
            let (mut normaliser, mut mean_slope) = ([0.0; QUERY_BLOCK], [0.0; QUERY_BLOCK]);
            vectorised!(
                for (lane, row) in slope_rows.chunks_mut(width).enumerate() {
                    if head.span.is_global(positions[lane]) {
                        row.fill(0.0);
                    }
                    normaliser[lane] = normalisers[positions[lane]];
                    mean_slope[lane] = dot(row, output.row(positions[lane]));
                }
            );
            to_lanes(queries, Matrix::new(query_rows, width));
            to_lanes(slopes, Matrix::new(slope_rows, width));
            query_slopes.fill(0.0);
            for seen in strand.key_blocks(&block) {
                let weights = &mut weights[..seen.len() * QUERY_BLOCK];
                let score_slopes = &mut score_slopes[..seen.len() * QUERY_BLOCK];
                let (keys, values) = (keys.rows(seen.clone()), values.rows(seen.clone()));
                multiply_lanes(tiles, weights, keys, queries, count, Store::Overwrite);
                if let Some(bias) = &bias {
                    bias.add_to(lanes(weights), &seen, &block);
                }
                strand.mask(lanes(weights), &seen, &block);
                multiply_lanes(tiles, score_slopes, values, slopes, count, Store::Overwrite);
                strand.drop_out(lanes(score_slopes), &seen, &block);
                vectorised!(through_softmax(
                    lanes(weights),
                    lanes(score_slopes),
                    normaliser,
                    mean_slope
                ));
                strand.drop_out(lanes(weights), &seen, &block);
                if let Some(sums) = &mut bias_slopes {
                    sums.gather(lanes(score_slopes), &seen, &block);
                }
                let mut add_to_keys = |target: &mut [f32], by_score: &[f32], rows: &[f32]| {
                    tiles.multiply(
                        MatrixMut::new(target, width).block(seen.clone(), 0..width),
                        Matrix::new(by_score, QUERY_BLOCK).columns(0..count),
                        Matrix::new(rows, width),
                        Store::Add,
                    );
                };
                add_to_keys(value_slopes, weights, slope_rows);
                add_to_keys(key_slopes, score_slopes, query_rows);
                multiply_lanes(
                    tiles,
                    query_slopes,
                    keys.transposed(),
                    score_slopes,
                    count,
                    Store::Add,
                );
            }
            let query_slopes = Matrix::new(query_slopes, QUERY_BLOCK).columns(0..count);
            transpose(MatrixMut::new(query_rows, width), query_slopes);
            scatter(&mut targets[0], query_rows, positions, head.plan.scale);
        }
        scatter(&mut targets[1], key_slopes, &strand.keys, 1.0);
        scatter(&mut targets[2], value_slopes, &strand.keys, 1.0);
    }
    (bias_slopes.zip(head.bias)).map_or(Vec::new(), |(sums, bias)| sums.folded(bias.len()))
}

/// Turns scores into their weights, and the weights' slopes into the scores'.
#[inline(always)]
fn through_softmax(scores: &mut [Lanes], slopes: &mut [Lanes], normaliser: Lanes, mean: Lanes) {
    for (scores, slopes) in scores.iter_mut().zip(slopes) {
        for lane in 0..QUERY_BLOCK {
            scores[lane] = exp(scores[lane] - normaliser[lane]);
            slopes[lane] = scores[lane] * (slopes[lane] - mean[lane]);
        }
    }
}

fn scatter(target: &mut MatrixMut<'_>, rows: &[f32], positions: &[usize], factor: f32) {
    let width = target.shape().1;
    vectorised!(for (row, &position) in rows.chunks(width).zip(positions) {
        add_scaled(target.row(position), factor, row);
    });
}
