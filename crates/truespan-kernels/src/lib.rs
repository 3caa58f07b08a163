//! truespan's matrix products, in f32, bf16 and int8, with a kernel for each instruction set.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

#[cfg(target_arch = "x86_64")]
mod amx;
pub mod bf16;
mod buffer;
pub mod gemm;
pub mod int8;
mod isa;
mod lanes;
mod tiles;

pub use buffer::reuse;
pub use isa::Isa;
pub use lanes::prefetch;
pub use tiles::ROWS;
