//! The operations that take a transformer's time, on `[tokens, width]` matrices with no padding.
//!
//! Each is written twice: in Burn's plain operations, for GPUs and as an oracle, and as a CPU kernel
//! with its own backward pass.

mod attention;
mod dropout;
mod fused;
mod gelu;
mod linear;
mod norm;

pub(crate) use attention::attention;
pub(crate) use dropout::Dropout;
pub(crate) use gelu::activate;
pub(crate) use linear::linear;
pub(crate) use norm::layer_norm;
