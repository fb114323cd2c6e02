//! Joins the kernels to burn's tensors and to its autodiff graph.

use std::fmt;
use std::sync::{Arc, Mutex};

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::prelude::{Backend, Tensor};
use burn::tensor::TensorPrimitive;
use burn_flex::Flex;

use super::buffer::Buffer;

/// Takes the output's gradient and which inputs want one, and returns theirs.
type Pullback<const N: usize> = Box<dyn FnOnce(Buffer, [bool; N]) -> [Option<Buffer>; N] + Send>;

/// The result of a kernel with `N` inputs, and its backward pass.
pub struct Differentiable<const N: usize> {
    output: Buffer,
    pullback: Pullback<N>,
}

impl<const N: usize> Differentiable<N> {
    pub fn new(
        output: Buffer,
        pullback: impl FnOnce(Buffer, [bool; N]) -> [Option<Buffer>; N] + Send + 'static,
    ) -> Self {
        Self {
            output,
            pullback: Box::new(pullback),
        }
    }
}

/// Flex, with or without autodiff.
pub trait OnFlex: Backend {
    const TRACKS_GRADIENTS: bool;

    /// The tensor's values, cut off from any graph.
    fn unwrap<const D: usize>(tensor: Tensor<Self, D>) -> Buffer;

    fn wrap<const D: usize>(buffer: Buffer) -> Tensor<Self, D>;

    fn apply<const N: usize, const D: usize>(
        inputs: [Self::FloatTensorPrimitive; N],
        kernel: impl FnOnce([Buffer; N]) -> Differentiable<N>,
    ) -> Tensor<Self, D>;
}

pub fn primitive<B: Backend, const D: usize>(tensor: Tensor<B, D>) -> B::FloatTensorPrimitive {
    tensor.into_primitive().tensor()
}

impl OnFlex for Flex {
    const TRACKS_GRADIENTS: bool = false;

    fn unwrap<const D: usize>(tensor: Tensor<Self, D>) -> Buffer {
        primitive(tensor).into()
    }

    fn wrap<const D: usize>(buffer: Buffer) -> Tensor<Self, D> {
        Tensor::from_primitive(TensorPrimitive::Float(buffer.into()))
    }

    fn apply<const N: usize, const D: usize>(
        inputs: [Self::FloatTensorPrimitive; N],
        kernel: impl FnOnce([Buffer; N]) -> Differentiable<N>,
    ) -> Tensor<Self, D> {
        Self::wrap(kernel(inputs.map(Buffer::from)).output)
    }
}

impl OnFlex for Autodiff<Flex> {
    const TRACKS_GRADIENTS: bool = true;

    fn unwrap<const D: usize>(tensor: Tensor<Self, D>) -> Buffer {
        Flex::unwrap(tensor.inner())
    }

    fn wrap<const D: usize>(buffer: Buffer) -> Tensor<Self, D> {
        Tensor::from_inner(Flex::wrap(buffer))
    }

    fn apply<const N: usize, const D: usize>(
        inputs: [Self::FloatTensorPrimitive; N],
        kernel: impl FnOnce([Buffer; N]) -> Differentiable<N>,
    ) -> Tensor<Self, D> {
        // A backward pass on another thread frees nodes that nothing refers to.
        let _keep_parents = inputs.each_ref().map(|input| input.rc.clone());
        let nodes = inputs.each_ref().map(|input| input.node.clone());
        let result = kernel(inputs.map(|input| input.primitive.into()));
        let node = KernelNode.prepare::<NoCheckpointing>(nodes);
        let output = match node.compute_bound().stateful() {
            OpsKind::Tracked(node) => {
                let pending = Pending(Arc::new(Mutex::new(Some(result.pullback))));
                node.finish(pending, result.output.into())
            }
            OpsKind::UnTracked(node) => node.finish(result.output.into()),
        };
        Tensor::from_primitive(TensorPrimitive::Float(output))
    }
}

/// A pullback in the cloneable form that burn asks of a node's state.
#[derive(Clone)]
struct Pending<const N: usize>(Arc<Mutex<Option<Pullback<N>>>>);

impl<const N: usize> fmt::Debug for Pending<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Pending")
    }
}

#[derive(Debug)]
struct KernelNode;

impl<const N: usize> Backward<Flex, N> for KernelNode {
    type State = Pending<N>;

    fn backward(self, node: Ops<Pending<N>, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let pullback = node.state.0.lock().ok().and_then(|mut slot| slot.take());
        let pullback = pullback.expect("burn visits a node once");
        let wanted = node.parents.each_ref().map(Option::is_some);
        let results = pullback(gradients.consume::<Flex>(&node.node).into(), wanted);
        for pair in node.parents.into_iter().zip(results) {
            if let (Some(parent), Some(gradient)) = pair {
                gradients.register::<Flex>(parent.id, gradient.into());
            }
        }
    }
}
