//! A convolution of each channel on its own. Beyond its sequence's ends a token sees zeros, never a
//! neighbouring sequence.

use std::ops::Range;

use burn::tensor::Tensor;

use super::fused::{Kernel, Rows, apply};
use crate::{Device, Matrix};

/// `weight` is `[taps, width]`, with an odd number of taps. `sequences` covers the rows of `x`.
pub(crate) fn depthwise(device: &Device, x: Matrix, weight: Matrix, sequences: &[Range<usize>]) -> Matrix {
    let ([count, width], taps) = (x.dims(), weight.dims()[0]);
    if device.fused {
        return apply(Depthwise(sequences.to_vec()), [x, weight]);
    }
    let with_zeros = Tensor::cat(vec![x, device.matrix(vec![0.0; width], [1, width])], 0);
    let seen = device.rows(with_zeros, reads(sequences, taps).map(|(_, _, source)| source.unwrap_or(count)));
    (seen.reshape([count, taps, width]) * weight.unsqueeze()).sum_dim(1).reshape([count, width])
}

/// Each row with each tap, and the row that the tap reads there.
fn reads(sequences: &[Range<usize>], taps: usize) -> impl Iterator<Item = (usize, usize, Option<usize>)> {
    let rows = sequences.iter().flat_map(|rows| rows.clone().map(move |row| (row, rows)));
    rows.flat_map(move |(row, rows)| {
        (0..taps).map(move |tap| {
            (row, tap, (row + tap).checked_sub(taps / 2).filter(|source| rows.contains(source)))
        })
    })
}

#[derive(Debug)]
struct Depthwise(Vec<Range<usize>>);

impl Kernel<2> for Depthwise {
    fn forward(&mut self, [x, weight]: [Rows<'_>; 2]) -> Vec<f32> {
        let mut out = vec![0.0; x.values.len()];
        reads(&self.0, weight.count).for_each(|(row, tap, source)| {
            if let Some(source) = source {
                add_product(&mut out[row * x.width..], x.row(source), weight.row(tap));
            }
        });
        out
    }

    fn backward(&self, [x, weight]: [Rows<'_>; 2], dy: Rows<'_>, _: [bool; 2]) -> [Option<Vec<f32>>; 2] {
        let (mut dx, mut d_weight) = (vec![0.0; x.values.len()], vec![0.0; weight.values.len()]);
        reads(&self.0, weight.count).for_each(|(row, tap, source)| {
            if let Some(source) = source {
                add_product(&mut dx[source * x.width..], dy.row(row), weight.row(tap));
                add_product(&mut d_weight[tap * x.width..], dy.row(row), x.row(source));
            }
        });
        [Some(dx), Some(d_weight)]
    }
}

fn add_product(sums: &mut [f32], a: &[f32], b: &[f32]) {
    sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum += a * b);
}
