//! The feed-forward block's non-linearity. Only exact GELU, the usual one, is fused.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use burn::tensor::activation;
use rayon::prelude::*;
use rten_simd::SimdUnaryOp;
use rten_vecmath::{Erf, Exp};
use truespan_engine::Activation;

use super::fused::{Kernel, Rows, apply};
use crate::{Device, Matrix};

/// Values that stay in the first-level cache between the passes over them.
const BLOCK: usize = 2048;

pub(crate) fn activate(device: &Device, x: Matrix, kind: Activation) -> Matrix {
    match kind {
        Activation::Gelu if device.fused => apply(Gelu, [x]),
        Activation::Gelu => activation::gelu(x),
        Activation::GeluTanh => activation::gelu_approximate(x),
        Activation::Relu => activation::relu(x),
        Activation::Silu => activation::silu(x),
        Activation::Tanh => x.tanh(),
    }
}

#[derive(Debug)]
struct Gelu;

impl Kernel<1> for Gelu {
    fn forward(&mut self, [x]: [Rows<'_>; 1]) -> Vec<f32> {
        let mut out = vec![0.0; x.values.len()];
        out.par_chunks_mut(BLOCK).zip(x.values.par_chunks(BLOCK)).for_each(|(out, x)| {
            out.copy_from_slice(x);
            rten_vecmath::Gelu {}.map_mut(out);
        });
        out
    }

    /// The derivative of `x Φ(x)` is `Φ(x) + x φ(x)`.
    fn backward(&self, [x]: [Rows<'_>; 1], dy: Rows<'_>, _: [bool; 1]) -> [Option<Vec<f32>>; 1] {
        let mut dx = vec![0.0; x.values.len()];
        let inputs = x.values.par_chunks(BLOCK).zip(dy.values.par_chunks(BLOCK));
        dx.par_chunks_mut(BLOCK).zip(inputs).for_each(|(dx, (x, dy))| {
            let bell = &mut [0.0; BLOCK][..x.len()];
            for ((erf, bell), x) in dx.iter_mut().zip(&mut *bell).zip(x) {
                (*erf, *bell) = (x * FRAC_1_SQRT_2, -0.5 * x * x);
            }
            Erf {}.map_mut(dx);
            Exp {}.map_mut(bell);
            let peak = TAU.sqrt().recip();
            for ((dx, bell), (x, dy)) in dx.iter_mut().zip(&*bell).zip(x.iter().zip(dy)) {
                *dx = dy * (0.5 + 0.5 * *dx + x * bell * peak);
            }
        });
        [Some(dx)]
    }
}
