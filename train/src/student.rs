//! The network as burn-train sees it: something that turns a step's examples into gradients.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use burn::module::Module;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::Backend;
use burn::train::{InferenceStep, TrainOutput, TrainStep};
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{
    Adapter, Config, EncoderCache, EncoderPass, Example, LOGITS_BIAS, Scored, Seq2Seq, StepOptions,
    Trainer, Weights, batches,
};

use crate::TrainConfig;
use crate::batching::Step;
use crate::display::StepLoss;

/// A batch with more source tokens than this is split into passes whose gradients are added. The
/// products are as fast as they get long before, so a larger pass would only take memory.
const PASS_TOKENS: usize = 8192;

#[derive(Module, Debug)]
pub struct Student<B: Backend> {
    pub network: Seq2Seq<B>,
    #[module(skip)]
    config: Arc<TrainConfig>,
    /// Only for a frozen encoder. Every copy of the student shares it.
    #[module(skip)]
    encoded: Option<Arc<EncoderCache>>,
}

/// The token embedding feeds the encoder, so it is frozen with it.
fn feeds_the_encoder(path: &str) -> bool {
    path.starts_with("encoder.") || path.starts_with("shared.")
}

pub fn passes<'a>(
    examples: &'a [Example],
    config: &TrainConfig,
) -> impl Iterator<Item = &'a [Example]> + use<'a> {
    batches(examples, config.batch_size, PASS_TOKENS, |it| {
        it.source.ids.len()
    })
}

fn adapted_layers(network: &Config, config: &TrainConfig) -> BTreeMap<String, [usize; 2]> {
    let mut layers = network.adaptable_layers();
    layers.retain(|path, _| {
        let is_target = config.lora_targets.iter().any(|it| path.ends_with(it));
        is_target && !(config.freeze_encoder && feeds_the_encoder(path))
    });
    layers
}

/// How many values a run with `config` changes.
pub fn trained_count(network: &Config, config: &TrainConfig) -> usize {
    if config.lora_rank > 0 {
        let sizes = adapted_layers(network, config).into_values();
        return sizes
            .map(|[outputs, inputs]| config.lora_rank * (outputs + inputs))
            .sum();
    }
    (network.shapes().iter())
        .filter(|(path, _)| {
            *path != LOGITS_BIAS && !(config.freeze_encoder && feeds_the_encoder(path))
        })
        .map(|(_, shape)| shape.iter().product::<usize>())
        .sum()
}

impl<B: Trainer> Student<B> {
    pub fn new(shape: &Config, weights: Weights, config: &TrainConfig, device: &B::Device) -> Self {
        let mut network = Seq2Seq::<B>::new(shape, weights, device);
        if config.freeze_encoder {
            network = network.freezing(feeds_the_encoder);
        }
        if config.lora_rank > 0 {
            let layers = adapted_layers(shape, config);
            let adapter = Adapter::new(
                layers,
                config.lora_rank,
                config.adapter_alpha(),
                config.seed,
            );
            network = network.with_adapter(&adapter);
        }
        Self {
            network,
            config: Arc::new(config.clone()),
            encoded: config.freeze_encoder.then(Arc::default),
        }
    }

    /// Every target token of the step weighs the same, and every pass has the same dropout masks,
    /// however the passes are shared among devices.
    fn share_of(&self, step: &Step) -> (Scored, GradientsParams) {
        let all_tokens: usize = step.examples.iter().map(|it| it.labels.len()).sum();
        let (mut total, mut scored) = (GradientsAccumulator::new(), Scored::default());
        let numbered = passes(&step.examples, &self.config).enumerate();
        for (index, batch) in numbered.skip(step.device).step_by(self.config.devices) {
            let options = StepOptions {
                noise: Noise::seeded(self.config.seed)
                    .fork(step.number)
                    .fork(index),
                loss_scale: step.loss_scale / all_tokens as f32,
                label_smoothing: self.config.label_smoothing as f32,
                encoder: match &self.encoded {
                    Some(cache) => EncoderPass::Frozen(cache),
                    None if self.config.recompute => EncoderPass::Recomputed,
                    None => EncoderPass::Stored,
                },
            };
            let (loss, gradients) = self.network.gradients(batch, options);
            total.accumulate(&self.network, gradients);
            scored.total += f64::from(loss) / f64::from(step.loss_scale) * all_tokens as f64;
            scored.tokens += batch.iter().map(|it| it.labels.len()).sum::<usize>();
        }
        (scored, total.grads())
    }
}

impl<B: Trainer> TrainStep for Student<B> {
    type Input = Step;
    type Output = StepLoss;

    fn step(&self, step: Step) -> TrainOutput<StepLoss> {
        // A backend panics when its device fails, and burn would wait for that worker for ever.
        let (scored, grads) = catch_unwind(AssertUnwindSafe(|| self.share_of(&step)))
            .ok()
            .unzip();
        TrainOutput {
            grads: grads.unwrap_or_default(),
            item: StepLoss {
                scored,
                device: step.device,
            },
        }
    }
}

impl<B: Kernels> InferenceStep for Student<B> {
    type Input = Step;
    type Output = StepLoss;

    fn step(&self, step: Step) -> StepLoss {
        let passes = passes(&step.examples, &self.config);
        let scores = passes.flat_map(|it| self.network.score_with(it, self.encoded.as_deref()));
        StepLoss {
            scored: Some(scores.sum()),
            device: step.device,
        }
    }
}
