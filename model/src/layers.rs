//! The building blocks of every network. Parameters are declared by shape and filled by
//! `weights`; field names are BART's, so a parameter's path is its key in a checkpoint.

use std::sync::Arc;

use burn::module::{Initializer, Module, Param, ParamId};
use burn::prelude::{Backend, Tensor};

use crate::kernels::{
    Activation, AttentionPlan, Dense, Dropout, Half, Int8Matrix, Kernels, Noise, Norm, NormKind,
    Pattern, Qkv, Span, score_scale,
};
use crate::{HostTensor, StackConfig};

/// What the layers of one stack have in common.
#[derive(Clone, Copy, Debug)]
pub struct LayerShape {
    pub width: usize,
    pub heads: usize,
    pub head_width: usize,
    /// Multiplies attention's scores.
    pub scale: f32,
    pub feed_forward: usize,
    pub activation: Activation,
    pub is_gated: bool,
    pub has_biases: bool,
    pub norm: NormKind,
    /// Whether a block's input is normalised, or else the sum of its input and its output.
    pub normalises_first: bool,
    pub dropout: f32,
    pub activation_dropout: f32,
    pub attention_dropout: f32,
    pub half: Option<Half>,
}

impl LayerShape {
    /// BART's and BERT's, without dropout.
    pub fn new(width: usize, stack: &StackConfig) -> Self {
        Self {
            width,
            heads: stack.heads,
            head_width: width / stack.heads,
            scale: score_scale(width / stack.heads),
            feed_forward: stack.feed_forward,
            activation: Activation::Gelu,
            is_gated: false,
            has_biases: true,
            norm: NormKind::USUAL,
            normalises_first: false,
            dropout: 0.0,
            activation_dropout: 0.0,
            attention_dropout: 0.0,
            half: None,
        }
    }

    pub fn plan(&self, pattern: Pattern, spans: Vec<Span>, noise: Noise) -> Arc<AttentionPlan> {
        Arc::new(AttentionPlan {
            heads: self.heads,
            scale: self.scale,
            pattern,
            spans,
            half: self.half,
            dropout: noise.dropout(self.attention_dropout),
        })
    }
}

/// A parameter that takes no memory until it is filled.
pub fn declare<B: Backend, const D: usize>(
    shape: [usize; D],
    device: &B::Device,
) -> Param<Tensor<B, D>> {
    Initializer::Zeros.init(shape, device)
}

/// `weight` rounded to eight bits, in both of its forms.
pub fn round<B: Backend>(
    weight: Param<Tensor<B, 2>>,
) -> (Param<Tensor<B, 2>>, Option<Arc<Int8Matrix>>) {
    let (id, tensor, _) = weight.consume();
    let device = tensor.device();
    let HostTensor { shape, mut values } = HostTensor::of(tensor);
    let int8 = Int8Matrix::round(&mut values, shape[1]);
    let tensor = HostTensor { shape, values }.on(&device);
    (Param::initialized(id, tensor), Some(Arc::new(int8)))
}

#[derive(Module, Debug)]
pub struct Embedding<B: Backend> {
    pub weight: Param<Tensor<B, 2>>,
}

impl<B: Kernels> Embedding<B> {
    pub fn new(rows: usize, width: usize, device: &B::Device) -> Self {
        Self {
            weight: declare([rows, width], device),
        }
    }

    pub fn forward(&self, ids: &[u32]) -> Tensor<B, 2> {
        B::lookup(self.weight.val(), ids)
    }
}

#[derive(Module, Debug)]
pub struct Linear<B: Backend> {
    /// `[outputs, inputs]`, as in PyTorch: decoding then reads each output's weights in order.
    weight: Param<Tensor<B, 2>>,
    bias: Option<Param<Tensor<B, 1>>>,
    adapter: Option<LowRank<B>>,
    #[module(skip)]
    int8: Option<Arc<Int8Matrix>>,
    #[module(skip)]
    half: Option<Half>,
}

