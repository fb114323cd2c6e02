//! The GPU backends run the plain kernels, which burn fuses, but hash dropout masks on the device.

use burn::prelude::{Backend, Int, Tensor};
use burn::tensor::DType;

use super::Dropout;
use super::dropout::MULTIPLIERS;

#[cfg(any(feature = "cuda", feature = "wgpu"))]
macro_rules! port {
    ($($backend:ty),+) => {$(
        impl super::Kernels for $backend {
            fn dropout(input: Tensor<Self, 2>, mask: Dropout) -> Tensor<Self, 2> {
                dropout(input, mask)
            }
        }
    )+};
}

#[cfg(feature = "cuda")]
port!(burn_cuda::Cuda, super::Autodiff<burn_cuda::Cuda>);
#[cfg(feature = "wgpu")]
port!(burn_wgpu::Wgpu, super::Autodiff<burn_wgpu::Wgpu>);

/// `Dropout::factor` in tensor operations, so that a seed gives the same masks on every backend.
pub(super) fn dropout<B: Backend>(input: Tensor<B, 2>, mask: Dropout) -> Tensor<B, 2> {
    if mask.is_off() {
        return input;
    }
    let (shape, device) = (input.dims(), input.device());
    let count = shape[0] * shape[1];
    let constant = |value: u32| Tensor::<B, 1, Int>::from_data([value], (&device, DType::U32));
    let spread = |value: u32| constant(value).expand([count]);
    let fold = |hash: Tensor<B, 1, Int>, bits: u32| {
        (hash.clone()).bitwise_xor(hash.bitwise_right_shift(spread(bits)))
    };
    // From a row and a column, because burn fills a range on the host.
    let [rows, columns] =
        shape.map(|size| Tensor::<B, 1, Int>::arange(0..size as i64, (&device, DType::U32)));
    let starts = (rows * constant(shape[1] as u32)).reshape([shape[0], 1]);
    let cells = (starts + columns.reshape([1, shape[1]])).reshape([count]);
    let mut hash = cells.bitwise_xor(spread(mask.key as u32)) * constant(MULTIPLIERS[0]);
    hash = (fold(hash, 16) + constant((mask.key >> 32) as u32)) * constant(MULTIPLIERS[1]);
    hash = fold(hash, 13) * constant(MULTIPLIERS[2]);
    let dropped = fold(hash, 16).lower(spread(mask.threshold));
    (input * mask.kept).mask_fill(dropped.reshape(shape), 0.0)
}
