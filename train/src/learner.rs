//! Assembles burn-train's learner, anew or from a checkpoint.

use std::sync::{Arc, Mutex, PoisonError};

use burn::train::logger::InMemoryMetricLogger;
use burn::train::metric::LossMetric;
use burn::train::{
    Learner, LearningComponentsMarker, SupervisedLearningStrategy, SupervisedTraining,
    SupervisedTrainingEventProcessor, TrainLoader, TrainingComponents, TrainingStrategy,
    ValidLoader,
};
use burn_flex::Flex;
use paperdeck_model::{Task, Trainer, Weights};

use crate::batching::{Order, Steps};
use crate::display::Display;
use crate::job::Job;
use crate::run::{Checkpoints, Logs, Position, Run};
use crate::scaler::Scaler;
use crate::stepper::Stepper;
use crate::strategy::{Books, Training};
use crate::student::Student;
use crate::{AdamW, AdamWSettings, Outcome, Schedule, Stop, TrainError, state};

pub type Parts<B> = LearningComponentsMarker<B, Schedule, Student<B>, AdamW<B>>;
pub type Events<B> = SupervisedTrainingEventProcessor<Parts<B>>;

/// One model's training, for `BackendKind::run`.
pub struct Fit {
    pub job: Job,
    pub weights: Weights,
    pub run: Run,
    pub stop: Arc<Stop>,
}

impl Task for Fit {
    type Output = Result<Outcome, TrainError>;

    fn run<B: Trainer>(self, devices: Vec<B::Device>) -> Self::Output {
        match devices.len() {
            1 => B::hosting(|| self.launch::<B>(devices)),
            // This thread will wait for the devices' workers, so it must not hold a place in their pool.
            _ => self.launch::<B>(devices),
        }
    }
}

impl Fit {
    fn launch<B: Trainer>(self, devices: Vec<B::Device>) -> Result<Outcome, TrainError> {
        let Self {
            job,
            weights,
            run,
            stop,
        } = self;
        let config = &job.config;
        let mut student = Student::<B>::new(job.subject.clone(), weights, config, &devices[0])?;
        let optimizer = AdamW::<B>::new(AdamWSettings {
            beta1: config.adam_beta1,
            beta2: config.adam_beta2,
            epsilon: config.adam_epsilon,
            weight_decay: config.weight_decay,
            max_grad_norm: config.max_grad_norm,
        });
        if let Some(rate) = config
            .encoder_learning_rate
            .filter(|_| config.learning_rate > 0.0)
        {
            let encoder = student
                .trained_parameters()
                .into_iter()
                .filter(|it| it.0.starts_with("bert."));
            let share = (rate / config.learning_rate) as f32;
            optimizer.state().rate_shares = encoder.map(|(_, (id, _))| (id, share)).collect();
        }
        let mut checkpoints = Checkpoints::new(&run.folder, config.keep_checkpoints);
        let (position, lengths) = match checkpoints.resume() {
            Some(resumed) => {
                student = state::restore(student, &optimizer, &resumed.tensors, &devices[0])?;
                optimizer.state().updates = resumed.position.updates;
                log::info!(
                    "{}: resuming after step {}",
                    job.label,
                    resumed.position.step
                );
                (resumed.position, resumed.logs)
            }
            None => {
                let scaler = config
                    .precision
                    .half()
                    .map(|_| Scaler::new(config.loss_scale as f32));
                (
                    Position {
                        scaler,
                        ..Position::default()
                    },
                    Default::default(),
                )
            }
        };
        let total_steps = job.total_steps();
        log::info!(
            "{}: {} examples, {total_steps} steps",
            job.label,
            job.train.sources.len()
        );
        let schedule = Schedule {
            shape: config.schedule,
            peak: config.learning_rate,
            warmup_steps: config.warmup_steps,
            total_steps,
            steps_taken: position.step,
        };
        let steps = job.steps().over(position.step..total_steps);
        let validation = Steps::new(
            job.validation.sources.clone(),
            config.batch_size,
            Order::default(),
        );
        let display = Display::new(job.label, position.step, total_steps);
        let books = Books {
            logs: Logs::open(&run.folder, lengths)?,
            checkpoints,
            position,
        };
        let strategy = Arc::new(Strategy {
            start: Mutex::new(Some(books)),
            outcome: Mutex::new(None),
            job,
            stop,
            optimizer: optimizer.clone(),
            devices,
        });
        // Only burn's own loggers and checkpointers would write to the folder, and none is used.
        SupervisedTraining::new("", Arc::new(steps), Arc::new(validation))
            .with_application_logger(None)
            .with_metric_logger(InMemoryMetricLogger::new())
            .metric_train_numeric(LossMetric::<Flex>::new())
            .renderer(display)
            .with_training_strategy(TrainingStrategy::Custom(strategy.clone()))
            .launch(Learner::new(student, optimizer, schedule));
        take(&strategy.outcome)
    }
}

/// burn calls a strategy through a shared reference and takes no error from it, so what goes in
/// and what comes out pass through slots.
struct Strategy<B: Trainer> {
    start: Mutex<Option<Books>>,
    outcome: Mutex<Option<Result<Outcome, TrainError>>>,
    job: Job,
    stop: Arc<Stop>,
    optimizer: AdamW<B>,
    devices: Vec<B::Device>,
}

impl<B: Trainer> SupervisedLearningStrategy<Parts<B>> for Strategy<B> {
    fn fit(
        &self,
        components: TrainingComponents<Parts<B>>,
        learner: Learner<Parts<B>>,
        steps: TrainLoader<Parts<B>>,
        validation: ValidLoader<Parts<B>>,
        _: usize,
    ) -> (Student<B>, Events<B>) {
        let mut training = Training {
            job: &self.job,
            stop: &self.stop,
            stepper: Stepper::new(learner, self.optimizer.clone(), &self.devices),
            validation,
            events: components.event_processor,
            books: take(&self.start),
        };
        let outcome = self.stop.heeded_during(|| training.run(&steps));
        *self.outcome.lock().unwrap_or_else(PoisonError::into_inner) = Some(outcome);
        (training.stepper.student(), training.events)
    }
}

fn take<T>(slot: &Mutex<Option<T>>) -> T {
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    slot.take().expect("the learner is launched once")
}
