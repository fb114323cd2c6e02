//! Mixed precision. Only matrix products see 16-bit values, so weights, softmax, norms and the
//! loss all stay in `f32`.

use std::fmt;

use burn::prelude::{Backend, Tensor};
use burn::tensor::FloatDType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    F16,
    Bf16,
}

impl Half {
    pub(crate) fn dtype(self) -> FloatDType {
        match self {
            Self::F16 => FloatDType::F16,
            Self::Bf16 => FloatDType::BF16,
        }
    }
}

impl fmt::Display for Half {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::F16 => "fp16",
            Self::Bf16 => "bf16",
        })
    }
}

/// `left · right` in `half`, widened again. The backward pass's products are then in `half` too.
pub(super) fn product<B: Backend, const D: usize>(
    left: Tensor<B, D>,
    right: Tensor<B, D>,
    half: Option<Half>,
) -> Tensor<B, D> {
    match half.map(Half::dtype) {
        Some(narrow) => (left.cast(narrow).matmul(right.cast(narrow))).cast(FloatDType::F32),
        None => left.matmul(right),
    }
}

/// `left · rightᵀ`. Narrowed before it is transposed, so that the cast reads memory in order.
pub(super) fn product_transposed<B: Backend, const D: usize>(
    left: Tensor<B, D>,
    right: Tensor<B, D>,
    half: Option<Half>,
) -> Tensor<B, D> {
    let right = match half {
        Some(half) => right.cast(half.dtype()),
        None => right,
    };
    product(left, right.transpose(), half)
}
