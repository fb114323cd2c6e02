//! The training loop: take a batch, run it forward and backward, update the weights, and now and
//! then validate and save a checkpoint.
//!
//! It drives burn-train's `Learner` itself. burn's stock loop steps the schedule for each batch,
//! drops an epoch's last partial accumulation, checkpoints only by epoch and not atomically, and
//! saves nothing when it is interrupted.

use std::path::PathBuf;
use std::time::Instant;

use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::train::train::MultiDevicesTrainStep;
use burn::train::{Learner, LearningComponentsMarker, TrainOutput, TrainStep};
use paperdeck_files::progress::{self, ProgressBar};
use paperdeck_model::kernels::Noise;
use paperdeck_model::{BackendKind, BackendTask, Scored, TrainingBackend, Weights};

use crate::batching::Batch;
use crate::error::Panic;
use crate::job::Job;
use crate::models::{OnHost, TrainableModel};
use crate::run::{Best, Checkpoints, LockedRun, Logs, StepRecord, TrainerState};
use crate::validation::{Validation, validate};
use crate::{AdamW, Metrics, Schedule, Stop, TrainError, state, workers};

/// One model's training, for `BackendKind::run`.
pub struct Fit<'a> {
    pub job: Job,
    pub weights: Weights,
    pub run: LockedRun,
    pub backend: BackendKind,
    pub stop: &'a Stop,
}

/// How one model's training went.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub model: PathBuf,
    pub steps: usize,
    /// The step whose weights were kept.
    pub best_step: usize,
    /// Before training and at `best_step`, if there is validation data.
    pub validation: Option<(Metrics, Metrics)>,
}

impl BackendTask for Fit<'_> {
    type Output = Result<Outcome, TrainError>;

    fn run<B: TrainingBackend>(self, devices: Vec<B::Device>) -> Self::Output {
        let (stop, is_alone) = (self.stop, devices.len() == 1);
        let train = move || {
            let mut trainer = Trainer::<B>::new(self, devices)?;
            stop.heeded_during(|| trainer.train())
        };
        // A thread that waits for the devices' workers must not hold a place in their pool.
        if is_alone { B::hosting(train) } else { train() }
    }
}

type Parts<B> = LearningComponentsMarker<B, Schedule, TrainableModel<B>, AdamW<B>>;

struct Trainer<'a, B: TrainingBackend> {
    job: Job,
    backend: BackendKind,
    stop: &'a Stop,
    learner: Learner<Parts<B>>,
    /// Shares its state with the learner's own, which burn hides.
    optimizer: AdamW<B>,
    devices: Vec<B::Device>,
    /// None with one device.
    workers: Option<MultiDevicesTrainStep<Parts<B>>>,
    state: TrainerState,
    checkpoints: Checkpoints,
    logs: Logs,
    bar: ProgressBar,
    _run: LockedRun,
}

impl<'a, B: TrainingBackend> Trainer<'a, B> {
    /// From the run's newest whole checkpoint, if it has one.
    fn new(fit: Fit<'a>, devices: Vec<B::Device>) -> Result<Self, TrainError> {
        let Fit {
            job,
            weights,
            run,
            backend,
            stop,
        } = fit;
        let (config, label, device) = (&job.config, job.label, &devices[0]);
        let mut model = TrainableModel::<B>::new(job.task.clone(), weights, config, device)?;
        let optimizer = AdamW::configured(config, &model.trained_parameters());
        let mut checkpoints = Checkpoints::new(&run.folder, config.keep_checkpoints);
        let (mut state, mut log_lengths) = (TrainerState::new(config), Default::default());
        if let Some(resumed) = checkpoints.resume() {
            model = state::restore(model, &optimizer, &resumed.tensors, device)?;
            (state, log_lengths) = (resumed.state, resumed.logs);
            optimizer.state().updates = state.updates;
            log::info!("{label}: resuming after step {}", state.step);
        }
        let (examples, total_steps) = (job.train.sources.len(), job.total_steps());
        log::info!("{label}: {examples} examples, {total_steps} steps");
        let schedule = Schedule {
            shape: config.schedule,
            peak: config.learning_rate,
            warmup_steps: config.warmup_steps,
            total_steps,
            steps_taken: state.step,
        };
        let bar = progress::counter(label, total_steps).with_position(state.step as u64);
        // Or the steps of before a resume would seem to have taken no time.
        bar.reset_eta();
        Ok(Self {
            learner: Learner::new(model, optimizer.clone(), schedule),
            workers: (devices.len() > 1).then(|| MultiDevicesTrainStep::new(&devices)),
            logs: Logs::open(&run.folder, log_lengths)?,
            _run: run,
            job,
            backend,
            stop,
            optimizer,
            devices,
            state,
            checkpoints,
            bar,
        })
    }

