//! `x Wᵀ + b`, with `W` in PyTorch's layout: `[outputs, inputs]`.

use truespan_kernels::bf16;
use truespan_kernels::gemm::{self, Factor, Plus};

use super::fused::{Kernel, Rows, View, apply, column_sums};
use crate::{Device, Matrix};

/// A narrower layer, such as a head, takes little time and stays in f32.
const NARROWEST_ROUNDED: usize = 8;

pub(crate) fn linear(device: &Device, x: Matrix, weight: Matrix, bias: Matrix) -> Matrix {
    if !device.fused {
        return x.matmul(weight.transpose()) + bias;
    }
    let is_rounded = device.is_mixed && weight.dims()[0] >= NARROWEST_ROUNDED;
    apply(Linear { is_rounded }, [x, weight, bias])
}

#[derive(Debug)]
struct Linear {
    is_rounded: bool,
}

impl Linear {
    fn product(&self, a: View<'_>, b: View<'_>, plus: Plus<'_>) -> Vec<f32> {
        if self.is_rounded {
            bf16::product(a, b, plus)
        } else {
            gemm::product(a, Factor::Scaled(b, 1.0), plus)
        }
    }
}

impl Kernel<3> for Linear {
    fn forward(&mut self, [x, weight, bias]: [Rows<'_>; 3]) -> Vec<f32> {
        self.product(x.view(), weight.view().transposed(), Plus::Bias(bias.values))
    }

    fn backward(
        &self,
        [x, weight, _]: [Rows<'_>; 3],
        dy: Rows<'_>,
        wanted: [bool; 3],
    ) -> [Option<Vec<f32>>; 3] {
        [
            wanted[0].then(|| self.product(dy.view(), weight.view(), Plus::Nothing)),
            wanted[1].then(|| self.product(dy.view().transposed(), x.view(), Plus::Nothing)),
            wanted[2].then(|| column_sums(dy.values, dy.width)),
        ]
    }
}
