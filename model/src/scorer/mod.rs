//! Networks that score each sentence of a paper, on top of BERT.

mod bertsum;
mod config;
mod gru;
mod initial;
mod scibertsum;
mod summarunner;
mod window;

use burn::module::Module;
use burn::optim::GradientsParams;
use burn::prelude::{Backend, ElementConversion, Tensor};
use burn::tensor::activation::relu;
use burn_flex::Flex;

use self::bertsum::BertSum;
pub use self::config::{Design, ScorerConfig};
use self::scibertsum::SciBertSum;
use self::summarunner::SummaRunner;
use self::window::SECTIONS;
pub use self::window::{SentencePosition, Window};
use crate::bert::{Embeds, Pass, gradients_through};
use crate::kernels::{Kernels, Noise};
use crate::layers::Embedding;
use crate::{
    BackendKind, BackendTask, Bert, BertConfig, HostTensor, Parameters, Scored, Shapes,
    TextOptions, TrainingBackend, Unavailable, Weights,
};

/// All that is not BERT. It has one of the three designs.
#[derive(Module, Debug)]
struct Head<B: Backend> {
    /// Added to BERT's input, so only a BERT that is trained has it.
    token_sections: Option<Embedding<B>>,
    scibertsum: Option<SciBertSum<B>>,
    bertsum: Option<BertSum<B>>,
    summarunner: Option<SummaRunner<B>>,
}

impl ScorerConfig {
    /// Of everything but BERT.
    pub fn shapes(&self, bert: &BertConfig) -> Shapes {
        Head::<Flex>::declare(self, bert, &Default::default()).shapes()
    }
}

impl<B: Kernels> Head<B> {
    fn declare(config: &ScorerConfig, bert: &BertConfig, device: &B::Device) -> Self {
        let (shape, is) = (config.layer_shape(bert), |design| config.design == design);
        Self {
            token_sections: (is(Design::SciBertSum) && !config.freezes_encoder)
                .then(|| Embedding::new(SECTIONS, bert.width, device)),
            scibertsum: is(Design::SciBertSum).then(|| SciBertSum::new(config, &shape, device)),
            bertsum: is(Design::BertSum).then(|| BertSum::new(config, &shape, device)),
            summarunner: is(Design::SummaRunner).then(|| SummaRunner::new(config, &shape, device)),
        }
    }
}

#[derive(Module, Debug)]
pub struct Scorer<B: Backend> {
    bert: Bert<B>,
    head: Head<B>,
    #[module(skip)]
    config: ScorerConfig,
}

impl<B: Kernels> Scorer<B> {
    /// # Panics
    /// If `head` lacks one of `config.shapes()`.
    pub fn new(config: &ScorerConfig, bert: Bert<B>, head: Weights, device: &B::Device) -> Self {
        Self {
            head: Head::declare(config, &bert.config, device).filled(head, device),
            bert: bert.freezing(&|_| config.freezes_encoder),
            config: *config,
        }
    }

    pub fn encoder_weights(&self) -> Weights {
        self.bert.weights()
    }

    pub fn head_weights(&self) -> Weights {
        self.head.weights()
    }

    /// The logits of the window's sentences, and the sum of their binary cross-entropies.
    pub fn validate(&self, window: &Window) -> (Vec<f32>, Scored) {
        let logits = self.logits(self.input(window), window, Noise::OFF);
        let scores = HostTensor::of(logits.clone()).values;
        (scores, Scored::of(losses(logits, window)))
    }

    /// What the head reads, with no gradient: a vector a sentence, or SummaRuNNer's table of words.
    fn input(&self, window: &Window) -> Tensor<B, 2> {
        let words = self.bert.word_embeddings.weight.val();
        match &window.vectors {
            _ if self.head.summarunner.is_some() => words,
            Some(vectors) => vectors.clone().on(&words.device()),
            None => self.embed_all(&self.passes(window), Noise::OFF),
        }
    }

    fn passes<'a>(&self, window: &'a Window) -> Vec<Pass<'a>> {
        self.bert.passes(&window.sentences, self.config.chunking)
    }

    fn logits(&self, input: Tensor<B, 2>, window: &Window, noise: Noise) -> Tensor<B, 1> {
        let Head {
            scibertsum,
            bertsum,
            summarunner,
            ..
        } = &self.head;
        let column = match (scibertsum, bertsum, summarunner) {
            (Some(head), ..) => head.forward(input, window, noise),
            (_, Some(head), _) => head.forward(input, window, noise),
            (.., Some(head)) => head.forward(input, window, noise),
            _ => unreachable!("a head has a design"),
        };
        column.squeeze_dim(1)
    }
}

impl<B: TrainingBackend> Scorer<B> {
    /// The scaled loss of `window`, and its gradients.
    pub fn gradients(&self, window: &Window, options: TextOptions) -> (f32, GradientsParams) {
        let losses = |input| losses(self.logits(input, window, options.noise.fork(1)), window);
        if !self.config.freezes_encoder {
            return gradients_through(self, &self.passes(window), options, losses);
        }
        let loss = losses(self.input(window)).sum() * options.loss_scale;
        let gradients = GradientsParams::from_grads(loss.backward(), self);
        (loss.into_scalar().elem(), gradients)
    }
}

fn losses<B: Backend>(logits: Tensor<B, 1>, window: &Window) -> Tensor<B, 1> {
    let labels = Tensor::<B, 1>::from_floats(window.labels.as_slice(), &logits.device());
    relu(logits.clone()) - logits.clone() * labels + (-logits.abs()).exp().log1p()
}

impl<B: Kernels> Embeds<B> for Scorer<B> {
    fn embed(&self, pass: &Pass<'_>, noise: Noise) -> Tensor<B, 2> {
        let sections = self.head.token_sections.as_ref();
        (self.bert).pooled(pass, self.config.chunking.pooling, sections, noise)
    }
}

pub trait ScoringEngine: Send {
    /// BERT's vector for each sentence, the context's too.
    fn vectors(&self, window: &Window) -> HostTensor;

    /// A logit for each sentence after the context.
    fn scores(&self, window: &Window) -> Vec<f32>;
}

impl<B: Kernels> ScoringEngine for Scorer<B> {
    fn vectors(&self, window: &Window) -> HostTensor {
        HostTensor::of(self.embed_all(&self.passes(window), Noise::OFF))
    }

    fn scores(&self, window: &Window) -> Vec<f32> {
        HostTensor::of(self.logits(self.input(window), window, Noise::OFF)).values
    }
}

impl BackendKind {
    /// `weights` holds BERT's, and then the head's.
    pub fn scorer(
        self,
        config: &ScorerConfig,
        bert: &BertConfig,
        weights: [Weights; 2],
    ) -> Result<Box<dyn ScoringEngine>, Unavailable> {
        struct Load<'a>(&'a ScorerConfig, &'a BertConfig, [Weights; 2]);
        impl BackendTask for Load<'_> {
            type Output = Box<dyn ScoringEngine>;

            fn run<B: TrainingBackend>(self, devices: Vec<B::Device>) -> Self::Output {
                let Self(config, bert, [encoder, head]) = self;
                let bert = Bert::<B::InnerBackend>::new(bert, encoder, &devices[0]);
                Box::new(Scorer::new(config, bert, head, &devices[0]))
            }
        }
        self.run(1, Load(config, bert, weights))
    }
}
