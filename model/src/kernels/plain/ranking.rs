//! The best few tokens of each row of logits, found on the device, so that a decoding step copies
//! a few numbers to the host and not the vocabulary.

use burn::prelude::{Backend, Tensor};
use burn::tensor::IndexingUpdateOp::Add;

use super::{EXCLUDED, indices};
use crate::HostTensor;
use crate::kernels::Ranking;

pub fn rank<B: Backend>(logits: Tensor<B, 2>, banned: &[Vec<u32>], count: usize) -> Vec<Ranking> {
    let ([rows, vocabulary], device) = (logits.dims(), logits.device());
    let most = logits.clone().max_dim(1);
    let mut columns = vec![(logits.clone() - most.clone()).exp().sum_dim(1).log() + most];
    let cells: Vec<usize> = (banned.iter().enumerate())
        .flat_map(|(row, tokens)| tokens.iter().map(move |&it| row * vocabulary + it as usize))
        .collect();
    let mut left = logits;
    if !cells.is_empty() {
        let penalties = Tensor::<B, 1>::full([cells.len()], EXCLUDED, &device);
        left = (left.reshape([rows * vocabulary]))
            .select_assign(0, indices(cells, &device), penalties, Add)
            .reshape([rows, vocabulary]);
    }
    // One maximum at a time, because burn's `topk_with_indices` sorts on the host.
    let penalties = Tensor::<B, 2>::full([rows, 1], EXCLUDED, &device);
    for _ in 0..count.min(vocabulary) {
        // Clamped, because a row that is not a number may have no maximum.
        let tokens = left.clone().argmax(1).clamp(0, vocabulary as i64 - 1);
        columns.extend([
            left.clone().gather(1, tokens.clone()),
            tokens.clone().float(),
        ]);
        left = left.scatter(1, tokens, penalties.clone(), Add);
    }
    let table = HostTensor::of(Tensor::cat(columns, 1));
    (table.values.chunks(table.shape[1]))
        .map(|row| Ranking {
            normaliser: row[0],
            best: (row[1..].chunks(2).filter(|pair| pair[0] > EXCLUDED / 2.0))
                .map(|pair| (pair[0], pair[1] as u32))
                .collect(),
        })
        .collect()
}
