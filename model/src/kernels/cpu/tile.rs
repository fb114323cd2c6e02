//! The register-tiled product at the heart of the linear layers and of attention.
#![allow(unsafe_code)]

use pulp::{Simd, WithSimd};

use super::matrix::{Matrix, MatrixMut, Unwritten};
use super::simd::{arch, prefetch};

/// Rows of a full tile. With `vectors` columns, its sums take three quarters of the registers.
pub const TILE_ROWS: usize = 6;

const fn vectors<S: Simd>() -> usize {
    if S::REGISTER_COUNT >= 32 { 4 } else { 2 }
}

/// Columns of a full tile on this processor.
pub fn tile_columns() -> usize {
    struct Columns;
    impl WithSimd for Columns {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            vectors::<S>() * S::F32_LANES
        }
    }
    arch().dispatch(Columns)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    Overwrite,
    Add,
}

/// What each 32 bits of both operands hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Cells {
    F32,
    /// Two bfloat16 values, neighbours along the depth. Only where `has_bf16`.
    Pairs,
}

/// `output = left · right` or `output += left · right` on one thread, for operands that fit the
/// cache. `left` may have any strides; the rows of `right` are contiguous.
pub fn multiply(
    output: MatrixMut<'_>,
    left: Matrix<'_>,
    right: Matrix<'_>,
    store: Store,
    cells: Cells,
) {
    Operands::new(output, left, right, store).run(cells);
}

/// `output = left · right`, which writes every cell and reads none.
pub fn multiply_into(output: Unwritten<'_>, left: Matrix<'_>, right: Matrix<'_>, cells: Cells) {
    Operands::new(output, left, right, Store::Overwrite).run(cells);
}

/// How a vector of products joins a vector of sums.
trait Accumulate<S: Simd>: Copy {
    fn add_product(self, simd: S, left: S::f32s, right: S::f32s, sum: S::f32s) -> S::f32s;
}

#[derive(Clone, Copy)]
struct MulAdd;

impl<S: Simd> Accumulate<S> for MulAdd {
    #[inline(always)]
    fn add_product(self, simd: S, left: S::f32s, right: S::f32s, sum: S::f32s) -> S::f32s {
        simd.mul_add_e_f32s(left, right, sum)
    }
}

