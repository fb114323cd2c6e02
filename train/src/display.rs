//! burn-train's events as an indicatif bar.

use burn::prelude::Tensor;
use burn::train::metric::{Adaptor, LossInput, MetricDefinition};
use burn::train::renderer::{
    EvaluationName, EvaluationProgress, MetricState, MetricsRenderer, MetricsRendererEvaluation,
    MetricsRendererTraining, ProgressType, TrainingProgress,
};
use burn::train::{ItemLazy, LearnerSummary};
use burn_flex::Flex;
use paperdeck_files::progress::{self, ProgressBar};
use paperdeck_model::Scored;

/// What a step reports to burn's metrics.
#[derive(Clone, Copy)]
pub struct StepLoss {
    /// None if the device failed.
    pub scored: Option<Scored>,
    pub device: usize,
}

impl ItemLazy for StepLoss {
    type ItemSync = Self;

    fn sync(self) -> Self {
        self
    }
}

impl Adaptor<LossInput<Flex>> for StepLoss {
    fn adapt(&self) -> LossInput<Flex> {
        let mean = self.scored.map_or(f64::NAN, Scored::mean);
        LossInput::new(Tensor::from_floats([mean], &Default::default()))
    }
}

pub struct Display {
    bar: ProgressBar,
    loss: f64,
}

impl Display {
    pub fn new(label: &str, done: usize, steps: usize) -> Self {
        let bar = progress::counter(label, steps).with_position(done as u64);
        // Or the steps of before a resume would seem to have taken no time.
        bar.reset_eta();
        Self {
            bar,
            loss: f64::NAN,
        }
    }
}

impl MetricsRendererTraining for Display {
    fn update_train(&mut self, state: MetricState) {
        if let MetricState::Numeric(_, loss) = state {
            self.loss = loss.current();
        }
    }

    fn update_valid(&mut self, _: MetricState) {}

    fn render_train(&mut self, item: TrainingProgress, _: Vec<ProgressType>) {
        let (epoch, epochs) = (
            item.global_progress.items_processed,
            item.global_progress.items_total,
        );
        self.bar.set_position(item.iteration.unwrap_or(0) as u64);
        self.bar
            .set_message(format!("epoch {epoch}/{epochs}, loss {:.3}", self.loss));
    }

    fn render_valid(&mut self, item: TrainingProgress, _: Vec<ProgressType>) {
        let (done, all) = (
            item.global_progress.items_processed,
            item.global_progress.items_total,
        );
        self.bar.set_message(format!("validating {done}/{all}"));
    }

    fn on_train_end(
        &mut self,
        _: Option<LearnerSummary>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        self.manual_close();
        Ok(())
    }
}

/// burn's evaluator is not used, so it sends nothing.
impl MetricsRendererEvaluation for Display {
    fn update_test(&mut self, _: EvaluationName, _: MetricState) {}

    fn render_test(&mut self, _: EvaluationProgress, _: Vec<ProgressType>) {}
}

impl MetricsRenderer for Display {
    fn manual_close(&mut self) {
        self.bar.finish_and_clear();
    }

    fn register_metric(&mut self, _: MetricDefinition) {}
}
