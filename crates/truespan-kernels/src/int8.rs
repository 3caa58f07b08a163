//! The matrix product in eight bits, from weights in any float format and with no calibration data.
//!
//! Each output channel of the weights has its own scale, and each token its own scale and zero. A layer
//! norm's output has a few channels that are dozens of times the rest, and would set that scale. So each
//! token's outliers are taken out, and meet a 16-bit copy of their weights (after Dettmers et al. 2022).
//! For AVX2, both scales also keep the sum of 16 products within 16 bits, so it widens its sums an eighth as often.
//! Nothing is shared between tokens, so a row's result does not depend on the other rows. Integer sums are
//! exact, so every other kernel gives the same bits.

mod kernel;
#[cfg(target_arch = "aarch64")]
mod neon;
mod strip;
mod weights;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use kernel::Kernel;
pub use strip::Strip;
pub use weights::Quantised;

use crate::tiles::{BLOCK, Line};

/// The depth is padded to a multiple of this.
const DEPTH_STEP: usize = 64;
/// Each so many steps of depth are two groups: those that stand first or second among four, and the others.
const GROUP_STEP: usize = 32;
/// The greatest Euclidean length of a group of a token's values, less their zero, and of a group of weights,
/// before rounding adds up to 2. By Cauchy and Schwarz their product is under 202 × 162, which fits 16 bits.
const LONGEST_VALUES: f32 = 200.0;
const LONGEST_WEIGHTS: f32 = 160.0;

/// A value is `scale × (byte − zero)`.
#[derive(Clone, Copy)]
struct Token {
    scale: f32,
    zero: i32,
    outliers: usize,
}

/// 64 output channels.
#[repr(C, align(64))]
struct Block {
    scales: [f32; BLOCK],
    /// Each channel's sum, which a token's zero multiplies.
    sums: [i32; BLOCK],
    lines: Vec<Line>,
    /// For AVX2, the sums of each channel's two groups: `[panels, depth / 32]` lines of 16-bit values.
    group_sums: Vec<Line>,
}
