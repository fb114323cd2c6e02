//! Against what `transformers` computed on the tiny checkpoints (`fixtures/make_models.py` and
//! `make_families.py`).

use burn::backend::{Autodiff, NdArray};
use burn::lr_scheduler::LrScheduler;
use burn::optim::Optimizer;
use burn_flex::Flex;
use paperdeck_checkpoints::{Checkpoint, key_of};
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{
    Config, EncoderPass, Engine, Example, LOGITS_BIAS, Learning, Parameters, Seq2Seq, Source,
    StepOptions, TrainingBackend,
};
use paperdeck_train::{AdamW, AdamWSettings, Schedule, Shape};
use serde_json::{Value, from_value};

use crate::support::*;

const MODELS: [&str; 5] = ["led", "bart", "pegasus", "t5", "t5-gated"];

pub struct Case {
    pub config: Config,
    pub weights: paperdeck_model::Weights,
    pub batch: Vec<Example>,
    expected: Value,
    tensors: Tensors,
}

impl Case {
    pub fn new(model: &str) -> Self {
        let expected = read_json(&fixture(&format!("{model}.expected.json")));
        let checkpoint = Checkpoint::load(&fixture(model)).unwrap();
        let batch = (0..4).map(|row| Example {
            source: Source {
                ids: from_value(expected["sources"][row].clone()).unwrap(),
                globals: from_value(expected["globals"][row].clone()).unwrap(),
            },
            labels: from_value(expected["labels"][row].clone()).unwrap(),
        });
        Self {
            config: checkpoint.description.config,
            weights: checkpoint.weights,
            batch: batch.collect(),
            tensors: read_tensors(&fixture(&format!("{model}.expected.safetensors"))),
            expected,
        }
    }

    pub fn network<B: Kernels>(&self) -> Seq2Seq<B> {
        Seq2Seq::new(&self.config, self.weights.clone(), &Default::default())
    }

    fn training(&self, key: &str) -> f64 {
        self.expected["training"][key].as_f64().unwrap()
    }

    fn assert_trained(&self, losses: &[f64], values_of: impl Fn(&str) -> Vec<f32>) {
        let expected: Vec<f64> = from_value(self.expected["training_losses"].clone()).unwrap();
        assert_close(losses, &expected, 1e-4, "losses");
        for (key, (_, expected)) in &self.tensors {
            // A key's bias has a gradient of zero, and Adam turns its rounding errors into steps.
            let is_key_bias = ["k_proj.bias", "key.bias", "key_global.bias"]
                .iter()
                .any(|it| key.ends_with(it));
            if let Some(key) = key.strip_prefix("trained.").filter(|_| !is_key_bias) {
                assert_close(&values_of(key), expected, 1e-4, key);
            }
        }
    }
}

pub fn assert_same_gradient(actual: &[f32], expected: &[f32], path: &str) {
    let largest = expected.iter().fold(0.0f32, |most, it| most.max(it.abs()));
    assert_close(actual, expected, 1e-6 + 1e-4 * f64::from(largest), path);
}

pub fn mean_loss(batch: &[Example]) -> StepOptions<'static> {
    StepOptions {
        noise: Noise::OFF,
        loss_scale: 1.0 / batch.iter().map(|it| it.labels.len() as f32).sum::<f32>(),
        label_smoothing: 0.0,
        encoder: EncoderPass::Stored,
    }
}

