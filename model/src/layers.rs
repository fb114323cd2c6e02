//! The building blocks of both stacks. Parameters are declared by shape and filled by
//! `weights`; field names are BART's, so a parameter's path is its key in a checkpoint.

use std::sync::Arc;

use burn::module::{Initializer, Module, Param, ParamId};
use burn::prelude::{Backend, Tensor};

use crate::kernels::{Dense, Dropout, Half, Int8Matrix, Kernels, Norm, Qkv};
use crate::{Config, Factors, HostTensor};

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
    let tensor = HostTensor { shape, values }.on(&device);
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
    adapter: Option<LowRank<B>>,
    #[module(skip)]
    int8: Option<Arc<Int8Matrix>>,
    #[module(skip)]
    half: Option<Half>,
}

#[derive(Module, Debug)]
struct LowRank<B: Backend> {
    down: Param<Tensor<B, 2>>,
    up: Param<Tensor<B, 2>>,
    scale: f32,
}

impl<B: Kernels> Linear<B> {
    pub fn new([inputs, outputs]: [usize; 2], config: &Config, device: &B::Device) -> Self {
        Self {
            weight: declare([outputs, inputs], device),
            bias: declare([outputs], device),
            adapter: None,
            int8: None,
            half: config.half,
        }
    }

    pub fn rounded(mut self) -> Self {
        (self.weight, self.int8) = round(self.weight);
        self
    }

    pub fn adapt(&mut self, Factors { down, up }: Factors, scale: f32) {
        let device = self.weight.val().device();
        let [down, up] = [down, up]
            .map(|factor| Param::initialized(ParamId::new(), factor.on(&device).require_grad()));
        self.adapter = Some(LowRank { down, up, scale });
    }

    pub fn factors(&self) -> Option<Factors> {
        self.adapter.as_ref().map(|adapter| Factors {
            down: HostTensor::of(adapter.down.val()),
            up: HostTensor::of(adapter.up.val()),
        })
    }

    pub fn merge(&mut self) {
        self.weight = Param::initialized(self.weight.id, self.dense().weight);
        self.adapter = None;
    }

    /// With any adapter added in, for the kernels that take a layer whole.
    pub fn dense(&self) -> Dense<B> {
        let mut weight = self.weight.val();
        if let Some(LowRank { down, up, scale }) = &self.adapter {
            weight = weight + (up.val() * *scale).matmul(down.val());
        }
        Dense {
            int8: self.int8.clone(),
            ..self.layer(weight, self.bias.val())
        }
    }

    pub fn forward(&self, input: Tensor<B, 2>) -> Tensor<B, 2> {
        let Some(LowRank { down, up, scale }) = &self.adapter else {
            return B::project(input, self.dense());
        };
        // Through the two thin factors, so that the whole weight's gradient is never computed.
        let unbiased = |input: Tensor<B, 2>, weight: Tensor<B, 2>| {
            let bias = Tensor::zeros([weight.dims()[0]], &weight.device());
            B::project(input, self.layer(weight, bias))
        };
        let change = unbiased(unbiased(input.clone(), down.val()), up.val() * *scale);
        B::project(input, self.layer(self.weight.val(), self.bias.val())) + change
    }

    fn layer(&self, weight: Tensor<B, 2>, bias: Tensor<B, 1>) -> Dense<B> {
        Dense {
            weight,
            bias,
            int8: None,
            half: self.half,
        }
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
    pub fn new(config: &Config, device: &B::Device) -> Self {
        let square = || Linear::new([config.width; 2], config, device);
        Self {
            q_proj: square(),
            k_proj: square(),
            v_proj: square(),
            out_proj: square(),
        }
    }

    /// Each layer with its path, where this attention's own is `name`.
    pub fn linear_layers(&mut self, name: &str) -> Vec<(String, &mut Linear<B>)> {
        let layers = [
            ("q_proj", &mut self.q_proj),
            ("k_proj", &mut self.k_proj),
            ("v_proj", &mut self.v_proj),
            ("out_proj", &mut self.out_proj),
        ];
        layers
            .map(|(own, layer)| (format!("{name}.{own}"), layer))
            .into()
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
