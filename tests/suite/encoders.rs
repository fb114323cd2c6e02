//! BERT and the networks above it, against what PyTorch computed (`fixtures/make_scorers.py`).

use burn::backend::{Autodiff, NdArray};
use burn_flex::Flex;
use paperdeck_checkpoints::{BertDescription, Layout};
use paperdeck_model::kernels::{Kernels, Noise};
use paperdeck_model::{
    Bert, Chunking, Design, HostTensor, Learning, Lookup, Pooling, RetrievalEngine, Scorer,
    ScorerConfig, ScoringEngine, SentencePosition, Text, TextOptions, TrainingBackend, Weights,
    Window,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::parity::assert_same_gradient;
use crate::support::*;

struct Case {
    bert: BertDescription,
    expected: Value,
    tensors: Tensors,
}

impl Case {
    fn new() -> Self {
        Self {
            bert: BertDescription::load(&fixture("bert")).unwrap(),
            expected: read_json(&fixture("bert.expected.json")),
            tensors: read_tensors(&fixture("bert.expected.safetensors")),
        }
    }

    fn list<T: DeserializeOwned>(&self, key: &str) -> Vec<T> {
        serde_json::from_value(self.expected[key].clone()).unwrap()
    }

    fn network<B: Kernels>(&self) -> Bert<B> {
        Bert::new(
            &self.bert.config,
            self.bert.weights(&fixture("bert")).unwrap(),
            &Default::default(),
        )
    }

    fn texts(&self) -> Vec<Text> {
        let texts = self.list("ids").into_iter().zip(self.list("sections"));
        texts.map(|(ids, section)| Text { ids, section }).collect()
    }

    fn under(&self, prefix: &str) -> Weights {
        let tensors = self.tensors.iter().filter_map(|(key, (shape, values))| {
            Some((
                key.strip_prefix(prefix)?.to_owned(),
                HostTensor {
                    shape: shape.clone(),
                    values: values.clone(),
                },
            ))
        });
        tensors.collect()
    }

    fn assert_gradients(&self, name: &str, loss: f32, gradients: Weights) {
        assert_close(
            &[loss],
            &self.tensors[&format!("{name}/loss")].1,
            1e-3,
            name,
        );
        let key = |path: &str| match path.strip_prefix("head.") {
            Some(path) => path.to_owned(),
            None => self.bert.config.key(path.trim_start_matches("bert.")),
        };
        let ours: Weights = gradients
            .into_iter()
            .map(|(path, it)| (key(&path), it))
            .collect();
        let theirs = self.under(&format!("{name}/gradient/"));
        assert!(theirs.len() > 20);
        for (key, expected) in theirs {
            // A softmax ignores these, so their gradients are rounding errors.
            if !["key.bias", "k_proj.bias", "pooling.bias"]
                .iter()
                .any(|it| key.ends_with(it))
            {
                assert_same_gradient(&ours[&key].values, &expected.values, &key);
            }
        }
    }
}

fn options(recompute: bool) -> TextOptions {
    TextOptions {
        noise: Noise::OFF,
        loss_scale: 1.0,
        recompute,
    }
}

#[test]
fn bert_gives_the_same_tokens_and_states() {
    let case = Case::new();
    let texts: Vec<String> = case.list("texts");
    for (text, expected) in texts.iter().zip(case.texts()) {
        assert_eq!(
            case.bert.encode(text, usize::MAX).unwrap().ids,
            expected.ids,
            "{text}"
        );
    }
    let hidden = case
        .network::<Flex>()
        .hidden(&[&case.texts()[4..5]], None, Noise::OFF);
    assert_close(
        &HostTensor::of(hidden).values,
        &case.tensors["hidden"].1,
        1e-4,
        "hidden states",
    );
}

fn scorers_and_retriever<B: TrainingBackend>() {
    let case = Case::new();
    let places = case
        .list("in_paper")
        .into_iter()
        .zip(case.list("in_section"));
    let window = Window {
        sentences: case.texts(),
        context: 2,
        positions: places
            .map(|(in_paper, in_section)| SentencePosition {
                in_paper,
                in_section,
                share: in_paper as f32 / 16.0,
            })
            .collect(),
        labels: case.list("labels"),
        globals: case.list("globals"),
        vectors: None,
    };
    for design in [Design::SciBertSum, Design::BertSum, Design::SummaRunner] {
        let name = format!("{design:?}").to_lowercase();
        let config = ScorerConfig {
            design,
            chunking: Chunking {
                texts: 500,
                pooling: Pooling::Cls,
            },
            freezes_encoder: design == Design::SummaRunner,
            layers: 1,
            window: 2,
            hidden: 3,
            dropout: 0.0,
        };
        let (head, device) = (case.under(&format!("{name}/weight/")), Default::default());
        let scores = Scorer::<B::InnerBackend>::new(&config, case.network(), head.clone(), &device)
            .scores(&window);
        assert_close(
            &scores,
            &case.tensors[&format!("{name}/logits")].1,
            1e-4,
            &name,
        );
        let scorer = Scorer::<B>::new(&config, case.network(), head, &device);
        for recompute in [false, true] {
            let (loss, gradients) = scorer.gradients(&window, options(recompute));
            case.assert_gradients(&name, loss, scorer.named_gradients(&gradients));
        }
    }

    let lookup = Lookup {
        texts: case.texts(),
        queries: 2,
        headings: vec![0, 0, 1, 1],
        answers: vec![(0, 1), (0, 3), (1, 2)],
    };
    let relevance = case.network::<B::InnerBackend>().relevance(&lookup);
    assert_close(
        &relevance.values,
        &case.tensors["retrieval/relevance"].1,
        1e-4,
        "relevance",
    );
    let retriever = case.network::<B>();
    let (loss, gradients) = retriever.retrieval_gradients(&lookup, options(false));
    case.assert_gradients("retrieval", loss, retriever.named_gradients(&gradients));
}

#[test]
fn scores_and_gradients_on_flex() {
    scorers_and_retriever::<Autodiff<Flex>>();
}

#[test]
fn scores_and_gradients_on_ndarray() {
    scorers_and_retriever::<Autodiff<NdArray>>();
}