/// One layer's low-rank adapter, on the host.
#[derive(Clone, Debug)]
pub struct Factors {
    /// `[rank, inputs]`.
    pub down: HostTensor,
    /// `[outputs, rank]`.
    pub up: HostTensor,
}

#[derive(Module, Debug)]
struct LowRank<B: Backend> {
    down: Param<Tensor<B, 2>>,
    up: Param<Tensor<B, 2>>,
    scale: f32,
}

impl<B: Kernels> Linear<B> {
    pub fn new([inputs, outputs]: [usize; 2], shape: &LayerShape, device: &B::Device) -> Self {
        Self {
            weight: declare([outputs, inputs], device),
            bias: shape.has_biases.then(|| declare([outputs], device)),
            adapter: None,
            int8: None,
            half: shape.half,
        }
    }

    pub fn rounded(mut self) -> Self {
        (self.weight, self.int8) = round(self.weight);
        self
    }

    pub fn adapt(&mut self, Factors { down, up }: Factors, scale: f32) {
        let device = self.weight.val().device();
        let [down, up] = [down, up]
            .map(|factor| Param::initialized(ParamId::new(), factor.on(&device).require_grad()));
        self.adapter = Some(LowRank { down, up, scale });
    }

    pub fn factors(&self) -> Option<Factors> {
        self.adapter.as_ref().map(|adapter| Factors {
            down: HostTensor::of(adapter.down.val()),
            up: HostTensor::of(adapter.up.val()),
        })
    }

    pub fn merge(&mut self) {
        self.weight = Param::initialized(self.weight.id, self.dense().weight);
        self.adapter = None;
    }

    /// With any adapter added in, for the kernels that take a layer whole.
    pub fn dense(&self) -> Dense<B> {
        let mut weight = self.weight.val();
        if let Some(LowRank { down, up, scale }) = &self.adapter {
            weight = weight + (up.val() * *scale).matmul(down.val());
        }
        Dense {
            int8: self.int8.clone(),
            ..self.layer(weight, self.bias.as_ref())
        }
    }

    pub fn forward(&self, input: Tensor<B, 2>) -> Tensor<B, 2> {
        let Some(LowRank { down, up, scale }) = &self.adapter else {
            return B::project(input, self.dense());
        };
        // Through the two thin factors, so that the whole weight's gradient is never computed.
        let unbiased = |input, weight| B::project(input, self.layer(weight, None));
        let change = unbiased(unbiased(input.clone(), down.val()), up.val() * *scale);
        B::project(input, self.layer(self.weight.val(), self.bias.as_ref())) + change
    }

    fn layer(&self, weight: Tensor<B, 2>, bias: Option<&Param<Tensor<B, 1>>>) -> Dense<B> {
        Dense {
            bias: or_zeros(bias, &weight),
            weight,
            int8: None,
            half: self.half,
        }
    }
}

/// A bias for each row of `weight`.
pub fn or_zeros<B: Backend, const D: usize>(
    bias: Option<&Param<Tensor<B, 1>>>,
    weight: &Tensor<B, D>,
) -> Tensor<B, 1> {
    bias.map_or_else(
        || Tensor::zeros([weight.dims()[0]], &weight.device()),
        Param::val,
    )
}

/// A layer's two-step network, with the gate that some T5s have.
pub fn feed_forward<B: Kernels>(
    input: Tensor<B, 2>,
    [widen, narrow]: [&Linear<B>; 2],
    gate: Option<&Linear<B>>,
    activation: Activation,
    dropout: Dropout,
) -> Tensor<B, 2> {
    let inner = widen.forward(input.clone());
    let Some(gate) = gate else {
        return B::activate_project(inner, activation, dropout, narrow.dense());
    };
    // GELU's tanh approximation, which those models were trained with.
    let cubic = (inner.clone() * inner.clone() * 0.044_715 + 1.0) * inner.clone();
    let activated = inner * ((cubic * 0.797_884_6).tanh() + 1.0) * 0.5;
    narrow.forward(B::dropout(activated * gate.forward(input), dropout))
}

