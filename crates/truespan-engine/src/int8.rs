//! The matrix product in eight bits, from weights in any float format and with no calibration data.
//!
//! Each output channel of the weights has its own scale, and each token its own scale and zero. A layer
//! norm's output has a few channels that are dozens of times the rest, and would set that scale. So each
//! token's outliers are taken out, and meet a 16-bit copy of their weights (after Dettmers et al. 2022).
//! Nothing is shared between tokens, and integer sums are exact, so a row's result depends on neither
//! the other rows nor the kernel.

#[cfg(target_arch = "x86_64")]
mod amx;
mod kernel;
mod strip;
mod weights;

pub use kernel::Kernel;
pub use strip::Strip;
pub use weights::Quantised;

/// Tokens that are quantised and multiplied together. They stay in the first-level cache.
pub const ROWS: usize = 32;
/// Columns of a panel, and of the block of panels that one call of a kernel covers.
const PANEL: usize = 16;
const BLOCK: usize = 64;
/// The depth is padded to a multiple of this.
const DEPTH_STEP: usize = 64;

/// A cache line. In a panel it holds four steps of depth for each column.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// A block's integer sums.
#[repr(C, align(64))]
struct Sums([[i32; BLOCK]; ROWS]);