fn logits_gradients_and_ten_steps<B: TrainingBackend>(model: &str) {
    let mut case = Case::new(model);
    let logits = case.network::<B::InnerBackend>().target_logits(&case.batch);
    assert_close(&logits.values, &case.tensors["logits"].1, 1e-4, "logits");

    let mut network = case.network::<B>();
    let gradients =
        network.named_gradients(&network.gradients(&case.batch, mean_loss(&case.batch)).1);
    let paths: Vec<_> = case
        .weights
        .keys()
        .filter(|path| !case.config.is_fixed(path))
        .collect();
    assert_eq!(
        paths.len(),
        case.tensors
            .keys()
            .filter(|it| it.starts_with("gradient."))
            .count()
    );
    assert!(!gradients.contains_key(LOGITS_BIAS));
    for path in paths {
        let expected = &case.tensors[&format!("gradient.{}", key_of(path, &case.config))].1;
        let actual = gradients
            .get(path)
            .map_or(vec![0.0; expected.len()], |it| it.values.clone());
        assert_same_gradient(&actual, expected, path);
    }

    let mut optimizer = AdamW::<B>::new(AdamWSettings {
        beta1: 0.9,
        beta2: 0.999,
        epsilon: case.training("adam_epsilon"),
        weight_decay: case.training("weight_decay"),
        max_grad_norm: 1.0,
    });
    let mut schedule = Schedule {
        shape: Shape::Linear,
        peak: case.training("learning_rate"),
        warmup_steps: case.training("warmup_steps") as usize,
        total_steps: 10,
        steps_taken: 0,
    };
    case.batch
        .iter_mut()
        .for_each(|it| it.source.globals = vec![0]);
    let mut losses = Vec::new();
    for batch in case.batch.chunks(2).cycle().take(10) {
        let (loss, gradients) = network.gradients(batch, mean_loss(batch));
        network = optimizer.step(schedule.step(), network, gradients);
        losses.push(f64::from(loss));
    }
    let trained = network.weights();
    case.assert_trained(&losses, |key| {
        let found = trained
            .iter()
            .find(|(path, _)| key_of(path, &case.config) == key);
        found.unwrap().1.values.clone()
    });
}

#[test]
fn logits_gradients_and_ten_steps_on_flex() {
    MODELS
        .into_iter()
        .for_each(logits_gradients_and_ten_steps::<Autodiff<Flex>>);
}

#[test]
fn logits_gradients_and_ten_steps_on_ndarray() {
    MODELS
        .into_iter()
        .for_each(logits_gradients_and_ten_steps::<Autodiff<NdArray>>);
}

#[test]
fn the_train_command_takes_the_same_ten_steps() {
    let case = Case::new("led");
    let keys = case.expected["training"].as_object().unwrap().iter();
    let config: String = keys
        .map(|(key, value)| format!("{key} = {value}\n"))
        .collect();
    for variation in [
        "--backend flex",
        "--backend ndarray",
        "--set batch_size=1 --set accumulation=2",
        "--set recompute=true",
        "--set batch_size=1 --set devices=2",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("ten.toml", format!("{config}shuffle = false"));
        sandbox.succeeds(&format!(
            "train ten.toml --data @pairs.jsonl -o run --set model=@led {variation}"
        ));
        let trained = read_tensors(&sandbox.path("run/model/model.safetensors"));
        let losses = numbers(&json_lines(&sandbox.read("run/metrics.jsonl")), "loss");
        case.assert_trained(&losses, |key| trained[key].1.clone());
    }
}

#[test]
fn losses_from_text() {
    for model in MODELS {
        let case = Case::new(model);
        let lines = Sandbox::new().lines(&format!("loss --model @{model} @pairs.jsonl"));
        let expected: Vec<f64> = from_value(case.expected["pair_losses"].clone()).unwrap();
        assert_close(&numbers(&lines, "loss"), &expected, 1e-4, model);
        let tokens: Vec<_> = case.batch.iter().map(|it| it.labels.len() as f64).collect();
        assert_eq!(numbers(&lines, "tokens"), tokens);
    }
}

#[test]
fn beam_search_ids() {
    for model in MODELS {
        for search in Case::new(model).expected["searches"].as_array().unwrap() {
            let (sandbox, mut flags) = (Sandbox::new(), String::new());
            sandbox.copy(model, "model");
            for (key, value) in search["settings"].as_object().unwrap() {
                if key == "early_stopping" {
                    sandbox.edit_json("model/generation_config.json", |it| it[key] = value.clone());
                } else {
                    let flag = key.trim_start_matches("num_").trim_end_matches("_size");
                    flags += &format!(" --{} {value}", flag.replace('_', "-"));
                }
            }
            for backend in ["flex", "ndarray"] {
                let lines = sandbox.lines(&format!(
                    "generate --model model @pairs.jsonl --backend {backend} {flags}"
                ));
                for (ours, theirs) in [("ids", "ids"), ("text", "texts")] {
                    let actual: Value = lines.iter().map(|line| line[ours].clone()).collect();
                    assert_eq!(
                        actual, search[theirs],
                        "{model} on {backend}: {}",
                        search["settings"]
                    );
                }
            }
        }
    }
}