    fn train(&mut self) -> Result<Outcome, TrainError> {
        self.check_best()?;
        let (config, total_steps) = (self.job.config.clone(), self.job.total_steps());
        let sampler = self.job.sampler().over(self.state.step..total_steps);
        let (mut batches, mut last_saved) = (sampler.batches(), Instant::now());
        loop {
            let step = self.state.step;
            let is_due = self.job.is_validated_at(step) && self.state.last_validated != Some(step);
            let is_validated = !is_due || self.validate()?;
            let is_out_of_patience =
                (1..=self.state.validations_since_best).contains(&config.patience);
            if is_validated && (is_out_of_patience || step >= total_steps) {
                return self.finish();
            }

            let is_stopping = self.stop.is_requested();
            let minutes = last_saved.elapsed().as_secs_f64() / 60.0;
            let is_overdue =
                config.checkpoint_minutes > 0.0 && minutes >= config.checkpoint_minutes;
            if is_stopping || is_overdue || step.is_multiple_of(config.checkpoint_every) {
                self.save_checkpoint()?;
                last_saved = Instant::now();
            }
            if is_stopping {
                return Err(self.job.interrupted(step));
            }

            self.step(batches.next().expect("there is a batch for each step"))?;
        }
    }

    fn step(&mut self, mut batch: Batch) -> Result<(), TrainError> {
        let (start, backend) = (Instant::now(), self.backend);
        batch.loss_scale = self.state.scaler.map_or(1.0, |scaler| scaler.scale);
        self.optimizer.state().loss_scale = batch.loss_scale;

        let stepped = Panic::catch(|| {
            let (scored, gradients) = self.gradients(&batch)?;
            self.learner.lr_step();
            // Clips and updates, or leaves the weights alone if the gradient is not finite.
            self.learner.optimizer_step(gradients);
            Ok(scored)
        });
        let scored = stepped
            .flatten()
            .map_err(|panic| panic.at(batch.number, backend))?;

        let gradient_norm = self.optimizer.state().last_norm;
        self.check_overflow(batch.number, scored, gradient_norm)?;
        (self.state.step, self.state.updates) = (batch.number, self.optimizer.state().updates);
        self.log_step(&batch, scored, gradient_norm, start)
    }

    /// The batch's loss and gradients, summed over the devices.
    fn gradients(&self, batch: &Batch) -> Result<(Scored, GradientsParams), Panic> {
        let Some(workers) = &self.workers else {
            let output = self.learner.train_step(batch.clone());
            return Ok((output.item.0.scored?, output.grads));
        };
        let model = self.learner.model();
        let mut shares = workers::share_out(workers, self.devices.len(), &model, batch);
        // A sum's bits depend on its order.
        shares.sort_by_key(|share| share.item.0.device);
        let (mut losses, mut total) = (Vec::new(), GradientsAccumulator::new());
        for share in shares {
            losses.push(share.item.0.scored?);
            total.accumulate(&model, share.grads.to_device(&self.devices[0], &model));
        }
        Ok((losses.into_iter().sum(), total.grads()))
    }
}

pub struct DeviceLoss {
    device: usize,
    scored: Result<Scored, Panic>,
}

impl<B: TrainingBackend> TrainStep for TrainableModel<B> {
    type Input = Batch;
    type Output = OnHost<DeviceLoss>;

    /// One device's share of the batch. Every target of the batch weighs the same, and every pass
    /// has the same dropout masks, however the passes are shared among devices.
    fn step(&self, batch: Batch) -> TrainOutput<Self::Output> {
        let (config, device) = (self.config(), batch.device);
        let mut total = GradientsAccumulator::new();
        // Caught here, since burn would wait for ever for a worker that has panicked.
        let scored = Panic::catch(|| {
            let passes = self.passes(&batch.examples);
            let targets: usize = passes.iter().map(|pass| pass.targets).sum();
            let mut scored = Scored::default();
            for (index, pass) in passes
                .iter()
                .enumerate()
                .skip(device)
                .step_by(config.devices)
            {
                let noise = Noise::seeded(config.seed).fork(batch.number).fork(index);
                let (loss, gradients) =
                    self.forward_backward(pass, noise, batch.loss_scale / targets as f32);
                total.accumulate(self, gradients);
                scored.total += f64::from(loss) / f64::from(batch.loss_scale) * targets as f64;
                scored.tokens += pass.targets;
            }
            scored
        });
        TrainOutput {
            grads: total.grads(),
            item: OnHost(DeviceLoss { device, scored }),
        }
    }
}

