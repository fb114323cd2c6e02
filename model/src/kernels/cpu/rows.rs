//! Reading and writing whole rows.

use super::buffer::Buffer;
use super::graph::Differentiable;
use super::math::add_scaled;
use super::simd::vectorised;

pub fn lookup(table: Buffer, ids: &[u32]) -> Differentiable<1> {
    let (rows, width) = (table.rows(), table.width());
    let source = table.matrix();
    let mut values = Vec::with_capacity(ids.len() * width);
    for &id in ids {
        values.extend_from_slice(source.row(id as usize));
    }
    let ids = ids.to_vec();
    Differentiable::new(
        Buffer::new(values, [ids.len(), width]),
        move |gradient, _| {
            let mut sums = Buffer::zeros(rows, width);
            let mut target = sums.matrix_mut();
            vectorised!(
                for (&id, row) in ids.iter().zip(gradient.values().chunks(width)) {
                    add_scaled(target.row(id as usize), 1.0, row);
                }
            );
            [Some(sums)]
        },
    )
}

pub fn write_rows(mut cache: Buffer, first: usize, rows: &Buffer) -> Buffer {
    let (start, values) = (first * rows.width(), rows.values());
    cache.values_mut()[start..start + values.len()].copy_from_slice(values);
    cache
}
