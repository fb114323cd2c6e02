//! The training loop. burn's stock loop steps the schedule for each batch, drops an epoch's last
//! partial accumulation, checkpoints only by epoch and not atomically, and saves nothing when it
//! is interrupted.

use std::time::Instant;

use burn::data::dataloader::Progress;
use burn::train::{
    EventProcessorTraining, InferenceStep, LearnerEvent, TrainLoader, TrainingItem, ValidLoader,
};
use paperdeck_model::{Scored, Trainer};

use crate::batching::Step;
use crate::display::StepLoss;
use crate::job::Job;
use crate::learner::{Events, Parts};
use crate::run::{Best, Checkpoints, Logs, Position, StepRecord};
use crate::stepper::Stepper;
use crate::validation::{self, Generated, Measures};
use crate::{Outcome, Stop, TrainError, state};

/// All that the loop keeps account of.
pub struct Books {
    pub position: Position,
    pub checkpoints: Checkpoints,
    pub logs: Logs,
}

pub struct Training<'a, B: Trainer> {
    pub job: &'a Job,
    pub stop: &'a Stop,
    pub stepper: Stepper<B>,
    pub validation: ValidLoader<Parts<B>>,
    pub events: Events<B>,
    pub books: Books,
}

impl<B: Trainer> Training<'_, B> {
    pub fn run(&mut self, steps: &TrainLoader<Parts<B>>) -> Result<Outcome, TrainError> {
        let (job, config) = (self.job, &self.job.config);
        self.check_best()?;
        let (mut steps, mut last_saved) = (steps.iter(), Instant::now());
        loop {
            let step = self.books.position.step;
            let is_due =
                job.is_validated_at(step) && self.books.position.last_validated != Some(step);
            let is_settled = !is_due || self.validate(step)?;
            let is_stale =
                (1..=self.books.position.validations_since_best).contains(&config.patience);
            if is_settled && (is_stale || step == job.total_steps()) {
                return self.finish();
            }
            let (is_stopping, minutes) = (
                self.stop.is_requested(),
                last_saved.elapsed().as_secs_f64() / 60.0,
            );
            let is_overdue =
                config.checkpoint_minutes > 0.0 && minutes >= config.checkpoint_minutes;
            if is_stopping || is_overdue || step.is_multiple_of(config.checkpoint_every) {
                self.save_checkpoint()?;
                last_saved = Instant::now();
            }
            if is_stopping {
                return Err(job.interrupted(step));
            }
            self.take(steps.next().expect("there is a step for each number"))?;
        }
    }

    fn take(&mut self, mut step: Step) -> Result<(), TrainError> {
        let (job, position, number) = (self.job, &mut self.books.position, step.number);
        let source_tokens = step.examples.iter().map(|&at| job.train.sources[at]).sum();
        let loss_scale = position.scaler.map(|scaler| scaler.scale);
        step.loss_scale = loss_scale.unwrap_or(1.0);
        let start = Instant::now();
        let taken = (self.stepper.take(step)).ok_or(TrainError::DeviceFailed { step: number })?;
        let overflowed = !taken.gradient_norm.is_finite();
        if let Some(scaler) = &mut position.scaler {
            *scaler = scaler
                .after(overflowed)
                .ok_or_else(|| job.diverged(number))?;
            if overflowed {
                let (label, scale) = (job.label, scaler.scale);
                log::info!(
                    "{label}: step {number} overflowed and is skipped; the loss scale is now {scale}"
                );
            }
        } else if overflowed || !taken.scored.total.is_finite() {
            return Err(job.diverged(number));
        }
        (position.step, position.updates) = (number, self.stepper.optimizer.state().updates);
        let (per_epoch, total) = (job.steps().per_epoch(), job.total_steps());
        let epoch = number.div_ceil(per_epoch);
        self.books.logs.step(&StepRecord {
            step: number,
            loss: taken.scored.mean(),
            seconds: start.elapsed().as_secs_f64(),
            epoch,
            learning_rate: taken.rate,
            grad_norm: taken.gradient_norm.into(),
            source_tokens,
            target_tokens: taken.scored.tokens,
            loss_scale,
            skipped: loss_scale.map(|_| overflowed),
        })?;
        let loss = StepLoss {
            scored: Some(taken.scored),
            device: 0,
        };
        let (steps, epochs) = (
            Progress::new(number, total),
            Progress::new(epoch, total.div_ceil(per_epoch)),
        );
        let item = TrainingItem::new(loss, steps, epochs, Some(number), Some(taken.rate));
        self.events.process_train(LearnerEvent::ProcessedItem(item));
        Ok(())
    }

    /// Returns false if a stop cut it short. It then leaves no trace, and is done again on resuming.
    fn validate(&mut self, step: usize) -> Result<bool, TrainError> {
        let mut measures = None;
        if !self.job.validation.sources.is_empty() {
            measures = self.measure(step)?;
            if measures.is_none() {
                return Ok(false);
            }
        }
        let best = self
            .books
            .position
            .best
            .as_ref()
            .and_then(|best| best.measures);
        if step == 0 {
            self.books.position.before_training = measures;
        } else if measures
            .zip(best)
            .is_none_or(|(new, best)| new.beats(best, self.job.config.select_by))
        {
            self.books.position.best = Some(self.save_best(measures)?);
            self.books.position.validations_since_best = 0;
        } else {
            self.books.position.validations_since_best += 1;
        }
        self.books.position.last_validated = Some(step);
        self.books.logs.plot(self.job.label)?;
        Ok(true)
    }

    fn measure(&mut self, step: usize) -> Result<Option<Measures>, TrainError> {
        let (job, student) = (self.job, self.stepper.student().for_validation());
        let mut parts = Vec::new();
        for batch in self.validation.iter() {
            if self.stop.is_requested() {
                return Ok(None);
            }
            let progress = Progress::new(batch.number, self.validation.num_items());
            let loss = InferenceStep::step(&student, batch);
            parts.extend(loss.scored);
            let item = TrainingItem::new(loss, progress.clone(), progress, None, None);
            self.events.process_valid(LearnerEvent::ProcessedItem(item));
        }
        let scored: Scored = parts.into_iter().sum();
        if !scored.total.is_finite() {
            return Err(job.diverged(step));
        }
        let Some(Generated { rouge, samples }) =
            validation::generate(&student, job, step, self.stop)?
        else {
            return Ok(None);
        };
        let measures = Measures {
            loss: scored.mean(),
            tokens: scored.tokens,
            rouge,
        };
        log::info!("{}: validation loss {measures} at step {step}", job.label);
        for sample in &samples {
            log::info!(
                "{}: sample {}: {:?}",
                job.label,
                sample.example,
                sample.text
            );
        }
        self.books.logs.validation(step, &measures, &samples)?;
        Ok(Some(measures))
    }

    fn save_best(&self, measures: Option<Measures>) -> Result<Best, TrainError> {
        let (student, step) = (self.stepper.student(), self.books.position.step);
        let saved = (self.books.checkpoints)
            .save_best(step, measures, |folder| student.save(self.job, folder));
        saved.map_err(TrainError::Unsaved)
    }

    fn save_checkpoint(&mut self) -> Result<(), TrainError> {
        let Books {
            position,
            checkpoints,
            logs,
        } = &mut self.books;
        if position.step == checkpoints.last_step().unwrap_or(0) {
            return Ok(());
        }
        let tensors = state::tensors(&self.stepper.student(), &self.stepper.optimizer);
        (logs
            .settle()
            .and_then(|lengths| checkpoints.save(position, lengths, tensors)))
        .and_then(|()| logs.plot(self.job.label))
        .map_err(TrainError::Unsaved)
    }

    /// A damaged best model costs no training: it is saved again if it can be, else forgotten.
    fn check_best(&mut self) -> Result<(), TrainError> {
        let Some(best) = self.books.position.best.take() else {
            return Ok(());
        };
        self.books.position.best = match self.books.checkpoints.verify(&best) {
            Ok(()) => Some(best),
            Err(_) if best.step == self.books.position.step => Some(self.save_best(best.measures)?),
            Err(error) => {
                log::warn!("{error}; the result will be the best of the validations from here on");
                self.books.position.validations_since_best = 0;
                None
            }
        };
        Ok(())
    }

    fn finish(&self) -> Result<Outcome, TrainError> {
        let (job, position) = (self.job, &self.books.position);
        let best = position.best.as_ref().expect("a run ends on a validation");
        if position.step < job.total_steps() {
            let (label, step, stale) = (job.label, position.step, position.validations_since_best);
            log::info!(
                "{label}: stopping early at step {step}, after {stale} validations with no gain"
            );
        }
        if position.updates == 0 {
            log::warn!(
                "{}: every step overflowed, so nothing was learnt; lower `loss_scale`",
                job.label
            );
        }
        Ok(Outcome {
            model: self.books.checkpoints.finish(best)?,
            steps: position.step,
            best_step: best.step,
            validation: position.before_training.zip(best.measures),
        })
    }
}
