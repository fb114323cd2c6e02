//! The tensors of a checkpoint: each trained parameter, flattened, with its two moments.

use std::collections::BTreeMap;
use std::path::Path;

use burn::prelude::Tensor;
use paperdeck_checkpoints::{Pending, read_tensors};
use paperdeck_files::FileError;
use paperdeck_model::kernels::Moments;
use paperdeck_model::{HostTensor, TrainingBackend};

use crate::AdamW;
use crate::models::TrainableModel;

fn keys(path: &str) -> [String; 3] {
    ["value", "first_moment", "second_moment"].map(|part| format!("{part}.{path}"))
}

pub fn tensors<B: TrainingBackend>(
    model: &TrainableModel<B>,
    optimizer: &AdamW<B>,
) -> Vec<(String, Pending<'static>)> {
    let state = optimizer.state();
    let mut tensors = Vec::new();
    for (path, (id, value)) in model.trained_parameters() {
        // A parameter has no moments until it has had a gradient.
        let moments = state.moments.get(&id).cloned();
        let parts = [value]
            .into_iter()
            .chain(moments.into_iter().flat_map(|it| [it.first, it.second]));
        tensors.extend(keys(&path).into_iter().zip(parts).map(|(key, tensor)| {
            let shape = tensor.dims().to_vec();
            (
                key,
                Pending::new(shape, move || HostTensor::of(tensor.clone()).values),
            )
        }));
    }
    tensors
}

/// `model` as the checkpoint's `file` has it. Its moments go to `optimizer`.
pub fn restore<B: TrainingBackend>(
    model: TrainableModel<B>,
    optimizer: &AdamW<B>,
    file: &Path,
    device: &B::Device,
) -> Result<TrainableModel<B>, FileError> {
    let mut stored = read_tensors(file)?;
    let (mut values, mut state) = (BTreeMap::new(), optimizer.state());
    for (path, (id, present)) in model.trained_parameters() {
        let [value, first, second] = keys(&path).map(|key| {
            let fitting = stored.remove(&key).filter(|it| it.shape == present.dims());
            fitting.map(|tensor| tensor.on::<B::InnerBackend, 1>(device))
        });
        let value = value
            .ok_or_else(|| FileError::new(file, format!("does not fit the model's {path}")))?;
        values.insert(path, Tensor::from_inner(value));
        if let Some((first, second)) = first.zip(second) {
            state.moments.insert(id, Moments { first, second });
        }
    }
    Ok(model.with_values(values))
}
