//! The loss of a batch and its gradients, with or without recomputing the encoder's layers.

use burn::module::AutodiffModule;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::{ElementConversion, Tensor};
use burn::tensor::backend::AutodiffBackend;

use crate::kernels::{Kernels, Noise};
use crate::network::{Site, source_ids, sources_of};
use crate::{Example, Seq2Seq};

#[derive(Clone, Copy, Debug)]
pub struct StepOptions {
    pub noise: Noise,
    /// Multiplies the summed loss: one over the target tokens of the whole optimiser step.
    pub loss_scale: f32,
    /// Keep only each encoder layer's input, and run the layer again for its backward pass.
    pub recompute: bool,
}

impl<B> Seq2Seq<B>
where
    B: AutodiffBackend<InnerBackend: Kernels> + Kernels,
{
    /// The scaled loss of `batch`, and its gradients.
    pub fn gradients(&self, batch: &[Example], options: StepOptions) -> (f32, GradientsParams) {
        if options.recompute {
            return self.recomputed_gradients(batch, options);
        }
        let loss = self.token_losses(batch, options.noise).sum() * options.loss_scale;
        let gradients = GradientsParams::from_grads(loss.backward(), self);
        (loss.into_scalar().elem(), gradients)
    }

    /// burn cannot recompute a layer, so each gets a graph of its own, chained by hand.
    fn recomputed_gradients(
        &self,
        batch: &[Example],
        StepOptions {
            noise, loss_scale, ..
        }: StepOptions,
    ) -> (f32, GradientsParams) {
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
        let targets = self.embed_tokens(&self.decoder_ids(batch));
        let decoded = self.decode_tokens(targets, encoded.clone(), batch, noise);
        let loss = self.losses_of(decoded, batch).sum() * loss_scale;
        let mut slope = backward(loss.clone(), Some(&encoded));
        for (index, input) in inputs.into_iter().enumerate().rev() {
            let (layer, noise) = (&self.encoder.layers[index], Site::Encoder(index).of(noise));
            let input = Tensor::from_inner(input).require_grad();
            let output = layer.forward(input.clone(), &sources, &self.config, noise);
            slope = backward(along(output, slope), Some(&input));
        }
        let placed = self.place_source(self.embed_tokens(&ids), &sources, noise);
        backward(along(placed, slope), None);
        (loss.into_scalar().elem(), total.grads())
    }
}
