//! `x Wᵀ` in any precision, with `W` packed once for the CPU's kernel.

use rayon::prelude::*;
use truespan_kernels::ROWS;
use truespan_kernels::bf16::{self, Rounded};
use truespan_kernels::gemm::{Factor, Matrix, Packed, Plus, multiply};
use truespan_kernels::int8::{self, Quantised, Strip};

/// Output channels whose 8-bit weights stay in the second-level cache while every strip passes them.
const CACHED_COLUMNS: usize = 768;

/// What the encoder's products compute in. Everything else is f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// The checkpoint's own numbers.
    #[default]
    F32,
    /// See [`truespan_kernels::bf16`].
    Bf16,
    /// See [`truespan_kernels::int8`].
    Int8,
}

impl Precision {
    /// Whether this CPU has instructions for it. Without them it works, and is slower than f32.
    pub fn is_native(self) -> bool {
        match self {
            Self::F32 => true,
            Self::Bf16 => bf16::Kernel::best().is_native(),
            Self::Int8 => int8::Kernel::best().is_fast(),
        }
    }

    /// Names how int8 rounds on this CPU. Two that differ in it differ in a few answers.
    pub fn int8_rounding() -> String {
        let scales = if int8::Kernel::best().sums_groups() { "bounded" } else { "full" };
        format!("{scales} scales, {} attention", if Self::Int8.rounds_attention() { "bf16" } else { "f32" })
    }

    /// Whether attention's two products are in bf16. In int8, quantising the keys and values costs what it saves.
    pub(crate) fn rounds_attention(self) -> bool {
        self == Self::Bf16 || self == Self::Int8 && Self::Bf16.is_native()
    }
}

/// A layer's precision, and whether its input has outliers, as a layer norm's output does.
#[derive(Clone, Copy, Default)]
pub(crate) struct Packing {
    pub precision: Precision,
    pub has_outliers: bool,
}

pub(crate) enum Product {
    F32(Packed),
    Bf16(Rounded),
    Int8(Quantised),
}

impl Product {
    /// Packs `outputs` rows of `inputs` weights, which start `stride` apart.
    pub fn pack(weight: &[f32], [inputs, outputs]: [usize; 2], stride: usize, packing: Packing) -> Self {
        let matrix = Matrix::new(weight, [outputs, inputs], stride).transposed();
        match packing.precision {
            Precision::F32 => Self::F32(Packed::new(matrix)),
            Precision::Bf16 => Self::Bf16(Rounded::new(bf16::Kernel::best(), matrix)),
            Precision::Int8 => Self::Int8(Quantised::new(
                int8::Kernel::best(),
                weight,
                [inputs, outputs],
                stride,
                packing.has_outliers,
            )),
        }
    }

    /// Inputs and outputs.
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::F32(packed) => packed.shape(),
            Self::Bf16(rounded) => rounded.shape(),
            Self::Int8(quantised) => quantised.shape(),
        }
    }

    pub fn run(&self, x: &[f32], out: &mut [f32], plus: Plus<'_>) {
        let [inputs, outputs] = self.shape();
        match self {
            Self::F32(packed) => {
                multiply(out, outputs, Matrix::dense(x, inputs), Factor::Packed(packed), plus)
            }
            Self::Bf16(rounded) => rounded.multiply(Matrix::dense(x, inputs), out, plus),
            Self::Int8(quantised) => {
                let strips = strips(quantised, x);
                for first in (0..outputs).step_by(CACHED_COLUMNS) {
                    out.par_chunks_mut(ROWS * outputs).zip(&strips).for_each(|(out, strip)| {
                        quantised.multiply(strip, first..outputs.min(first + CACHED_COLUMNS), out, plus);
                    });
                }
            }
        }
    }
}

pub(crate) fn strips(weights: &Quantised, x: &[f32]) -> Vec<Strip> {
    x.par_chunks(ROWS * weights.shape()[0]).map(|rows| weights.strip(rows)).collect()
}
