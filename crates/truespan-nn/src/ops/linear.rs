//! `x Wᵀ + b`, with `W` in PyTorch's layout: `[outputs, inputs]`.

use truespan_engine::gemm::{Factor, Plus, product};

use super::fused::{Kernel, Rows, apply, column_sums, times};
use crate::{Device, Matrix};

pub(crate) fn linear(device: &Device, x: Matrix, weight: Matrix, bias: Matrix) -> Matrix {
    if device.fused { apply(Linear, [x, weight, bias]) } else { x.matmul(weight.transpose()) + bias }
}

#[derive(Debug)]
struct Linear;

impl Kernel<3> for Linear {
    fn forward(&mut self, [x, weight, bias]: [Rows<'_>; 3]) -> Vec<f32> {
        product(x.view(), Factor::Scaled(weight.view().transposed(), 1.0), Plus::Bias(bias.values))
    }

    fn backward(
        &self,
        [x, weight, _]: [Rows<'_>; 3],
        dy: Rows<'_>,
        wanted: [bool; 3],
    ) -> [Option<Vec<f32>>; 3] {
        [
            wanted[0].then(|| times(dy.view(), weight.view(), 1.0)),
            wanted[1].then(|| times(dy.view().transposed(), x.view(), 1.0)),
            wanted[2].then(|| column_sums(dy.values, dy.width)),
        ]
    }
}
