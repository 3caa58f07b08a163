//! Multi-head self-attention within each of the sequences that lie end to end in a matrix.

use std::ops::Range;

use burn::tensor::activation::softmax;
use rayon::prelude::*;
use rten_gemm::{GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::MatrixLayout;
use rten_vecmath::Softmax;
use truespan_engine::{matrix, multiply};

use super::Dropout;
use super::fused::{Kernel, Rows, apply, dot};
use crate::{Device, Matrix};

type View<'a> = rten_tensor::Matrix<'a, f32>;

/// `softmax(Q Kᵀ / √d) V` for each head, side by side. `sequences` gives the rows of each.
pub(crate) fn attention(
    device: &Device,
    qkv: [Matrix; 3],
    sequences: &[Range<usize>],
    heads: usize,
    dropout: &mut Dropout,
) -> Matrix {
    if !device.fused {
        return padded(device, qkv, sequences, heads, dropout);
    }
    let depth = qkv[0].dims()[1] / heads;
    let parts = sequences.iter().flat_map(|rows| (0..heads).map(move |head| (rows, head)));
    let head = |(rows, head): (&Range<usize>, usize)| Head {
        rows: rows.clone(),
        columns: head * depth..(head + 1) * depth,
        shares: Vec::new(),
        mask: dropout.mask(rows.len() * rows.len()),
    };
    apply(Attention(parts.map(head).collect()), qkv)
}

/// Pads the sequences for this one operation, so that a GPU takes them all at once.
fn padded(
    device: &Device,
    qkv: [Matrix; 3],
    sequences: &[Range<usize>],
    heads: usize,
    dropout: &mut Dropout,
) -> Matrix {
    let (count, width) = (sequences.len(), qkv[0].dims()[1]);
    let (longest, depth) = (sequences.iter().map(Range::len).max().unwrap_or(0), width / heads);
    let places =
        || sequences.iter().flat_map(|rows| (rows.start..).take(longest).map(move |row| (row, rows)));
    let [q, k, v] = qkv.map(|part| {
        let rows = device.rows(part, places().map(|(row, rows)| row.min(rows.end - 1)));
        rows.reshape([count, longest, heads, depth]).swap_dims(1, 2) // [count, heads, longest, depth]
    });
    let barred = places().map(|(row, rows)| if rows.contains(&row) { 0.0 } else { -1e9 }).collect();
    let barred = device.matrix(barred, [count, longest]).reshape([count, 1, 1, longest]);
    let shares = softmax(q.matmul(k.transpose()) / (depth as f32).sqrt() + barred, 3);
    let mixed = dropout.apply(device, shares).matmul(v).swap_dims(1, 2).reshape([count * longest, width]);
    device.rows(mixed, places().enumerate().filter(|(_, (row, rows))| rows.contains(row)).map(|(at, _)| at))
}

#[derive(Debug)]
struct Attention(Vec<Head>);

/// One head of one sequence.
#[derive(Debug)]
struct Head {
    rows: Range<usize>,
    columns: Range<usize>,
    /// The softmax, `[tokens, tokens]`.
    shares: Vec<f32>,
    mask: Option<Vec<f32>>,
}

impl Kernel<3> for Attention {
    fn forward(&mut self, inputs: [Rows<'_>; 3]) -> Vec<f32> {
        let mixed: Vec<_> = self.0.par_iter_mut().map(|head| head.forward(inputs)).collect();
        self.assemble(inputs[0], mixed.iter())
    }

    fn backward(&self, inputs: [Rows<'_>; 3], dy: Rows<'_>, _: [bool; 3]) -> [Option<Vec<f32>>; 3] {
        let found: Vec<_> = self.0.par_iter().map(|head| head.backward(inputs, dy)).collect();
        [0, 1, 2].map(|input| Some(self.assemble(dy, found.iter().map(|parts| &parts[input]))))
    }
}

impl Attention {
    /// Puts each head's `[tokens, depth]` block in its place.
    fn assemble<'a>(&self, like: Rows<'_>, blocks: impl Iterator<Item = &'a Vec<f32>>) -> Vec<f32> {
        let mut out = vec![0.0; like.values.len()];
        for (head, block) in self.0.iter().zip(blocks) {
            for (row, part) in head.rows.clone().zip(block.chunks(head.columns.len())) {
                out[row * like.width..][head.columns.clone()].copy_from_slice(part);
            }
        }
        out
    }
}

impl Head {
    fn forward(&mut self, inputs: [Rows<'_>; 3]) -> Vec<f32> {
        let [q, k, v] = inputs.map(|input| self.block(input));
        self.shares = product(q, k.transposed(), self.scale());
        for row in self.shares.chunks_mut(self.rows.len()) {
            Softmax::new_mut(row).dispatch();
        }
        product(self.square(&self.dropped(self.shares.clone())), v, 1.0)
    }

    fn backward(&self, inputs: [Rows<'_>; 3], dy: Rows<'_>) -> [Vec<f32>; 3] {
        let ([q, k, v], dy) = (inputs.map(|input| self.block(input)), self.block(dy));
        let dv = product(self.square(&self.dropped(self.shares.clone())).transposed(), dy, 1.0);
        let mut ds = self.dropped(product(dy, v.transposed(), 1.0));
        // Through the softmax: ds = p (dp − Σ p dp).
        for (ds, shares) in ds.chunks_mut(self.rows.len()).zip(self.shares.chunks(self.rows.len())) {
            let mean = dot(ds, shares);
            ds.iter_mut().zip(shares).for_each(|(ds, share)| *ds = share * (*ds - mean));
        }
        let ds = self.square(&ds);
        [product(ds, k, self.scale()), product(ds.transposed(), q, self.scale()), dv]
    }

    fn scale(&self) -> f32 {
        (self.columns.len() as f32).sqrt().recip()
    }

    fn block<'a>(&self, whole: Rows<'a>) -> View<'a> {
        let values = &whole.values[self.rows.start * whole.width + self.columns.start..];
        matrix(values, [self.rows.len(), self.columns.len()], [whole.width, 1])
    }

    fn square<'a>(&self, values: &'a [f32]) -> View<'a> {
        matrix(values, [self.rows.len(); 2], [self.rows.len(), 1])
    }

    fn dropped(&self, mut values: Vec<f32>) -> Vec<f32> {
        if let Some(mask) = &self.mask {
            values.iter_mut().zip(mask).for_each(|(value, factor)| *value *= factor);
        }
        values
    }
}

fn product(a: View<'_>, b: View<'_>, alpha: f32) -> Vec<f32> {
    let mut out = vec![0.0; a.rows() * b.cols()];
    multiply(&mut out, a, GemmInputB::Unpacked(b), GemmOptions { alpha, ..Default::default() });
    out
}
