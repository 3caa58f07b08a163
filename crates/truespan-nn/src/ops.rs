//! The operations that take a model's time, on `[tokens, width]` matrices with no padding.
//!
//! Each is written twice: in Burn's plain operations, for GPUs and as an oracle, and as a CPU kernel
//! with its own backward pass.

mod attention;
mod depthwise;
mod dropout;
mod fused;
mod gelu;
mod linear;
mod lstm;
mod maxout;
mod norm;
mod padding;

pub(crate) use attention::{Pairing, attention, relative_attention};
pub(crate) use depthwise::depthwise;
pub(crate) use dropout::Dropout;
pub(crate) use gelu::activate;
pub(crate) use linear::linear;
pub(crate) use lstm::{LstmWeights, bi_lstm};
pub(crate) use maxout::maxout;
pub(crate) use norm::{layer_norm, lengths};
