//! The loss of a batch and its gradients.

use burn::module::AutodiffModule;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::{ElementConversion, Tensor};

use crate::kernels::Noise;
use crate::network::{source_ids, sources_of, spans_of};
use crate::{EncoderCache, Example, Seq2Seq, TrainingBackend};

#[derive(Clone, Copy, Debug)]
pub struct StepOptions<'a> {
    pub noise: Noise,
    /// Multiplies the summed loss: the scaler's factor over the target tokens of the whole step.
    pub loss_scale: f32,
    pub label_smoothing: f32,
    pub encoder: EncoderPass<'a>,
}

/// What the backward pass has of the encoder.
#[derive(Clone, Copy, Debug)]
pub enum EncoderPass<'a> {
    Stored,
    /// Only each layer's input is kept, and the layer is run again.
    Recomputed,
    /// Nothing: its output is a constant, without dropout.
    Frozen(&'a EncoderCache),
}

impl<B: TrainingBackend> Seq2Seq<B> {
    /// The scaled loss of `batch`, and its gradients.
    pub fn gradients(&self, batch: &[Example], options: StepOptions<'_>) -> (f32, GradientsParams) {
        let decoded = match options.encoder {
            EncoderPass::Stored => self.forward(batch, options.noise),
            EncoderPass::Recomputed => return self.recomputed_gradients(batch, options),
            EncoderPass::Frozen(cache) => {
                let encoded = cache.encode(&self.valid(), &sources_of(batch));
                self.decode(Tensor::from_inner(encoded), batch, options.noise)
            }
        };
        let loss = self.objective(decoded, batch, options);
        let gradients = GradientsParams::from_grads(loss.backward(), self);
        (loss.into_scalar().elem(), gradients)
    }

    fn objective(
        &self,
        decoded: Tensor<B, 2>,
        batch: &[Example],
        options: StepOptions<'_>,
    ) -> Tensor<B, 1> {
        self.losses_of(decoded, batch, options.label_smoothing)
            .sum()
            * options.loss_scale
    }

    /// burn cannot recompute a layer, so each gets a graph of its own, chained by hand.
    fn recomputed_gradients(
        &self,
        batch: &[Example],
        options: StepOptions<'_>,
    ) -> (f32, GradientsParams) {
        let noise = options.noise;
        let sources = sources_of(batch);
        let (ids, spans) = (source_ids(&sources), spans_of(&sources));
        let untracked = self.valid();
        let mut hidden = (untracked.encoder).start(untracked.embed_tokens(&ids), &spans, noise);
        let mut inputs = Vec::new();
        for index in 0..self.encoder.layers.len() {
            inputs.push(hidden.clone());
            hidden = untracked.encoder.layer(index, hidden, &spans, noise);
        }

        let mut total = GradientsAccumulator::new();
        let mut backward = |objective: Tensor<B, 1>, leaf: Option<&Tensor<B, 2>>| {
            let mut gradients = objective.backward();
            let slope = leaf.and_then(|leaf| leaf.grad_remove(&mut gradients));
            total.accumulate(self, GradientsParams::from_grads(gradients, self));
            slope
        };
        let along = |output: Tensor<B, 2>, slope: Option<Tensor<B::InnerBackend, 2>>| {
            let slope = slope.expect("every stage depends on its input");
            (output * Tensor::from_inner(slope)).sum()
        };

        let last = Tensor::from_inner(hidden).require_grad();
        let encoded = self.encoder.finish(last.clone(), noise);
        let loss = self.objective(self.decode(encoded, batch, noise), batch, options);
        let mut slope = backward(loss.clone(), Some(&last));
        for (index, input) in inputs.into_iter().enumerate().rev() {
            let input = Tensor::from_inner(input).require_grad();
            let output = self.encoder.layer(index, input.clone(), &spans, noise);
            slope = backward(along(output, slope), Some(&input));
        }
        if self.shared.weight.val().is_require_grad() {
            let placed = self.encoder.start(self.embed_tokens(&ids), &spans, noise);
            backward(along(placed, slope), None);
        }
        (loss.into_scalar().elem(), total.grads())
    }
}
