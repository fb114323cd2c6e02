//! Rounding to bfloat16 with AVX512-BF16, two values to a 32-bit cell. An odd one out is paired
//! with zero.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use pulp::cast;

use super::matrix::Matrix;
use super::simd::has_bf16;

const LANES: usize = 16;

/// Each cell of `target` takes two neighbours within a row of `source`.
pub fn pair_columns(target: &mut [f32], source: Matrix<'_>) {
    #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
    fn run(target: &mut [f32], source: Matrix<'_>) {
        let width = source.shape().1.div_ceil(2);
        for (row, target) in target.chunks_exact_mut(width).enumerate() {
            let (lines, rest) = source.row(row).as_chunks::<{ 2 * LANES }>();
            let (whole, partial) = target.split_at_mut(lines.len() * LANES);
            for (target, line) in whole.as_chunks_mut::<LANES>().0.iter_mut().zip(lines) {
                let [low, high]: [__m512; 2] = cast(*line);
                *target = cast(round(low, high));
            }
            if !rest.is_empty() {
                let (low, high) = rest.split_at(rest.len().min(LANES));
                store(partial, round(load(low), load(high)));
            }
        }
    }

    assert!(has_bf16());
    // SAFETY: the processor has just been found to have these instructions.
    unsafe { run(target, source) }
}

/// Each row of `target` takes two neighbouring rows of `source`.
pub fn pair_rows(target: &mut [f32], source: Matrix<'_>) {
    #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
    fn run(target: &mut [f32], source: Matrix<'_>) {
        let (rows, width) = source.shape();
        let order: [u16; 2 * LANES] = std::array::from_fn(|at| (at / 2 + at % 2 * LANES) as u16);
        let interleave = |even, odd| _mm512_permutexvar_epi16(cast(order), round(even, odd));
        for (pair, target) in target.chunks_exact_mut(width).enumerate() {
            let even = source.row(2 * pair);
            if 2 * pair + 1 == rows {
                for (target, even) in target.chunks_mut(LANES).zip(even.chunks(LANES)) {
                    store(target, interleave(load(even), _mm512_setzero_ps()));
                }
                continue;
            }
            let (whole, partial) = target.as_chunks_mut::<LANES>();
            let (even, even_rest) = even.as_chunks::<LANES>();
            let (odd, odd_rest) = source.row(2 * pair + 1).as_chunks::<LANES>();
            for ((target, even), odd) in whole.iter_mut().zip(even).zip(odd) {
                *target = cast(interleave(cast(*even), cast(*odd)));
            }
            if !partial.is_empty() {
                store(partial, interleave(load(even_rest), load(odd_rest)));
            }
        }
    }

    assert!(has_bf16());
    // SAFETY: the processor has just been found to have these instructions.
    unsafe { run(target, source) }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bf16")]
fn round(low: __m512, high: __m512) -> __m512i {
    // SAFETY: both types are 64 bytes, of which every pattern is valid.
    unsafe { std::mem::transmute::<__m512bh, __m512i>(_mm512_cvtne2ps_pbh(high, low)) }
}

/// Up to a vector of values, followed by zeros.
#[inline]
#[target_feature(enable = "avx512f")]
fn load(values: &[f32]) -> __m512 {
    // SAFETY: the mask reads no further than the slice.
    unsafe { _mm512_maskz_loadu_ps(first_lanes(values.len()), values.as_ptr()) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn store(target: &mut [f32], cells: __m512i) {
    // SAFETY: the mask writes no further than the slice.
    unsafe { _mm512_mask_storeu_ps(target.as_mut_ptr(), first_lanes(target.len()), cast(cells)) }
}

fn first_lanes(count: usize) -> __mmask16 {
    ((1u32 << count.min(LANES)) - 1) as __mmask16
}