#[derive(Module, Debug)]
pub struct LayerNorm<B: Backend> {
    weight: Param<Tensor<B, 1>>,
    bias: Option<Param<Tensor<B, 1>>>,
    #[module(skip)]
    shape: LayerShape,
}

impl<B: Kernels> LayerNorm<B> {
    pub fn new(shape: &LayerShape, device: &B::Device) -> Self {
        Self {
            weight: declare([shape.width], device),
            bias: shape.has_biases.then(|| declare([shape.width], device)),
            shape: *shape,
        }
    }

    pub fn forward(&self, input: Tensor<B, 2>) -> Tensor<B, 2> {
        B::norm(input, self.parameters())
    }

    /// What the block that this norm belongs to reads.
    pub fn before(&self, input: Tensor<B, 2>) -> Tensor<B, 2> {
        match self.shape.normalises_first {
            true => self.forward(input),
            false => input,
        }
    }

    /// That block's `update` joined to its input.
    pub fn after(
        &self,
        update: Tensor<B, 2>,
        dropout: Dropout,
        input: Tensor<B, 2>,
    ) -> Tensor<B, 2> {
        match self.shape.normalises_first {
            true => B::dropout(update, dropout) + input,
            false => B::add_norm(update, dropout, input, self.parameters()),
        }
    }

    fn parameters(&self) -> Norm<B> {
        let gain = self.weight.val();
        Norm {
            bias: or_zeros(self.bias.as_ref(), &gain),
            gain,
            kind: self.shape.norm,
        }
    }
}

/// The projections around an attention.
#[derive(Module, Debug)]
pub struct Projections<B: Backend> {
    pub q_proj: Linear<B>,
    pub k_proj: Linear<B>,
    pub v_proj: Linear<B>,
    pub out_proj: Linear<B>,
}

impl<B: Kernels> Projections<B> {
    pub fn new(shape: &LayerShape, device: &B::Device) -> Self {
        let inner = shape.heads * shape.head_width;
        let inward = || Linear::new([shape.width, inner], shape, device);
        Self {
            q_proj: inward(),
            k_proj: inward(),
            v_proj: inward(),
            out_proj: Linear::new([inner, shape.width], shape, device),
        }
    }

    /// Each layer with its path, where this attention's own is `name`.
    pub fn linear_layers(&mut self, name: &str) -> Vec<(String, &mut Linear<B>)> {
        let layers = [
            ("q_proj", &mut self.q_proj),
            ("k_proj", &mut self.k_proj),
            ("v_proj", &mut self.v_proj),
            ("out_proj", &mut self.out_proj),
        ];
        layers
            .map(|(own, layer)| (format!("{name}.{own}"), layer))
            .into()
    }

    pub fn keys_and_values(&self, input: Tensor<B, 2>) -> KeysAndValues<B> {
        KeysAndValues {
            keys: self.k_proj.forward(input.clone()),
            values: self.v_proj.forward(input),
        }
    }

    /// The queries of `input`, with the keys and values that they attend to.
    pub fn against(&self, input: Tensor<B, 2>, attended: KeysAndValues<B>) -> Qkv<B> {
        Qkv {
            queries: self.q_proj.forward(input),
            keys: attended.keys,
            values: attended.values,
            bias: None,
        }
    }

    pub fn against_itself(&self, input: Tensor<B, 2>, bias: Option<Tensor<B, 2>>) -> Qkv<B> {
        Qkv {
            bias,
            ..self.against(input.clone(), self.keys_and_values(input))
        }
    }
}

#[derive(Clone)]
pub struct KeysAndValues<B: Backend> {
    pub keys: Tensor<B, 2>,
    pub values: Tensor<B, 2>,
}
