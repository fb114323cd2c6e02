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

    pub fn on<B: Backend, const D: usize>(self, device: &B::Device) -> Tensor<B, D> {
        Tensor::from_data(TensorData::new(self.values, self.shape), device)
    }
}

/// Keyed by a parameter's path, such as `decoder.layers.0.fc1.weight`.
pub type Weights = BTreeMap<String, HostTensor>;

impl Config {
    /// The path and shape of every tensor that this network needs.
    pub fn shapes(&self) -> BTreeMap<String, Vec<usize>> {
        struct Shapes(BTreeMap<String, Vec<usize>>);
        impl Reader<Flex> for Shapes {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<Flex, D>) {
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
        struct Fill<'a, B: Backend>(Weights, &'a B::Device);
        impl<B: Backend> Writer<B> for Fill<'_, B> {
            fn write<const D: usize>(&mut self, path: &str, _: Parameter<B, D>) -> Parameter<B, D> {
                let host = (self.0.remove(path)).unwrap_or_else(|| panic!("no tensor for {path}"));
                let tensor = host.on(self.1).set_require_grad(path != LOGITS_BIAS);
                Param::initialized(ParamId::new(), tensor)
            }
        }
        Self::declare(config, device).write(Fill(weights, device))
    }

    /// Leaves the parameters whose paths are `frozen` out of training.
    pub fn freezing(self, frozen: fn(&str) -> bool) -> Self {
        struct Freeze(fn(&str) -> bool);
        impl<B: Backend> Writer<B> for Freeze {
            fn write<const D: usize>(
                &mut self,
                path: &str,
                old: Parameter<B, D>,
            ) -> Parameter<B, D> {
                if self.0(path) {
                    old.set_require_grad(false)
                } else {
                    old
                }
            }
        }
        self.write(Freeze(frozen))
    }

    /// Gives trained parameters new values, by path, each as `trained` lists it.
    pub fn restored(self, values: BTreeMap<String, Tensor<B, 1>>) -> Self {
        struct Restore<B: Backend>(BTreeMap<String, Tensor<B, 1>>);
        impl<B: Backend> Writer<B> for Restore<B> {
            fn write<const D: usize>(
                &mut self,
                path: &str,
                old: Parameter<B, D>,
            ) -> Parameter<B, D> {
                let Some(new) = self.0.remove(path) else {
                    return old;
                };
                Param::initialized(old.id, new.reshape(old.dims()).detach().require_grad())
            }
        }
        self.write(Restore(values))
    }

    pub fn weights(&self) -> Weights {
        struct Values(Weights);
        impl<B: Backend> Reader<B> for Values {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>) {
                self.0.insert(path, HostTensor::of(param.val()));
            }
        }
        self.read(Values(Weights::new())).0
    }

    fn read<R: Reader<B>>(&self, reader: R) -> R {
        let mut walk = Walk {
            path: Vec::new(),
            action: reader,
        };
        self.visit(&mut walk);
        walk.action
    }

    fn write(self, writer: impl Writer<B>) -> Self {
        self.map(&mut Walk {
            path: Vec::new(),
            action: writer,
        })
    }
}

impl<B: AutodiffBackend + Kernels> Seq2Seq<B> {
    /// The parameters that training changes, flattened, by path.
    pub fn trained(&self) -> BTreeMap<String, (ParamId, Tensor<B::InnerBackend, 1>)> {
        struct Trained<B: Backend>(BTreeMap<String, (ParamId, Tensor<B, 1>)>);
        impl<B: AutodiffBackend> Reader<B> for Trained<B::InnerBackend> {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>) {
                if param.val().is_require_grad() {
                    self.0
                        .insert(path, (param.id, param.val().inner().reshape([-1])));
                }
            }
        }
        self.read(Trained::<B::InnerBackend>(BTreeMap::new())).0
    }

    /// `gradients` by path. A parameter that the loss does not depend on is absent.
    pub fn named_gradients(&self, gradients: &GradientsParams) -> Weights {
        struct Named<'a>(&'a GradientsParams, Weights);
        impl<B: AutodiffBackend> Reader<B> for Named<'_> {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>) {
                if let Some(gradient) = self.0.get::<B::InnerBackend, D>(param.id) {
                    self.1.insert(path, HostTensor::of(gradient));
                }
            }
        }
        self.read(Named(gradients, Weights::new())).1
    }
}

type Parameter<B, const D: usize> = Param<Tensor<B, D>>;

trait Reader<B: Backend> {
    fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>);
}

trait Writer<B: Backend> {
    fn write<const D: usize>(&mut self, path: &str, old: Parameter<B, D>) -> Parameter<B, D>;
}

/// Tells a reader or a writer each parameter's path.
struct Walk<R> {
    path: Vec<String>,
    action: R,
}

impl<B: Backend, R: Reader<B>> ModuleVisitor<B> for Walk<R> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Parameter<B, D>) {
        self.action.read(self.path.join("."), param);
    }
}

impl<B: Backend, W: Writer<B>> ModuleMapper<B> for Walk<W> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Parameter<B, D>) -> Parameter<B, D> {
        self.action.write(&self.path.join("."), param)
    }
}
