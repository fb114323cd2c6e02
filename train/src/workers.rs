//! Several devices of one machine that share each step, on burn-train's worker threads.

use burn::data::dataloader::{DataLoaderIterator, Progress};
use burn::train::train::MultiDevicesTrainStep;
use burn::train::{LearningComponentsTypes, TrainOutput, TrainStep};

use crate::batching::Batch;

type Output<Parts> = <<Parts as LearningComponentsTypes>::TrainingModel as TrainStep>::Output;

/// Each device's result for its share of `batch`, in the order that they finish.
pub fn share_out<Parts>(
    workers: &MultiDevicesTrainStep<Parts>,
    devices: usize,
    model: &Parts::TrainingModel,
    batch: &Batch,
) -> Vec<TrainOutput<Output<Parts>>>
where
    Parts: LearningComponentsTypes<TrainingModel: TrainStep<Input = Batch>>,
{
    let share = |device| {
        Share(Some(Batch {
            device,
            ..batch.clone()
        }))
    };
    let mut shares: Vec<_> = (0..devices)
        .map(|device| Box::new(share(device)) as _)
        .collect();
    let (results, _) = workers.step(&mut shares, model);
    results.into_iter().map(|result| result.output).collect()
}

/// One device's part of one step, as the loader that burn's workers read from.
struct Share(Option<Batch>);

impl Iterator for Share {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        self.0.take()
    }
}

impl DataLoaderIterator<Batch> for Share {
    fn progress(&self) -> Progress {
        Progress::new(usize::from(self.0.is_none()), 1)
    }
}
