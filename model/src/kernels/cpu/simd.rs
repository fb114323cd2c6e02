//! The choice of instruction set, and the few operations that need intrinsics.
#![allow(unsafe_code)]

use std::sync::OnceLock;

use pulp::Arch;

use super::matrix::{Matrix, MatrixMut};

/// The widest instruction set of this processor. `PAPERDECK_SIMD=avx2` or `scalar` narrows it,
/// so that one machine can test and time every path.
pub fn arch() -> Arch {
    static ARCH: OnceLock<Arch> = OnceLock::new();
    *ARCH.get_or_init(|| match std::env::var("PAPERDECK_SIMD").as_deref() {
        Ok("scalar") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    })
}

/// Whether products of bfloat16 have instructions of their own.
pub fn has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return matches!(arch(), Arch::V4(_)) && is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Compiles a block once for each instruction set and runs the best. Whatever the block calls
/// must be `#[inline(always)]` to share in that.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::kernels::cpu::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;

/// The bound makes `block` a true `FnOnce`. Given to pulp directly, it would be called through a
/// shim that is not inlined, and so compiled without the vector instructions.
#[inline(always)]
pub fn dispatch<R>(block: impl FnOnce() -> R) -> R {
    arch().dispatch(block)
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Writes the transpose of `source`, whose rows are contiguous.
pub fn transpose(mut target: MatrixMut<'_>, source: Matrix<'_>) {
    let (rows, columns) = source.shape();
    assert!(target.shape() == (columns, rows) && source.has_contiguous_rows());
    let (done_rows, done_columns) = transpose_squares(&mut target, source);
    for column in 0..columns {
        let first = if column < done_columns { done_rows } else { 0 };
        for (row, cell) in target.row(column).iter_mut().enumerate().skip(first) {
            *cell = source.row(row)[column];
        }
    }
}

/// Transposes as many whole 8 × 8 squares as fit, and returns how much of `source` they cover.
#[cfg(target_arch = "x86_64")]
fn transpose_squares(target: &mut MatrixMut<'_>, source: Matrix<'_>) -> (usize, usize) {
    use std::arch::x86_64::*;
    use std::array::from_fn;

    #[target_feature(enable = "avx")]
    fn run(target: &mut MatrixMut<'_>, source: Matrix<'_>, rows: usize, columns: usize) {
        let (from, from_stride) = (source.as_ptr(), source.strides().0);
        let (to, to_stride) = (target.as_mut_ptr(), target.row_stride());
        for row in (0..rows).step_by(8) {
            for column in (0..columns).step_by(8) {
                let cell = |i: usize| from.wrapping_add((row + i) * from_stride + column);
                for i in 0..8 {
                    prefetch(cell(i + 8));
                }
                // SAFETY: the square lies within `source`, whose rows are contiguous.
                let lines: [_; 8] = from_fn(|i| unsafe { _mm256_loadu_ps(cell(i)) });
                let pairs: [_; 8] = from_fn(|i| match i % 2 {
                    0 => _mm256_unpacklo_ps(lines[i], lines[i + 1]),
                    _ => _mm256_unpackhi_ps(lines[i - 1], lines[i]),
                });
                let quads: [_; 8] = from_fn(|i| {
                    let low = i / 4 * 4 + i / 2 % 2;
                    match i % 2 {
                        0 => _mm256_shuffle_ps::<0x44>(pairs[low], pairs[low + 2]),
                        _ => _mm256_shuffle_ps::<0xEE>(pairs[low], pairs[low + 2]),
                    }
                });
                for i in 0..8 {
                    let line = match i / 4 {
                        0 => _mm256_permute2f128_ps::<0x20>(quads[i], quads[i + 4]),
                        _ => _mm256_permute2f128_ps::<0x31>(quads[i - 4], quads[i]),
                    };
                    // SAFETY: `target` has the transposed shape, so the square lies within it.
                    unsafe { _mm256_storeu_ps(to.add((column + i) * to_stride + row), line) };
                }
            }
        }
    }

    if matches!(arch(), Arch::Scalar) {
        return (0, 0);
    }
    let (rows, columns) = (source.shape().0 / 8 * 8, source.shape().1 / 8 * 8);
    // SAFETY: every x86 instruction set but `Scalar` has AVX.
    unsafe { run(target, source, rows, columns) };
    (rows, columns)
}

#[cfg(not(target_arch = "x86_64"))]
fn transpose_squares(_: &mut MatrixMut<'_>, _: Matrix<'_>) -> (usize, usize) {
    (0, 0)
}
