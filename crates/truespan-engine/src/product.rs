//! `x Wᵀ` in either precision, with `W` packed once for the CPU's kernel.

use rayon::prelude::*;

use crate::gemm::{Factor, Matrix, Packed, Plus, multiply};
use crate::int8::{Kernel, Quantised, ROWS, Strip};

/// Output channels whose 8-bit weights stay in the second-level cache while every strip passes them.
const CACHED_COLUMNS: usize = 768;

/// What the encoder's linear layers compute in. Everything else is f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// The checkpoint's own numbers.
    #[default]
    F32,
    /// See [`crate::int8`].
    Int8,
}

/// A layer's precision, and whether its input comes from a layer norm and so has outliers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Packing {
    pub precision: Precision,
    pub after_norm: bool,
}

pub(crate) enum Product {
    F32(Packed),
    Int8(Quantised),
}

impl Product {
    /// Packs `outputs` rows of `inputs` weights, which start `stride` apart.
    pub fn pack(weight: &[f32], [inputs, outputs]: [usize; 2], stride: usize, packing: Packing) -> Self {
        match packing.precision {
            Precision::F32 => {
                Self::F32(Packed::new(Matrix::new(weight, [outputs, inputs], stride).transposed()))
            }
            Precision::Int8 => Self::Int8(Quantised::new(
                Kernel::best(),
                weight,
                [inputs, outputs],
                stride,
                packing.after_norm,
            )),
        }
    }

    /// Inputs and outputs.
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::F32(packed) => packed.shape(),
            Self::Int8(quantised) => quantised.shape(),
        }
    }

    pub fn run(&self, x: &[f32], out: &mut [f32], plus: Plus<'_>) {
        let [inputs, outputs] = self.shape();
        match self {
            Self::F32(packed) => {
                multiply(out, outputs, Matrix::dense(x, inputs), Factor::Packed(packed), plus)
            }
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
