//! Layer normalisation, and the lengths of rows.

use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::{Sum, SumSquareSub};

use super::fused::{Kernel, ROWS_A_TASK, Rows, apply, column_sums, dot};
use crate::{Device, Matrix};

pub(crate) fn layer_norm(device: &Device, x: Matrix, scale: Matrix, shift: Matrix, eps: f32) -> Matrix {
    if device.fused {
        return apply(LayerNorm { eps }, [x, scale, shift]);
    }
    let centred = x.clone() - x.mean_dim(1);
    centred.clone() / (centred.square().mean_dim(1) + eps).sqrt() * scale + shift
}

/// Each row's Euclidean length, with no gradient.
pub(crate) fn lengths(device: &Device, x: Matrix) -> Matrix {
    let x = x.without_autodiff();
    if device.fused { apply(Lengths, [x]) } else { x.square().sum_dim(1).sqrt() }
}

#[derive(Debug)]
struct Lengths;

impl Kernel<1> for Lengths {
    fn forward(&mut self, [x]: [Rows<'_>; 1]) -> Vec<f32> {
        x.values.par_chunks(x.width).with_min_len(ROWS_A_TASK).map(|row| dot(row, row).sqrt()).collect()
    }

    fn backward(&self, _: [Rows<'_>; 1], _: Rows<'_>, _: [bool; 1]) -> [Option<Vec<f32>>; 1] {
        [None]
    }
}

#[derive(Debug)]
struct LayerNorm {
    eps: f32,
}

impl LayerNorm {
    /// Writes `x̂ = (x − mean) / σ`, and gives `1 / σ`.
    fn standardise(&self, x: &[f32], out: &mut [f32]) -> f32 {
        let mean = Sum::new(x).dispatch() / x.len() as f32;
        let inverse = (SumSquareSub::new(x, mean).dispatch() / x.len() as f32 + self.eps).sqrt().recip();
        out.iter_mut().zip(x).for_each(|(out, x)| *out = (x - mean) * inverse);
        inverse
    }
}

impl Kernel<3> for LayerNorm {
    fn forward(&mut self, [x, scale, shift]: [Rows<'_>; 3]) -> Vec<f32> {
        let mut out = vec![0.0; x.values.len()];
        let rows = out.par_chunks_mut(x.width).zip(x.values.par_chunks(x.width));
        rows.with_min_len(ROWS_A_TASK).for_each(|(out, x)| {
            self.standardise(x, out);
            for ((out, scale), shift) in out.iter_mut().zip(scale.values).zip(shift.values) {
                *out = *out * scale + shift;
            }
        });
        out
    }

    /// With `g = dy × scale`: `dx = (g − mean(g) − x̂ mean(g x̂)) / σ`.
    fn backward(&self, [x, scale, _]: [Rows<'_>; 3], dy: Rows<'_>, _: [bool; 3]) -> [Option<Vec<f32>>; 3] {
        let width = x.width;
        let (mut dx, mut dy_by_standard) = (vec![0.0; x.values.len()], vec![0.0; x.values.len()]);
        let outputs = dx.par_chunks_mut(width).zip(dy_by_standard.par_chunks_mut(width));
        let inputs = x.values.par_chunks(width).zip(dy.values.par_chunks(width));
        outputs.zip(inputs).with_min_len(ROWS_A_TASK).for_each(|((dx, by_standard), (x, dy))| {
            let inverse = self.standardise(x, dx);
            by_standard.iter_mut().zip(&*dx).zip(dy).for_each(|((out, standard), dy)| *out = dy * standard);
            let [mean, along] = [dy, by_standard].map(|terms| dot(terms, scale.values) / width as f32);
            for ((dx, dy), scale) in dx.iter_mut().zip(dy).zip(scale.values) {
                *dx = (dy * scale - mean - *dx * along) * inverse;
            }
        });
        [dx, column_sums(&dy_by_standard, width), column_sums(dy.values, width)].map(Some)
    }
}
