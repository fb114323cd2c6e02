//! How many values a run holds at its peak.

use paperdeck_model::kernels::Half;
use paperdeck_model::{BackendKind, Config, Example, StackConfig};

use super::work::window;
use crate::TrainConfig;
use crate::batching::examples_at;
use crate::job::Job;
use crate::models::passes;
use crate::tasks::Summarisation;

/// On one GPU, or in all on a CPU.
pub fn peak_values(job: &Job, task: &Summarisation, trained: usize, backend: BackendKind) -> usize {
    let (network, config) = (&task.description.config, &job.config);
    let is_gpu = backend.is_gpu();
    let is_fused = backend == BackendKind::Flex && network.half != Some(Half::F16);
    let (steps, mut largest) = (job.sampler(), 0);
    for step in steps
        .clone()
        .over(0..job.total_steps().min(10 * steps.per_epoch()))
        .batches()
    {
        for (index, pass) in
            passes(&examples_at(&task.examples.train, &step.examples), config).enumerate()
        {
            let stored: usize = pass
                .iter()
                .map(|it| stored_values(it, network, config, is_fused))
                .sum();
            let accumulated = if index >= config.devices { trained } else { 0 };
            largest = largest.max(stored + trained + accumulated);
        }
    }
    let sources = job
        .train
        .sources
        .iter()
        .chain(job.validation.sources.iter());
    let cached = match config.freeze_encoder && !is_gpu {
        true => network.width * sources.sum::<usize>(),
        false => 0,
    };
    let weights = network.parameter_count();
    let narrow_copies = network
        .half
        .filter(|_| !is_fused)
        .map_or(0, |_| weights / 2);
    let stepping = (largest + narrow_copies) * if is_gpu { 1 } else { config.devices };
    // Saving a whole model copies it, while the heap still holds a step's gradients.
    let saving = if config.lora_rank > 0 {
        0
    } else {
        weights + trained
    };
    weights + 2 * trained + cached + stepping.max(saving)
}

/// The values that the backward pass of one example needs. Plain tensor operations also keep
/// attention's weights, and the steps inside GELU, the norms and the loss.
fn stored_values(
    example: &Example,
    network: &Config,
    config: &TrainConfig,
    is_fused: bool,
) -> usize {
    let (source, target, width) = (
        example.source.ids.len(),
        example.labels.len(),
        network.width,
    );
    let layer = |widths: usize, stack: &StackConfig, keys: usize| match is_fused {
        true => widths * width + stack.feed_forward,
        false => 2 * widths * width + 4 * stack.feed_forward + 3 * stack.heads * keys,
    };
    let (encoder, decoder) = (&network.encoder, &network.decoder);
    let encoder_layer = layer(8, encoder, source.min(3 * window(network) / 2));
    let encoding = match (config.freeze_encoder, config.recompute) {
        (true, _) => width,
        (_, true) => encoder.layers * width + encoder_layer,
        _ => encoder.layers * encoder_layer,
    };
    let logits = network.vocabulary * if is_fused { 1 } else { 5 };
    source * (encoding + 2 * decoder.layers * width)
        + target * (decoder.layers * layer(12, decoder, source + target) + logits)
}
