//! AdamW with clipping by the global norm, as the `transformers` trainer applies them. burn's own
//! AdamW clips each tensor apart, decays biases, and makes a dozen passes over memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::module::{AutodiffModule, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::optim::{GradientsParams, MultiGradientsParams, Optimizer};
use burn::prelude::{ElementConversion, Tensor};
use burn::tensor::backend::AutodiffBackend;
use paperdeck_model::Trained;
use paperdeck_model::kernels::{AdamWStep, Kernels, Moments};

use crate::TrainConfig;

#[derive(Clone, Copy, Debug)]
pub struct AdamWSettings {
    pub beta1: f64,
    pub beta2: f64,
    pub epsilon: f64,
    /// Applies to matrices only, not to biases and norms.
    pub weight_decay: f64,
    /// 0 turns clipping off.
    pub max_grad_norm: f64,
}

/// Clones share their state. burn's learner hides its optimiser, so that is how the training loop
/// reaches it.
#[derive(Clone)]
pub struct AdamW<B: AutodiffBackend> {
    settings: AdamWSettings,
    state: Arc<Mutex<State<B>>>,
}

pub(crate) struct State<B: AutodiffBackend> {
    pub updates: usize,
    pub moments: BTreeMap<ParamId, Moments<B::InnerBackend>>,
    /// Of the learning rate, for the parameters that have one of their own.
    pub rate_shares: BTreeMap<ParamId, f32>,
    /// What the next gradients have been multiplied by.
    pub loss_scale: f32,
    /// Of the last gradients, unscaled and before clipping.
    pub last_norm: f32,
}

impl<B: AutodiffBackend> AdamW<B> {
    pub fn new(settings: AdamWSettings) -> Self {
        let state = State {
            updates: 0,
            moments: BTreeMap::new(),
            rate_shares: BTreeMap::new(),
            loss_scale: 1.0,
            last_norm: 0.0,
        };
        Self {
            settings,
            state: Arc::new(Mutex::new(state)),
        }
    }

    pub(crate) fn configured(config: &TrainConfig, trained: &Trained<B::InnerBackend>) -> Self {
        let optimizer = Self::new(AdamWSettings {
            beta1: config.adam_beta1,
            beta2: config.adam_beta2,
            epsilon: config.adam_epsilon,
            weight_decay: config.weight_decay,
            max_grad_norm: config.max_grad_norm,
        });
        if let Some(rate) = config.encoder_learning_rate
            && config.learning_rate > 0.0
        {
            let share = (rate / config.learning_rate) as f32;
            let encoder = trained.iter().filter(|(path, _)| path.starts_with("bert."));
            optimizer.state().rate_shares = encoder.map(|(_, (id, _))| (*id, share)).collect();
        }
        optimizer
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State<B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<M, B> Optimizer<M, B> for AdamW<B>
where
    M: AutodiffModule<B>,
    B: AutodiffBackend<InnerBackend: Kernels>,
{
    type Record = (usize, Vec<(u64, Tensor<B, 1>, Tensor<B, 1>)>);

    fn step(&mut self, rate: f64, module: M, gradients: GradientsParams) -> M {
        let mut squares = Squares {
            gradients: &gradients,
            parts: Vec::new(),
        };
        module.visit(&mut squares);
        let scaled_norm: f32 = Tensor::cat(squares.parts, 0)
            .sum()
            .sqrt()
            .into_scalar()
            .elem();
        let (settings, mut state) = (self.settings, self.state());
        let norm = scaled_norm / state.loss_scale;
        state.last_norm = norm;
        if !norm.is_finite() {
            return module;
        }
        state.updates += 1;
        let correction = |beta: f64| 1.0 - beta.powf(state.updates as f64);
        let clipping = match settings.max_grad_norm {
            0.0 => 1.0,
            most => (most as f32 / (norm + 1e-6)).min(1.0),
        };
        let step = AdamWStep {
            gradient_scale: clipping / state.loss_scale,
            shrink: (1.0 - rate * settings.weight_decay) as f32,
            beta1: settings.beta1 as f32,
            beta2: settings.beta2 as f32,
            epsilon: settings.epsilon as f32,
            step_size: (rate / correction(settings.beta1)) as f32,
            second_scale: correction(settings.beta2).sqrt().recip() as f32,
        };
        module.map(&mut Update {
            state: &mut state,
            gradients,
            step,
        })
    }

    fn step_multi(&mut self, rate: f64, module: M, parts: MultiGradientsParams) -> M {
        let device = &module.devices()[0];
        let mut total = burn::optim::GradientsAccumulator::new();
        for (gradients, _) in parts.grads {
            total.accumulate(&module, gradients.to_device(device, &module));
        }
        self.step(rate, module, total.grads())
    }

    fn to_record(&self) -> Self::Record {
        let state = self.state();
        let moments = state.moments.iter().map(|(id, moments)| {
            let Moments { first, second } = moments.clone();
            (
                id.val(),
                Tensor::from_inner(first),
                Tensor::from_inner(second),
            )
        });
        (state.updates, moments.collect())
    }

    fn load_record(self, (updates, moments): Self::Record) -> Self {
        let moments = moments.into_iter().map(|(id, first, second)| {
            let (first, second) = (first.inner(), second.inner());
            (id.into(), Moments { first, second })
        });
        self.state().moments = moments.collect();
        self.state().updates = updates;
        self
    }
}

struct Squares<'a, B: AutodiffBackend> {
    gradients: &'a GradientsParams,
    parts: Vec<Tensor<B::InnerBackend, 1>>,
}

impl<B: AutodiffBackend<InnerBackend: Kernels>> ModuleVisitor<B> for Squares<'_, B> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<B, D>>) {
        if let Some(gradient) = self.gradients.get::<B::InnerBackend, D>(param.id) {
            self.parts
                .push(Kernels::squared_norm(gradient.reshape([-1])));
        }
    }
}

struct Update<'a, B: AutodiffBackend> {
    state: &'a mut State<B>,
    gradients: GradientsParams,
    step: AdamWStep,
}

impl<B: AutodiffBackend<InnerBackend: Kernels>> ModuleMapper<B> for Update<'_, B> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<B, D>>) -> Param<Tensor<B, D>> {
        let id = param.id;
        let Some(gradient) = self.gradients.remove::<B::InnerBackend, D>(id) else {
            return param;
        };
        let (shape, gradient) = (gradient.dims(), gradient.reshape([-1]));
        let moments = self.state.moments.remove(&id).unwrap_or_else(|| Moments {
            first: gradient.zeros_like(),
            second: gradient.zeros_like(),
        });
        let mut step = AdamWStep {
            shrink: if D > 1 { self.step.shrink } else { 1.0 },
            ..self.step
        };
        if let Some(share) = self.state.rate_shares.get(&id) {
            step.step_size *= share;
            step.shrink = 1.0 - (1.0 - step.shrink) * share;
        }
        let values = param.into_value().inner().reshape([-1]);
        let (updated, moments) = Kernels::adamw(values, gradient, moments, step);
        self.state.moments.insert(id, moments);
        Param::initialized(
            id,
            Tensor::from_inner(updated.reshape(shape)).require_grad(),
        )
    }
}
