//! The one place that names each backend's type. Everything else is generic, or behind a trait
//! object, so that editing a command rebuilds no network.

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "wgpu")]
mod wgpu;

use burn::backend::{Autodiff, NdArray};
use burn::tensor::backend::AutodiffBackend;
use burn_flex::Flex;

use crate::kernels::{Half, Kernels};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackendKind {
    /// The tuned CPU kernels.
    #[default]
    Flex,
    /// Plain tensor operations on the CPU.
    NdArray,
    Cuda,
    Wgpu,
}

/// A backend that can train the networks; its inner backend runs them.
pub trait TrainingBackend: AutodiffBackend<InnerBackend: Kernels> + Kernels {}
impl<B: AutodiffBackend<InnerBackend: Kernels> + Kernels> TrainingBackend for B {}

/// Work that can be compiled for any backend.
pub trait BackendTask {
    type Output;

    fn run<B: TrainingBackend>(self, devices: Vec<B::Device>) -> Self::Output;
}

#[derive(Debug, thiserror::Error)]
#[error("the {} backend {problem}", backend.name())]
pub struct Unavailable {
    backend: BackendKind,
    problem: String,
}

impl BackendKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flex => "flex",
            Self::NdArray => "ndarray",
            Self::Cuda => "cuda",
            Self::Wgpu => "wgpu",
        }
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Cuda | Self::Wgpu)
    }

    /// Gives `task` the first `count` devices. A CPU stands for any number of them.
    pub fn run<T: BackendTask>(self, count: usize, task: T) -> Result<T::Output, Unavailable> {
        Ok(match self {
            Self::Flex => task.run::<Autodiff<Flex>>(vec![Default::default(); count]),
            Self::NdArray => task.run::<Autodiff<NdArray>>(vec![Default::default(); count]),
            #[cfg(feature = "cuda")]
            Self::Cuda => task.run::<Autodiff<burn_cuda::Cuda>>(
                cuda::devices(count).map_err(|problem| self.unavailable(problem))?,
            ),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => task.run::<Autodiff<burn_wgpu::Wgpu>>(
                wgpu::devices(count).map_err(|problem| self.unavailable(problem))?,
            ),
            #[cfg(not(all(feature = "cuda", feature = "wgpu")))]
            _ => {
                return Err(self.unavailable(format!(
                    "is not in this build; in paperdeck's source folder, run `cargo install --locked --path . --features {}`, or use --backend flex",
                    self.name()
                )));
            }
        })
    }

    /// Makes sure that there are `count` devices, and that they can multiply in `half`.
    pub fn check(self, count: usize, half: Option<Half>) -> Result<(), Unavailable> {
        struct Supports(Option<Half>);
        impl BackendTask for Supports {
            type Output = bool;

            fn run<B: TrainingBackend>(self, devices: Vec<B::Device>) -> bool {
                let has = |half: Half, device| B::supports_dtype(device, half.dtype().into());
                (self.0).is_none_or(|half| devices.iter().all(|device| has(half, device)))
            }
        }
        match (self.run(count, Supports(half))?, half) {
            (false, Some(half)) => Err(self.unavailable(format!(
                "has no {half} on this device; set `precision = \"f32\"`, or use --backend flex or cuda"
            ))),
            _ => Ok(()),
        }
    }

    fn unavailable(self, problem: impl Into<String>) -> Unavailable {
        Unavailable {
            backend: self,
            problem: problem.into(),
        }
    }
}