/// What surrounds a step: the loss scale, the logs, validation and checkpoints.
impl<B: TrainingBackend> Trainer<'_, B> {
    fn check_overflow(
        &mut self,
        step: usize,
        scored: Scored,
        gradient_norm: f32,
    ) -> Result<(), TrainError> {
        let (job, overflowed) = (&self.job, !gradient_norm.is_finite());
        match &mut self.state.scaler {
            Some(scaler) => {
                *scaler = scaler.after(overflowed).ok_or_else(|| job.diverged(step))?;
                if overflowed {
                    let (label, scale) = (job.label, scaler.scale);
                    log::info!(
                        "{label}: step {step} overflowed and is skipped; the loss scale is now {scale}"
                    );
                }
                Ok(())
            }
            None if overflowed || !scored.total.is_finite() => Err(job.diverged(step)),
            None => Ok(()),
        }
    }

    fn log_step(
        &self,
        batch: &Batch,
        scored: Scored,
        gradient_norm: f32,
        start: Instant,
    ) -> Result<(), TrainError> {
        let (job, is_scaled) = (&self.job, self.state.scaler.is_some());
        let per_epoch = job.sampler().per_epoch();
        let (epoch, epochs) = (
            batch.number.div_ceil(per_epoch),
            job.total_steps().div_ceil(per_epoch),
        );
        self.bar.set_position(batch.number as u64);
        self.bar
            .set_message(format!("epoch {epoch}/{epochs}, loss {:.3}", scored.mean()));
        Ok(self.logs.step(&StepRecord {
            step: batch.number,
            loss: scored.mean(),
            seconds: start.elapsed().as_secs_f64(),
            epoch,
            learning_rate: self.learner.lr_current(),
            grad_norm: gradient_norm.into(),
            source_tokens: batch
                .examples
                .iter()
                .map(|&index| job.train.sources[index])
                .sum(),
            target_tokens: scored.tokens,
            loss_scale: is_scaled.then_some(batch.loss_scale),
            skipped: is_scaled.then_some(!gradient_norm.is_finite()),
        })?)
    }

    /// Returns false if a stop cut it short. It then leaves no trace, and is done again on resuming.
    fn validate(&mut self) -> Result<bool, TrainError> {
        let (job, step, mut latest) = (&self.job, self.state.step, None);
        if !job.validation.sources.is_empty() {
            let model = self.learner.model().for_validation();
            let Some(Validation { metrics, samples }) =
                validate(&model, job, step, self.stop, &self.bar)?
            else {
                return Ok(false);
            };
            log::info!("{}: validation loss {metrics} at step {step}", job.label);
            for sample in &samples {
                log::info!(
                    "{}: sample {}: {:?}",
                    job.label,
                    sample.example,
                    sample.text
                );
            }
            self.logs.validation(step, &metrics, &samples)?;
            latest = Some(metrics);
        }
        let best = self.state.best.as_ref().and_then(|best| best.metrics);
        let is_best = (latest.zip(best))
            .is_none_or(|(latest, best)| latest.beats(best, job.config.select_by));
        if step == 0 {
            self.state.before_training = latest;
        } else if is_best {
            self.state.best = Some(self.save_best(latest)?);
            self.state.validations_since_best = 0;
        } else {
            self.state.validations_since_best += 1;
        }
        self.state.last_validated = Some(step);
        self.logs.plot(job.label)?;
        Ok(true)
    }

    fn save_best(&self, metrics: Option<Metrics>) -> Result<Best, TrainError> {
        let model = self.learner.model();
        (self.checkpoints)
            .save_best(self.state.step, metrics, |folder| {
                model.save(&self.job, folder)
            })
            .map_err(TrainError::Unsaved)
    }

    fn save_checkpoint(&mut self) -> Result<(), TrainError> {
        if self.state.step == self.checkpoints.last_step().unwrap_or(0) {
            return Ok(());
        }
        let tensors = state::tensors(&self.learner.model(), &self.optimizer);
        (self.logs.settle())
            .and_then(|lengths| self.checkpoints.save(&self.state, lengths, tensors))
            .and_then(|()| self.logs.plot(self.job.label))
            .map_err(TrainError::Unsaved)
    }

    /// A damaged best model costs no training: it is saved again if it can be, else forgotten.
    fn check_best(&mut self) -> Result<(), TrainError> {
        let Some(best) = self.state.best.take() else {
            return Ok(());
        };
        self.state.best = match self.checkpoints.verify(&best) {
            Ok(()) => Some(best),
            Err(_) if best.step == self.state.step => Some(self.save_best(best.metrics)?),
            Err(error) => {
                log::warn!("{error}; the result will be the best of the validations from here on");
                self.state.validations_since_best = 0;
                None
            }
        };
        Ok(())
    }

    fn finish(&self) -> Result<Outcome, TrainError> {
        let (label, state) = (self.job.label, &self.state);
        let best = state.best.as_ref().expect("a run ends on a validation");
        if state.step < self.job.total_steps() {
            let (step, stale) = (state.step, state.validations_since_best);
            log::info!(
                "{label}: stopping early at step {step}, after {stale} validations with no gain"
            );
        }
        if state.updates == 0 {
            log::warn!("{label}: every step overflowed, so nothing was learnt; lower `loss_scale`");
        }
        Ok(Outcome {
            model: self.checkpoints.finish(best)?,
            steps: state.step,
            best_step: best.step,
            validation: state.before_training.zip(best.metrics),
        })
    }
}