#[cfg(target_arch = "x86_64")]
fn multiply_pairs(operands: Operands) {
    use std::arch::x86_64::{__m512bh, _mm512_dpbf16_ps};
    use std::mem::transmute;

    use pulp::x86::V4;
    use pulp::{Arch, cast, f32x16};

    #[derive(Clone, Copy)]
    struct DotPairs;

    impl Accumulate<V4> for DotPairs {
        #[inline(always)]
        fn add_product(self, _: V4, left: f32x16, right: f32x16, sum: f32x16) -> f32x16 {
            // SAFETY: only `run` uses this type, and any 64 bytes are 32 bfloat16 values.
            unsafe {
                let left = transmute::<f32x16, __m512bh>(left);
                let right = transmute::<f32x16, __m512bh>(right);
                cast(_mm512_dpbf16_ps(cast(sum), left, right))
            }
        }
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512bf16")]
    fn run(simd: V4, operands: Operands) {
        operands.strips(simd, DotPairs);
    }

    match arch() {
        // SAFETY: `V4` and `has_bf16` together vouch for those instructions.
        Arch::V4(simd) if super::simd::has_bf16() => unsafe { run(simd, operands) },
        _ => unreachable!("operands are paired only where `has_bf16`"),
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn multiply_pairs(_: Operands) {
    unreachable!("operands are paired only where `has_bf16`")
}

/// Run at once by the two functions above, while the views that it was made of are borrowed.
struct Operands {
    output: *mut f32,
    output_stride: usize,
    left: *const f32,
    left_strides: (usize, usize),
    right: *const f32,
    right_stride: usize,
    rows: usize,
    depth: usize,
    columns: usize,
    store: Store,
}

impl WithSimd for Operands {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.strips(simd, MulAdd);
    }
}

impl Operands {
    /// `Cell` is `f32`, or `MaybeUninit<f32>` if the output is overwritten.
    fn new<Cell>(
        mut output: MatrixMut<'_, Cell>,
        left: Matrix<'_>,
        right: Matrix<'_>,
        store: Store,
    ) -> Self {
        let ((rows, depth), columns) = (left.shape(), right.shape().1);
        assert!(right.shape().0 == depth && output.shape() == (rows, columns));
        assert!(right.has_contiguous_rows());
        Self {
            output: output.as_mut_ptr().cast(),
            output_stride: output.row_stride(),
            left: left.as_ptr(),
            left_strides: left.strides(),
            right: right.as_ptr(),
            right_stride: right.strides().0,
            rows,
            depth,
            columns,
            store,
        }
    }

    fn run(self, cells: Cells) {
        match cells {
            Cells::F32 => arch().dispatch(self),
            Cells::Pairs => multiply_pairs(self),
        }
    }

    #[inline(always)]
    fn strips<S: Simd>(&self, simd: S, rule: impl Accumulate<S>) {
        let mut column = 0;
        while column < self.columns {
            column += match (self.columns - column) / S::F32_LANES {
                4.. if vectors::<S>() == 4 => self.strip::<S, 4, false>(simd, rule, column),
                2.. => self.strip::<S, 2, false>(simd, rule, column),
                1 => self.strip::<S, 1, false>(simd, rule, column),
                0 => self.strip::<S, 1, true>(simd, rule, column),
            };
        }
    }

    /// Computes every row of `V` vectors of columns, and returns how many columns that is.
    #[inline(always)]
    fn strip<S: Simd, const V: usize, const PARTIAL: bool>(
        &self,
        simd: S,
        rule: impl Accumulate<S>,
        column: usize,
    ) -> usize {
        let mut row = 0;
        while row < self.rows {
            row += match self.rows - row {
                TILE_ROWS.. => self.tile::<S, TILE_ROWS, V, PARTIAL>(simd, rule, row, column),
                4.. => self.tile::<S, 4, V, PARTIAL>(simd, rule, row, column),
                2.. => self.tile::<S, 2, V, PARTIAL>(simd, rule, row, column),
                _ => self.tile::<S, 1, V, PARTIAL>(simd, rule, row, column),
            };
        }
        V * S::F32_LANES
    }

    /// Computes `R` rows of `V` vectors, and returns `R`. A `PARTIAL` vector ends with the matrix.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Indices keep the sums in registers.
    fn tile<S: Simd, const R: usize, const V: usize, const PARTIAL: bool>(
        &self,
        simd: S,
        rule: impl Accumulate<S>,
        row: usize,
        column: usize,
    ) -> usize {
        let lanes = if PARTIAL {
            self.columns - column
        } else {
            S::F32_LANES
        };
        assert!(row + R <= self.rows && column + V * lanes <= self.columns);
        let output = self.output.wrapping_add(row * self.output_stride + column);
        let output_at =
            |r: usize, v: usize| output.wrapping_add(r * self.output_stride + v * lanes);
        let mut left = self.left.wrapping_add(row * self.left_strides.0);
        let mut right = self.right.wrapping_add(column);
        let mut sums = [[simd.splat_f32s(0.0); V]; R];
        for r in 0..R {
            for v in 0..V {
                prefetch(output_at(r, v));
            }
        }
        // SAFETY: the assertion keeps the tile within the output, and so its rows within `left`
        // and its columns within `right`; both are read for exactly `depth` steps.
        unsafe {
            for _ in 0..self.depth {
                let mut line = [simd.splat_f32s(0.0); V];
                for v in 0..V {
                    line[v] = load::<S, PARTIAL>(simd, right.add(v * lanes), lanes);
                }
                for r in 0..R {
                    let factor = simd.splat_f32s(*left.add(r * self.left_strides.0));
                    for v in 0..V {
                        sums[r][v] = rule.add_product(simd, factor, line[v], sums[r][v]);
                    }
                }
                left = left.wrapping_add(self.left_strides.1);
                right = right.wrapping_add(self.right_stride);
            }
            for r in 0..R {
                for v in 0..V {
                    let (cell, mut sum) = (output_at(r, v), sums[r][v]);
                    if self.store == Store::Add {
                        sum = simd.add_f32s(sum, load::<S, PARTIAL>(simd, cell, lanes));
                    }
                    if PARTIAL {
                        // Not through a slice, which must not be made of unwritten cells.
                        cell.copy_from_nonoverlapping((&raw const sum).cast(), lanes);
                    } else {
                        cell.cast::<S::f32s>().write_unaligned(sum);
                    }
                }
            }
        }
        R
    }
}

/// # Safety
/// `lanes` values at `address` are readable; unless `PARTIAL`, that is a whole vector.
#[inline(always)]
unsafe fn load<S: Simd, const PARTIAL: bool>(
    simd: S,
    address: *const f32,
    lanes: usize,
) -> S::f32s {
    // SAFETY: the caller's promise.
    unsafe {
        if PARTIAL {
            simd.partial_load_f32s(std::slice::from_raw_parts(address, lanes))
        } else {
            address.cast::<S::f32s>().read_unaligned()
        }
    }
}
