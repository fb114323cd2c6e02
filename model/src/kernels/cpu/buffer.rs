//! Contiguous `f32` storage, shared with flex without copying.

use burn::prelude::TensorData;
use burn::tensor::TensorMetadata;
use burn_flex::FlexTensor;
use rayon::prelude::*;

use super::matrix::{Matrix, MatrixMut};

/// Elements in one thread's share of an element-wise pass: enough to be worth a hand-over.
pub const CHUNK: usize = 1 << 15;

/// Rows in one thread's share of a row-wise pass.
pub fn chunk_rows(width: usize) -> usize {
    CHUNK.div_ceil(width)
}

/// Cloning shares the values; writing copies them first if they are shared.
#[derive(Clone)]
pub struct Buffer(FlexTensor);

impl Buffer {
    pub fn new<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> Self {
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }

    pub fn zeros(rows: usize, width: usize) -> Self {
        let count = rows * width;
        let values = if count <= CHUNK {
            vec![0.0; count]
        } else {
            (rayon::iter::repeat_n(0.0, count).with_min_len(CHUNK)).collect()
        };
        Self::new(values, [rows, width])
    }

    pub fn zeros_like(&self) -> Self {
        Self::zeros(self.rows(), self.width())
    }

    pub fn rows(&self) -> usize {
        self.0.shape()[0]
    }

    pub fn width(&self) -> usize {
        self.0.shape()[1]
    }

    pub fn values(&self) -> &[f32] {
        self.0.storage()
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        self.0.storage_mut()
    }

    pub fn matrix(&self) -> Matrix<'_> {
        Matrix::new(self.values(), self.width())
    }

    pub fn matrix_mut(&mut self) -> MatrixMut<'_> {
        let width = self.width();
        MatrixMut::new(self.values_mut(), width)
    }
}

impl From<FlexTensor> for Buffer {
    fn from(tensor: FlexTensor) -> Self {
        Self(tensor.to_contiguous())
    }
}

impl From<Buffer> for FlexTensor {
    fn from(buffer: Buffer) -> Self {
        buffer.0
    }
}

/// Working memory that starts on a cache line, so that no vector load straddles two.
#[derive(Default)]
pub struct Scratch(Vec<f32>);

impl Scratch {
    /// `count` values, left as their last user had them.
    pub fn take(&mut self, count: usize) -> &mut [f32] {
        const LINE: usize = 64;
        let padded = count + LINE / size_of::<f32>();
        if self.0.len() < padded {
            self.0 = vec![0.0; padded];
        }
        let start = self.0.as_ptr().align_offset(LINE);
        &mut self.0[start..start + count]
    }

    pub fn zeroed(&mut self, count: usize) -> &mut [f32] {
        let values = self.take(count);
        values.fill(0.0);
        values
    }
}
