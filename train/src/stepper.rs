//! One optimiser step, on one device or shared among several.

use burn::data::dataloader::{DataLoaderIterator, Progress};
use burn::optim::MultiGradientsParams;
use burn::train::Learner;
use burn::train::train::MultiDevicesTrainStep;
use paperdeck_model::{Scored, Trainer};

use crate::AdamW;
use crate::batching::Step;
use crate::learner::Parts;
use crate::student::Student;

pub struct Stepper<B: Trainer> {
    learner: Learner<Parts<B>>,
    /// Shares its state with the learner's own, which burn hides.
    pub optimizer: AdamW<B>,
    devices: usize,
    workers: Option<MultiDevicesTrainStep<Parts<B>>>,
}

pub struct Taken {
    pub scored: Scored,
    pub rate: f64,
    /// Unscaled, before clipping. If it is not finite, the weights were left as they were.
    pub gradient_norm: f32,
}

impl<B: Trainer> Stepper<B> {
    pub fn new(learner: Learner<Parts<B>>, optimizer: AdamW<B>, devices: &[B::Device]) -> Self {
        Self {
            learner,
            optimizer,
            devices: devices.len(),
            workers: (devices.len() > 1).then(|| MultiDevicesTrainStep::new(devices)),
        }
    }

    pub fn student(&self) -> Student<B> {
        self.learner.model()
    }

    /// None if a device failed.
    pub fn take(&mut self, step: Step) -> Option<Taken> {
        self.optimizer.state().loss_scale = step.loss_scale;
        self.learner.lr_step();
        let scored = match &self.workers {
            None => {
                let output = self.learner.train_step(step);
                let scored = output.item.scored?;
                self.learner.optimizer_step(output.grads);
                scored
            }
            Some(workers) => {
                let mut shares: Vec<_> = (0..self.devices)
                    .map(|device| {
                        Box::new(Share(Some(Step {
                            device,
                            ..step.clone()
                        }))) as _
                    })
                    .collect();
                let (mut outputs, _) = workers.step(&mut shares, &self.student());
                // They arrive as they finish, and a sum's bits depend on its order.
                outputs.sort_by_key(|it| it.output.item.device);
                let scored = outputs
                    .iter()
                    .map(|it| it.output.item.scored)
                    .sum::<Option<_>>()?;
                let grads = outputs
                    .into_iter()
                    .map(|it| (it.output.grads, it.device))
                    .collect();
                self.learner
                    .optimizer_step_multi(MultiGradientsParams { grads });
                scored
            }
        };
        Some(Taken {
            scored,
            rate: self.learner.lr_current(),
            gradient_norm: self.optimizer.state().last_norm,
        })
    }
}

/// One device's part of one step, as the loader that burn's workers read from.
struct Share(Option<Step>);

impl Iterator for Share {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        self.0.take()
    }
}

impl DataLoaderIterator<Step> for Share {
    fn progress(&self) -> Progress {
        Progress::new(usize::from(self.0.is_none()), 1)
    }
}
