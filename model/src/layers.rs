//! The building blocks of both stacks. Parameters are declared by shape and filled by
//! `weights`; field names are BART's, so a parameter's path is its key in a checkpoint.

use std::sync::Arc;

use burn::module::{Initializer, Module, Param};
use burn::prelude::{Backend, Tensor, TensorData};

use crate::HostTensor;
use crate::kernels::{Dense, Dropout, Int8Matrix, Kernels, Norm, Qkv};

/// A parameter that takes no memory until it is filled.
pub fn declare<B: Backend, const D: usize>(
    shape: [usize; D],
    device: &B::Device,
) -> Param<Tensor<B, D>> {
    Initializer::Zeros.init(shape, device)
}

/// `weight` rounded to eight bits, in both of its forms.
pub fn round<B: Backend>(
    weight: Param<Tensor<B, 2>>,
) -> (Param<Tensor<B, 2>>, Option<Arc<Int8Matrix>>) {
    let (id, tensor, _) = weight.consume();
    let device = tensor.device();
    let HostTensor { shape, mut values } = HostTensor::of(tensor);
    let int8 = Int8Matrix::round(&mut values, shape[1]);
    let tensor = Tensor::from_data(TensorData::new(values, shape), &device);
    (Param::initialized(id, tensor), Some(Arc::new(int8)))
}

#[derive(Module, Debug)]
pub struct Embedding<B: Backend> {
    pub weight: Param<Tensor<B, 2>>,
}

impl<B: Kernels> Embedding<B> {
    pub fn new(rows: usize, width: usize, device: &B::Device) -> Self {
        Self {
            weight: declare([rows, width], device),
        }
    }

    pub fn forward(&self, ids: &[u32]) -> Tensor<B, 2> {
        B::lookup(self.weight.val(), ids)
    }
}

#[derive(Module, Debug)]
pub struct Linear<B: Backend> {
    /// `[outputs, inputs]`, as in PyTorch: decoding then reads each output's weights in order.
    weight: Param<Tensor<B, 2>>,
    bias: Param<Tensor<B, 1>>,
    #[module(skip)]
    int8: Option<Arc<Int8Matrix>>,
}

impl<B: Kernels> Linear<B> {
    pub fn new(inputs: usize, outputs: usize, device: &B::Device) -> Self {
        Self {
            weight: declare([outputs, inputs], device),
            bias: declare([outputs], device),
            int8: None,
        }
    }

    pub fn rounded(mut self) -> Self {
        (self.weight, self.int8) = round(self.weight);
        self
    }

    pub fn dense(&self) -> Dense<B> {
        Dense {
            weight: self.weight.val(),
            bias: self.bias.val(),
            int8: self.int8.clone(),
        }
    }

    pub fn forward(&self, input: Tensor<B, 2>) -> Tensor<B, 2> {
        B::project(input, self.dense())
    }
}

#[derive(Module, Debug)]
pub struct LayerNorm<B: Backend> {
    weight: Param<Tensor<B, 1>>,
    bias: Param<Tensor<B, 1>>,
}

impl<B: Kernels> LayerNorm<B> {
    pub fn new(width: usize, device: &B::Device) -> Self {
        Self {
            weight: declare([width], device),
            bias: declare([width], device),
        }
    }

    /// Normalises `dropout(update) + residual`.
    pub fn of_sum(
        &self,
        update: Tensor<B, 2>,
        dropout: Dropout,
        residual: Tensor<B, 2>,
    ) -> Tensor<B, 2> {
        let norm = Norm {
            gain: self.weight.val(),
            bias: self.bias.val(),
        };
        B::add_norm(update, dropout, residual, norm)
    }
}

/// The projections around an attention.
#[derive(Module, Debug)]
pub struct Projections<B: Backend> {
    pub q_proj: Linear<B>,
    pub k_proj: Linear<B>,
    pub v_proj: Linear<B>,
    pub out_proj: Linear<B>,
}

impl<B: Kernels> Projections<B> {
    pub fn new(width: usize, device: &B::Device) -> Self {
        let square = || Linear::new(width, width, device);
        Self {
            q_proj: square(),
            k_proj: square(),
            v_proj: square(),
            out_proj: square(),
        }
    }

    pub fn keys_and_values(&self, input: Tensor<B, 2>) -> KeysAndValues<B> {
        KeysAndValues {
            keys: self.k_proj.forward(input.clone()),
            values: self.v_proj.forward(input),
        }
    }

    /// The queries of `input`, with the keys and values that they attend to.
    pub fn against(&self, input: Tensor<B, 2>, attended: KeysAndValues<B>) -> Qkv<B> {
        Qkv {
            queries: self.q_proj.forward(input),
            keys: attended.keys,
            values: attended.values,
        }
    }

    pub fn against_itself(&self, input: Tensor<B, 2>) -> Qkv<B> {
        self.against(input.clone(), self.keys_and_values(input))
    }
}

#[derive(Clone)]
pub struct KeysAndValues<B: Backend> {
    pub keys: Tensor<B, 2>,
    pub values: Tensor<B, 2>,
}
