//! Attention's unit of work.

use crate::kernels::cpu::bf16::{Format, TileProduct};
use crate::kernels::cpu::matrix::Matrix;
use crate::kernels::{AttentionPlan, Dropout, Span};

/// One head of one span: a thread's unit of work.
pub struct Head<'a> {
    pub plan: &'a AttentionPlan,
    pub span: &'a Span,
    pub index: usize,
    pub queries: Matrix<'a>,
    pub keys: Matrix<'a>,
    pub values: Matrix<'a>,
    /// Its row of `Qkv::bias`.
    pub bias: Option<&'a [f32]>,
    pub dropout: Dropout,
}

impl Head<'_> {
    pub fn tiles(&self) -> TileProduct {
        TileProduct::new(Format::of(self.plan.half).expect("fp16 takes the plain twin"))
    }
}
