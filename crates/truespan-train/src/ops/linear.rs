//! `x Wᵀ + b`, with `W` in PyTorch's layout: `[outputs, inputs]`.

use rten_gemm::{BiasVector, GemmInputB, GemmOptions};
use rten_tensor::MatrixLayout;
use truespan_engine::{matrix, multiply};

use super::fused::{Kernel, Rows, apply, column_sums};
use crate::{Device, Matrix};

pub(crate) fn linear(device: &Device, x: Matrix, weight: Matrix, bias: Matrix) -> Matrix {
    if device.fused { apply(Linear, [x, weight, bias]) } else { x.matmul(weight.transpose()) + bias }
}

#[derive(Debug)]
struct Linear;

impl Kernel<3> for Linear {
    fn forward(&mut self, [x, weight, bias]: [Rows<'_>; 3]) -> Vec<f32> {
        product((x, false), (weight, true), Some(bias.values))
    }

    fn backward(
        &self,
        [x, weight, _]: [Rows<'_>; 3],
        dy: Rows<'_>,
        wanted: [bool; 3],
    ) -> [Option<Vec<f32>>; 3] {
        [
            wanted[0].then(|| product((dy, false), (weight, false), None)),
            wanted[1].then(|| product((dy, true), (x, false), None)),
            wanted[2].then(|| column_sums(dy.values, dy.width)),
        ]
    }
}

/// Each factor comes with whether it is transposed.
fn product<'a>(a: (Rows<'a>, bool), b: (Rows<'a>, bool), bias: Option<&[f32]>) -> Vec<f32> {
    let [a, b] = [a, b].map(|(Rows { values, count, width }, transposed)| match transposed {
        true => matrix(values, [width, count], [1, width]),
        false => matrix(values, [count, width], [width, 1]),
    });
    let mut out = vec![0.0; a.rows() * b.cols()];
    let options = GemmOptions { bias: bias.map(BiasVector::Row), ..Default::default() };
    multiply(&mut out, a, GemmInputB::Unpacked(b), options);
    out
}
