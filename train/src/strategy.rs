//! The training loop. burn's stock loop steps the schedule for each batch, drops an epoch's last
//! partial accumulation, and checkpoints only by epoch and not atomically.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use burn::data::dataloader::Progress;
use burn::module::AutodiffModule;
use burn::train::{
    EventProcessorTraining, InferenceStep, Learner, LearnerEvent, LearningComponentsMarker,
    SupervisedLearningStrategy, SupervisedTrainingEventProcessor, TrainLoader, TrainingComponents,
    TrainingItem, ValidLoader,
};
use paperdeck_model::Scored;
use serde_json::json;

use crate::job::Job;
use crate::learner::{Student, Trainer};
use crate::optimizer::LastNorm;
use crate::run::Run;
use crate::{AdamW, Outcome, Schedule, TrainError};

type Parts<B> = LearningComponentsMarker<B, Schedule, Student<B>, AdamW<B>>;
type Events<B> = SupervisedTrainingEventProcessor<Parts<B>>;

pub struct Strategy {
    job: Job,
    run: Run,
    steps_per_epoch: usize,
    last_norm: LastNorm,
    /// burn gives a strategy no way to return an error.
    outcome: Mutex<Option<Result<Outcome, TrainError>>>,
}

impl<B: Trainer> SupervisedLearningStrategy<Parts<B>> for Strategy {
    fn fit(
        &self,
        components: TrainingComponents<Parts<B>>,
        mut learner: Learner<Parts<B>>,
        steps: TrainLoader<Parts<B>>,
        validation: ValidLoader<Parts<B>>,
        _: usize,
    ) -> (Student<B>, Events<B>) {
        let mut events = components.event_processor;
        let outcome = self.run_steps(&mut learner, &steps, &validation, &mut events);
        *self.outcome.lock().unwrap_or_else(PoisonError::into_inner) = Some(outcome);
        (learner.model(), events)
    }
}

impl Strategy {
    pub fn new(job: Job, run: Run, steps_per_epoch: usize, last_norm: LastNorm) -> Self {
        Self {
            job,
            run,
            steps_per_epoch,
            last_norm,
            outcome: Mutex::new(None),
        }
    }

    pub fn outcome(&self) -> Result<Outcome, TrainError> {
        let mut outcome = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        outcome.take().expect("the learner has been launched")
    }

    fn run_steps<B: Trainer>(
        &self,
        learner: &mut Learner<Parts<B>>,
        steps: &TrainLoader<Parts<B>>,
        validation: &ValidLoader<Parts<B>>,
        events: &mut Events<B>,
    ) -> Result<Outcome, TrainError> {
        let (job, total) = (&self.job, steps.num_items());
        let by_epoch = (validation.num_items() > 0).then_some(self.steps_per_epoch);
        let interval = job.config.validate_every.or(by_epoch).unwrap_or(total);
        let before = self.validate(learner, validation, events, 0)?;
        let mut best: Option<(usize, Option<f64>)> = None;
        for step in steps.iter() {
            let number = step.number;
            let source_tokens: usize = step.examples.iter().map(|it| it.source.ids.len()).sum();
            let start = Instant::now();
            learner.lr_step();
            let output = learner.train_step(step);
            learner.optimizer_step(output.grads);
            let (loss, norm, rate) = (output.item.0, self.last_norm.get(), learner.lr_current());
            if !loss.total.is_finite() || !norm.is_finite() {
                return Err(TrainError::Diverged { step: number });
            }
            let epoch = number.div_ceil(self.steps_per_epoch);
            self.run.metrics.push(&json!({
                "step": number,
                "loss": loss.mean(),
                "seconds": start.elapsed().as_secs_f64(),
                "epoch": epoch,
                "learning_rate": rate,
                "grad_norm": norm,
                "source_tokens": source_tokens,
                "target_tokens": loss.tokens,
            }))?;
            let epochs = Progress::new(epoch, total.div_ceil(self.steps_per_epoch));
            let item = TrainingItem::new(
                output.item,
                Progress::new(number, total),
                epochs,
                Some(number),
                Some(rate),
            );
            events.process_train(LearnerEvent::ProcessedItem(item));

            if number == total || number % interval == 0 {
                let loss = self.validate(learner, validation, events, number)?;
                if best.is_none_or(|(_, lowest)| loss.is_none() || loss < lowest) {
                    let (model, weights) = (
                        (&job.description, &job.recipe),
                        learner.model().network.weights(),
                    );
                    self.run
                        .save_best(model, &weights, number, best.map(|(step, _)| step))?;
                    best = Some((number, loss));
                }
            }
        }
        let (best_step, after) = best.expect("the last step is always validated");
        Ok(Outcome {
            model: self.run.finish(best_step)?,
            steps: total,
            best_step,
            validation_loss: before.zip(after),
        })
    }

    /// The mean loss of a validation token; none without validation data.
    fn validate<B: Trainer>(
        &self,
        learner: &Learner<Parts<B>>,
        validation: &ValidLoader<Parts<B>>,
        events: &mut Events<B>,
        step: usize,
    ) -> Result<Option<f64>, TrainError> {
        let batches = validation.num_items();
        if batches == 0 {
            return Ok(None);
        }
        let model = learner.model().valid();
        let losses = validation.iter().map(|batch| {
            let progress = Progress::new(batch.number, batches);
            let loss = InferenceStep::step(&model, batch);
            let item = TrainingItem::new(loss, progress.clone(), progress, None, None);
            events.process_valid(LearnerEvent::ProcessedItem(item));
            loss.0
        });
        let scored: Scored = losses.sum();
        let loss = scored.mean();
        if !loss.is_finite() {
            return Err(TrainError::Diverged { step });
        }
        log::info!(
            "{}: validation loss {loss:.4} at step {step}",
            self.job.label
        );
        (self.run.validations)
            .push(&json!({"step": step, "loss": loss, "tokens": scored.tokens}))?;
        Ok(Some(loss))
    }
}
