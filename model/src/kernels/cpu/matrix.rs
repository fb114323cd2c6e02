//! Borrowed, strided views of `f32` matrices.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Invariant: `row × row_stride + column × column_stride` is within `values` for every cell.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            rows: values.len() / columns,
            columns,
            row_stride: columns,
            column_stride: 1,
        }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub fn strides(&self) -> (usize, usize) {
        (self.row_stride, self.column_stride)
    }

    pub fn has_contiguous_rows(&self) -> bool {
        self.column_stride == 1
    }

    pub fn as_ptr(&self) -> *const f32 {
        self.values.as_ptr()
    }

    pub fn transposed(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }

    pub fn rows(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.rows);
        let start = (range.start * self.row_stride).min(self.values.len());
        Self {
            values: &self.values[start..],
            rows: range.len(),
            ..self
        }
    }

    pub fn columns(self, range: Range<usize>) -> Self {
        self.transposed().rows(range).transposed()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [f32] {
        assert!(self.has_contiguous_rows() && row < self.rows);
        &self.values[row * self.row_stride..][..self.columns]
    }
}

/// A writable view with contiguous rows. Unlike a slice it splits by columns, so that threads can
/// each own some heads or some outputs. Invariant: no other live view reaches any of its cells.
pub struct MatrixMut<'a, Cell = f32> {
    start: *mut Cell,
    rows: usize,
    columns: usize,
    row_stride: usize,
    borrow: PhantomData<&'a mut [Cell]>,
}

// SAFETY: the view owns its cells exclusively, as a slice does.
unsafe impl<Cell: Send> Send for MatrixMut<'_, Cell> {}

impl<'a> MatrixMut<'a> {
    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f32] {
        assert!(row < self.rows);
        let start = self.start.wrapping_add(row * self.row_stride);
        // SAFETY: the row lies within the view, whose cells only `self` reaches.
        unsafe { std::slice::from_raw_parts_mut(start, self.columns) }
    }
}

/// A view that can only be written to.
pub type Unwritten<'a> = MatrixMut<'a, MaybeUninit<f32>>;

impl<'a> Unwritten<'a> {
    /// # Safety
    /// Every cell of the view has been written.
    pub unsafe fn assume_written(self) -> MatrixMut<'a> {
        MatrixMut {
            start: self.start.cast(),
            rows: self.rows,
            columns: self.columns,
            row_stride: self.row_stride,
            borrow: PhantomData,
        }
    }
}

impl<'a, Cell> MatrixMut<'a, Cell> {
    pub fn new(values: &'a mut [Cell], columns: usize) -> Self {
        Self {
            start: values.as_mut_ptr(),
            rows: values.len() / columns,
            columns,
            row_stride: columns,
            borrow: PhantomData,
        }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub fn row_stride(&self) -> usize {
        self.row_stride
    }

    pub fn as_mut_ptr(&mut self) -> *mut Cell {
        self.start
    }

    /// Private, because the caller chooses the lifetime and must keep the views disjoint.
    fn view<'b>(&self, rows: Range<usize>, columns: Range<usize>) -> MatrixMut<'b, Cell> {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        assert!(columns.start <= columns.end && columns.end <= self.columns);
        MatrixMut {
            start: (self.start).wrapping_add(rows.start * self.row_stride + columns.start),
            rows: rows.len(),
            columns: columns.len(),
            row_stride: self.row_stride,
            borrow: PhantomData,
        }
    }

    pub fn block(&mut self, rows: Range<usize>, columns: Range<usize>) -> MatrixMut<'_, Cell> {
        self.view(rows, columns)
    }

    /// Removes the first `count` rows from this view and returns them.
    pub fn take_rows(&mut self, count: usize) -> Self {
        let front = self.view(0..count, 0..self.columns);
        *self = self.view(count..self.rows, 0..self.columns);
        front
    }

    /// Removes the first `count` columns from this view and returns them.
    pub fn take_columns(&mut self, count: usize) -> Self {
        let front = self.view(0..self.rows, 0..count);
        *self = self.view(0..self.rows, count..self.columns);
        front
    }
}

/// Consecutive ranges of at most `size` that cover `range`.
pub fn blocks(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = range.end;
    (range.step_by(size)).map(move |start| start..(start + size).min(end))
}
