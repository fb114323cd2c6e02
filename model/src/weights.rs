//! Parameters on the host, by name: how a network is filled, and how it is read back.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::optim::GradientsParams;
use burn::prelude::{Backend, Tensor, TensorData};
use burn::tensor::backend::AutodiffBackend;
use burn_flex::Flex;

use crate::kernels::Kernels;
use crate::{Config, Seq2Seq};

/// Stored with the parameters, but never trained.
pub const LOGITS_BIAS: &str = "final_logits_bias";

#[derive(Clone, Debug, PartialEq)]
pub struct HostTensor {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl HostTensor {
    pub fn of<B: Backend, const D: usize>(tensor: Tensor<B, D>) -> Self {
        let shape = tensor.dims().to_vec();
        let values = tensor.into_data().convert::<f32>().into_vec();
        Self {
            shape,
            values: values.expect("just converted to f32"),
        }
    }
}

/// Keyed by a parameter's path, such as `decoder.layers.0.fc1.weight`.
pub type Weights = BTreeMap<String, HostTensor>;

impl Config {
    /// The path and shape of every tensor that this network needs.
    pub fn shapes(&self) -> BTreeMap<String, Vec<usize>> {
        struct Shapes(BTreeMap<String, Vec<usize>>);
        impl Reader<Flex> for Shapes {
            fn read<const D: usize>(&mut self, path: String, param: &Param<Tensor<Flex, D>>) {
                self.0.insert(path, param.lazy_shape().to_vec());
            }
        }
        let network = Seq2Seq::<Flex>::declare(self, &Default::default());
        network.read(Shapes(BTreeMap::new())).0
    }

    /// How many values training can change.
    pub fn parameter_count(&self) -> usize {
        (self.shapes().iter())
            .filter(|(path, _)| *path != LOGITS_BIAS)
            .map(|(_, shape)| shape.iter().product::<usize>())
            .sum()
    }
}

impl<B: Kernels> Seq2Seq<B> {
    /// # Panics
    /// If `weights` lacks one of `config.shapes()`. Loading a checkpoint has checked that.
    pub fn new(config: &Config, weights: Weights, device: &B::Device) -> Self {
        Self::declare(config, device).map(&mut Filler {
            path: Vec::new(),
            weights,
            device,
        })
    }

    pub fn weights(&self) -> Weights {
        struct Values(Weights);
        impl<B: Backend> Reader<B> for Values {
            fn read<const D: usize>(&mut self, path: String, param: &Param<Tensor<B, D>>) {
                self.0.insert(path, HostTensor::of(param.val()));
            }
        }
        self.read(Values(Weights::new())).0
    }

    fn read<R: Reader<B>>(&self, reader: R) -> R {
        let mut walk = Walk {
            path: Vec::new(),
            reader,
        };
        self.visit(&mut walk);
        walk.reader
    }
}

impl<B: AutodiffBackend + Kernels> Seq2Seq<B> {
    /// `gradients` by path. A parameter that the loss does not depend on is absent.
    pub fn named_gradients(&self, gradients: &GradientsParams) -> Weights {
        struct Named<'a>(&'a GradientsParams, Weights);
        impl<B: AutodiffBackend> Reader<B> for Named<'_> {
            fn read<const D: usize>(&mut self, path: String, param: &Param<Tensor<B, D>>) {
                if let Some(gradient) = self.0.get::<B::InnerBackend, D>(param.id) {
                    self.1.insert(path, HostTensor::of(gradient));
                }
            }
        }
        self.read(Named(gradients, Weights::new())).1
    }
}

trait Reader<B: Backend> {
    fn read<const D: usize>(&mut self, path: String, param: &Param<Tensor<B, D>>);
}

struct Walk<R> {
    path: Vec<String>,
    reader: R,
}

impl<B: Backend, R: Reader<B>> ModuleVisitor<B> for Walk<R> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<B, D>>) {
        self.reader.read(self.path.join("."), param);
    }
}

struct Filler<'a, B: Backend> {
    path: Vec<String>,
    weights: Weights,
    device: &'a B::Device,
}

impl<B: Backend> ModuleMapper<B> for Filler<'_, B> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, _: Param<Tensor<B, D>>) -> Param<Tensor<B, D>> {
        let path = self.path.join(".");
        let host = (self.weights.remove(&path)).unwrap_or_else(|| panic!("no tensor for {path}"));
        let tensor = Tensor::from_data(TensorData::new(host.values, host.shape), self.device);
        Param::initialized(ParamId::new(), tensor.set_require_grad(path != LOGITS_BIAS))
    }
}
