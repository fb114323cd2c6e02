//! A bidirectional GRU over sequences of any lengths, as PyTorch defines it.

use burn::module::Module;
use burn::prelude::{Backend, Tensor};
use burn::tensor::activation::sigmoid;

use crate::kernels::Kernels;
use crate::layers::{LayerShape, Linear};

#[derive(Module, Debug)]
pub struct BiGru<B: Backend> {
    onward: Gru<B>,
    reverse: Gru<B>,
}

/// Each layer's outputs are the reset gate, the update gate and the new state.
#[derive(Module, Debug)]
struct Gru<B: Backend> {
    input: Linear<B>,
    state: Linear<B>,
    hidden: usize,
}

impl<B: Kernels> BiGru<B> {
    pub fn new([inputs, hidden]: [usize; 2], shape: &LayerShape, device: &B::Device) -> Self {
        let one = || Gru {
            input: Linear::new([inputs, 3 * hidden], shape, device),
            state: Linear::new([hidden, 3 * hidden], shape, device),
            hidden,
        };
        Self {
            onward: one(),
            reverse: one(),
        }
    }

    /// Both directions' states for each element of `sequences`, whose elements are rows of `table`.
    pub fn forward(&self, table: Tensor<B, 2>, sequences: &[&[u32]]) -> Tensor<B, 2> {
        let onward = self.onward.run(table.clone(), sequences, |step, _| step);
        let reverse = (self.reverse).run(table, sequences, |step, length| length - 1 - step);
        Tensor::cat(vec![onward, reverse], 1)
    }
}

impl<B: Kernels> Gru<B> {
    /// `element` says which one a step reads of a sequence of some length. The longest sequences
    /// come first in each step, so that those which go on are its first rows.
    fn run(
        &self,
        table: Tensor<B, 2>,
        sequences: &[&[u32]],
        element: fn(usize, usize) -> usize,
    ) -> Tensor<B, 2> {
        let starts = sequences.iter().scan(0, |next, it| {
            Some(std::mem::replace(next, *next + it.len()))
        });
        let mut running: Vec<_> = sequences.iter().zip(starts).collect();
        running.sort_by_key(|it| std::cmp::Reverse(it.0.len()));
        let mut order = vec![0; sequences.iter().map(|it| it.len()).sum()];
        let mut state = Tensor::zeros([running.len(), self.hidden], &table.device());
        let (mut states, mut written) = (Vec::new(), 0);
        for step in 0..running[0].0.len() {
            running.retain(|it| it.0.len() > step);
            let mut rows = Vec::new();
            for (sequence, start) in &running {
                let at = element(step, sequence.len());
                rows.push(sequence[at]);
                order[start + at] = written;
                written += 1;
            }
            state = self.step(
                B::lookup(table.clone(), &rows),
                state.narrow(0, 0, rows.len()),
            );
            states.push(state.clone());
        }
        B::lookup(Tensor::cat(states, 0), &order)
    }

    fn step(&self, input: Tensor<B, 2>, state: Tensor<B, 2>) -> Tensor<B, 2> {
        let (input, recalled, hidden) = (
            self.input.forward(input),
            self.state.forward(state.clone()),
            self.hidden,
        );
        let third =
            |all: &Tensor<B, 2>, which: usize| all.clone().narrow(1, which * hidden, hidden);
        let gates = sigmoid((input.clone() + recalled.clone()).narrow(1, 0, 2 * hidden));
        let new = (third(&input, 2) + third(&gates, 0) * third(&recalled, 2)).tanh();
        new.clone() + third(&gates, 1) * (state - new)
    }
}
