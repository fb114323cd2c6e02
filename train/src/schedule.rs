//! The learning rate at each step, as the `transformers` schedules of the same names give it.

use burn::lr_scheduler::LrScheduler;
use burn::prelude::Backend;
use serde::{Deserialize, Serialize};

/// What the rate does after its linear warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Linear,
    Cosine,
    Constant,
}

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub shape: Shape,
    pub peak: f64,
    pub warmup_steps: usize,
    pub total_steps: usize,
    pub steps_taken: usize,
}

impl LrScheduler for Schedule {
    type Record<B: Backend> = usize;

    fn step(&mut self) -> f64 {
        let step = self.steps_taken;
        self.steps_taken += 1;
        if step < self.warmup_steps {
            return self.peak * step as f64 / self.warmup_steps as f64;
        }
        let decay_steps = self.total_steps.saturating_sub(self.warmup_steps).max(1);
        let progress = (step - self.warmup_steps) as f64 / decay_steps as f64;
        let share = match self.shape {
            Shape::Linear => 1.0 - progress,
            Shape::Cosine => 0.5 * (1.0 + (std::f64::consts::PI * progress).cos()),
            Shape::Constant => 1.0,
        };
        self.peak * share
    }

    fn to_record<B: Backend>(&self) -> usize {
        self.steps_taken
    }

    fn load_record<B: Backend>(self, steps_taken: usize) -> Self {
        Self {
            steps_taken,
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_follows_the_warm_up() {
        for (shape, expected) in [
            (Shape::Linear, [0.0, 6.0, 12.0, 8.0, 4.0]),
            (Shape::Cosine, [0.0, 6.0, 12.0, 9.0, 3.0]),
            (Shape::Constant, [0.0, 6.0, 12.0, 12.0, 12.0]),
        ] {
            let mut schedule = Schedule {
                shape,
                peak: 12.0,
                warmup_steps: 2,
                total_steps: 5,
                steps_taken: 0,
            };
            assert!(
                expected
                    .iter()
                    .all(|rate| (schedule.step() - rate).abs() < 1e-12),
                "{shape:?}"
            );
        }
    }
}
