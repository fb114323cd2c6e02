//! The loss of a batch and its gradients.

use burn::module::AutodiffModule;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::{ElementConversion, Tensor};

use crate::kernels::Noise;
use crate::network::{Site, source_ids, sources_of};
use crate::{EncoderCache, Example, Seq2Seq, Trainer};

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

impl<B: Trainer> Seq2Seq<B> {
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
        let ids = source_ids(&sources);
        let untracked = self.valid();
        let mut hidden = untracked.place_source(untracked.embed_tokens(&ids), &sources, noise);
        let mut inputs = Vec::new();
        for (index, layer) in untracked.encoder.layers.iter().enumerate() {
            inputs.push(hidden.clone());
            hidden = layer.forward(
                hidden,
                &sources,
                &self.config,
                Site::Encoder(index).of(noise),
            );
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

        let encoded = Tensor::from_inner(hidden).require_grad();
        let loss = self.objective(self.decode(encoded.clone(), batch, noise), batch, options);
        let mut slope = backward(loss.clone(), Some(&encoded));
        for (index, input) in inputs.into_iter().enumerate().rev() {
            let (layer, noise) = (&self.encoder.layers[index], Site::Encoder(index).of(noise));
            let input = Tensor::from_inner(input).require_grad();
            let output = layer.forward(input.clone(), &sources, &self.config, noise);
            slope = backward(along(output, slope), Some(&input));
        }
        if self.encoder.embed_positions.weight.val().is_require_grad() {
            let placed = self.place_source(self.embed_tokens(&ids), &sources, noise);
            backward(along(placed, slope), None);
        }
        (loss.into_scalar().elem(), total.grads())
    }
}
