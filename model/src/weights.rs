//! Parameters on the host, by name: how a network is filled, and how it is read back.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::optim::GradientsParams;
use burn::prelude::{Backend, Tensor, TensorData};
use burn::tensor::backend::AutodiffBackend;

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

pub type Shapes = BTreeMap<String, Vec<usize>>;

/// Any network's parameters, by path.
pub trait Parameters<B: Backend>: Module<B> {
    /// Allocates nothing.
    fn shapes(&self) -> Shapes {
        struct Found(Shapes);
        impl<B: Backend> Reader<B> for Found {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>) {
                self.0.insert(path, param.lazy_shape().to_vec());
            }
        }
        read(self, Found(Shapes::new())).0
    }

    /// # Panics
    /// If `weights` lacks one of `shapes()`.
    fn filled(self, weights: Weights, device: &B::Device) -> Self {
        struct Fill<'a, B: Backend>(Weights, &'a B::Device);
        impl<B: Backend> Writer<B> for Fill<'_, B> {
            fn write<const D: usize>(&mut self, path: &str, _: Parameter<B, D>) -> Parameter<B, D> {
                let host = (self.0.remove(path)).unwrap_or_else(|| panic!("no tensor for {path}"));
                Param::initialized(ParamId::new(), host.on(self.1).require_grad())
            }
        }
        write(self, Fill(weights, device))
    }

    /// Leaves the parameters whose paths are `frozen` out of training.
    fn freezing(self, frozen: &dyn Fn(&str) -> bool) -> Self {
        struct Freeze<'a>(&'a dyn Fn(&str) -> bool);
        impl<B: Backend> Writer<B> for Freeze<'_> {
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
        write(self, Freeze(frozen))
    }

    /// Gives trained parameters new values, by path, each as `trained` lists it.
    fn restored(self, values: BTreeMap<String, Tensor<B, 1>>) -> Self {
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
        write(self, Restore(values))
    }

    fn weights(&self) -> Weights {
        struct Values(Weights);
        impl<B: Backend> Reader<B> for Values {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>) {
                self.0.insert(path, HostTensor::of(param.val()));
            }
        }
        read(self, Values(Weights::new())).0
    }
}

impl<B: Backend, M: Module<B>> Parameters<B> for M {}

/// The parameters that training changes, flattened, by path.
pub type Trained<B> = BTreeMap<String, (ParamId, Tensor<B, 1>)>;

/// The same for a network in training.
pub trait Learning<B: AutodiffBackend>: Module<B> {
    fn trained(&self) -> Trained<B::InnerBackend> {
        struct Found<B: Backend>(Trained<B>);
        impl<B: AutodiffBackend> Reader<B> for Found<B::InnerBackend> {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>) {
                if param.val().is_require_grad() {
                    self.0
                        .insert(path, (param.id, param.val().inner().reshape([-1])));
                }
            }
        }
        read(self, Found::<B::InnerBackend>(BTreeMap::new())).0
    }

    /// `gradients` by path. A parameter that the loss does not depend on is absent.
    fn named_gradients(&self, gradients: &GradientsParams) -> Weights {
        struct Named<'a>(&'a GradientsParams, Weights);
        impl<B: AutodiffBackend> Reader<B> for Named<'_> {
            fn read<const D: usize>(&mut self, path: String, param: &Parameter<B, D>) {
                if let Some(gradient) = self.0.get::<B::InnerBackend, D>(param.id) {
                    self.1.insert(path, HostTensor::of(gradient));
                }
            }
        }
        read(self, Named(gradients, Weights::new())).1
    }
}

impl<B: AutodiffBackend, M: Module<B>> Learning<B> for M {}

fn read<B: Backend, R: Reader<B>>(module: &impl Module<B>, action: R) -> R {
    let path = Vec::new();
    let mut walk = Walk { path, action };
    module.visit(&mut walk);
    walk.action
}

fn write<B: Backend, M: Module<B>>(module: M, action: impl Writer<B>) -> M {
    let path = Vec::new();
    module.map(&mut Walk { path, action })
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
