//! A tensor as it lies in a file.

use half::{bf16, f16};
use paperdeck_model::HostTensor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    F64,
    F32,
    F16,
    Bf16,
    Other,
}

pub struct Stored<'a> {
    /// Little-endian, from the tensor's first element on.
    pub bytes: &'a [u8],
    pub element: Element,
    pub shape: Vec<usize>,
    /// In elements, one for each axis.
    pub strides: Vec<usize>,
}

impl<'a> Stored<'a> {
    pub fn contiguous(bytes: &'a [u8], element: Element, shape: &[usize]) -> Self {
        Self {
            bytes,
            element,
            shape: shape.to_vec(),
            strides: row_major(shape),
        }
    }

    pub fn read(&self) -> Result<HostTensor, &'static str> {
        let values = match self.element {
            Element::F64 => self.gather(|bytes| f64::from_le_bytes(bytes) as f32),
            Element::F32 => self.gather(f32::from_le_bytes),
            Element::F16 => self.gather(|bytes| f16::from_le_bytes(bytes).to_f32()),
            Element::Bf16 => self.gather(|bytes| bf16::from_le_bytes(bytes).to_f32()),
            Element::Other => return Err("does not hold f64, f32, f16 or bf16 values"),
        };
        Ok(HostTensor {
            shape: self.shape.clone(),
            values: values.ok_or("reaches past the end of its data")?,
        })
    }

    fn gather<const SIZE: usize>(&self, decode: impl Fn([u8; SIZE]) -> f32) -> Option<Vec<f32>> {
        let elements = self.bytes.as_chunks::<SIZE>().0;
        let (count, dense) = (self.shape.iter().product(), row_major(&self.shape));
        if self.strides == dense {
            return Some(
                elements
                    .get(..count)?
                    .iter()
                    .map(|&it| decode(it))
                    .collect(),
            );
        }
        // PyTorch saves a transposed view as it is, with its strides.
        let axes = self.shape.iter().zip(&dense).zip(&self.strides);
        (0..count)
            .map(|index| {
                let offset = axes
                    .clone()
                    .try_fold(0usize, |offset, ((size, dense), stride)| {
                        offset.checked_add((index / dense % size).checked_mul(*stride)?)
                    });
                elements.get(offset?).map(|&it| decode(it))
            })
            .collect()
    }
}

fn row_major(shape: &[usize]) -> Vec<usize> {
    (1..=shape.len())
        .map(|axis| (shape[axis..].iter()).fold(1usize, |count, &size| count.saturating_mul(size)))
        .collect()
}
