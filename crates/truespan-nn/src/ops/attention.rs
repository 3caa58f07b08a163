//! Multi-head attention between the sequences that lie end to end in matrices.

use std::borrow::Cow;
use std::ops::Range;

use burn::tensor::activation::softmax;
use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::Dropout;
use super::fused::{Kernel, Rows, View, apply, dot, times};
use super::padding::Padding;
use crate::{Device, Matrix};

/// Who attends to whom: each sequence of `queries` to its fellow in `keys`.
#[derive(Clone, Copy)]
pub(crate) struct Pairing<'a> {
    pub queries: &'a [Range<usize>],
    pub keys: &'a [Range<usize>],
    pub heads: usize,
    pub scale: f32,
}

impl<'a> Pairing<'a> {
    /// A transformer's self-attention, on rows of `width`.
    pub fn within(sequences: &'a [Range<usize>], heads: usize, width: usize) -> Self {
        Self { queries: sequences, keys: sequences, heads, scale: ((width / heads) as f32).sqrt().recip() }
    }
}

/// `softmax(scale × Q Kᵀ) V` for each head, side by side.
pub(crate) fn attention(
    device: &Device,
    qkv: [Matrix; 3],
    pairing: Pairing<'_>,
    dropout: &mut Dropout,
) -> Matrix {
    if !device.fused {
        return padded(device, qkv, pairing, dropout);
    }
    let Pairing { queries, keys, heads, scale } = pairing;
    let parts = queries.iter().zip(keys).flat_map(|pair| (0..heads).map(move |number| (pair, number)));
    let head = |((queries, keys), number): ((&Range<usize>, &Range<usize>), usize)| Head {
        rows: [queries, keys, keys].map(Clone::clone),
        number,
        heads,
        scale,
        shares: Vec::new(),
        mask: dropout.mask(queries.len() * keys.len()),
    };
    apply(Attention(parts.map(head).collect()), qkv)
}

fn padded(device: &Device, [q, k, v]: [Matrix; 3], pairing: Pairing<'_>, dropout: &mut Dropout) -> Matrix {
    let [queries, keys] = [pairing.queries, pairing.keys].map(|sequences| Padding::new(device, sequences));
    let [q, k, v] = [queries.pad(q), keys.pad(k), keys.pad(v)].map(|part| {
        let [count, longest, width] = part.dims();
        part.reshape([count, longest, pairing.heads, width / pairing.heads]).swap_dims(1, 2)
    }); // [count, heads, longest, depth]
    let shares = softmax(q.matmul(k.transpose()) * pairing.scale + keys.barred().unsqueeze_dims(&[1, 2]), 3);
    queries.unpad(dropout.apply(device, shares).matmul(v).swap_dims(1, 2).flatten(2, 3))
}

#[derive(Debug)]
struct Attention(Vec<Head>);

/// One head of one pair of sequences.
#[derive(Debug)]
struct Head {
    /// Its rows of Q, K and V.
    rows: [Range<usize>; 3],
    number: usize,
    heads: usize,
    scale: f32,
    /// The softmax, `[queries, keys]`.
    shares: Vec<f32>,
    mask: Option<Vec<f32>>,
}

impl Kernel<3> for Attention {
    fn forward(&mut self, inputs: [Rows<'_>; 3]) -> Vec<f32> {
        let mixed: Vec<_> = self.0.par_iter_mut().map(|head| head.forward(inputs)).collect();
        self.assemble(0, [inputs[0].count, inputs[2].width], mixed.iter())
    }

    fn backward(&self, inputs: [Rows<'_>; 3], dy: Rows<'_>, _: [bool; 3]) -> [Option<Vec<f32>>; 3] {
        let found: Vec<_> = self.0.par_iter().map(|head| head.backward(inputs, dy)).collect();
        [0, 1, 2].map(|input| {
            let Rows { count, width, .. } = inputs[input];
            Some(self.assemble(input, [count, width], found.iter().map(|parts| &parts[input])))
        })
    }
}

impl Attention {
    /// Puts each head's block in its columns, at its rows of the given input.
    fn assemble<'a>(
        &self,
        input: usize,
        [count, width]: [usize; 2],
        blocks: impl Iterator<Item = &'a Vec<f32>>,
    ) -> Vec<f32> {
        let mut out = vec![0.0; count * width];
        for (head, block) in self.0.iter().zip(blocks) {
            let depth = width / head.heads;
            for (row, part) in head.rows[input].clone().zip(block.chunks(depth)) {
                out[row * width + head.number * depth..][..depth].copy_from_slice(part);
            }
        }
        out
    }
}

impl Head {
    fn forward(&mut self, inputs: [Rows<'_>; 3]) -> Vec<f32> {
        let [q, k, v] = [0, 1, 2].map(|input| self.block(inputs[input], input));
        self.shares = times(q, k.transposed(), self.scale);
        for row in self.shares.chunks_mut(k.shape()[0]) {
            Softmax::new_mut(row).dispatch();
        }
        times(self.table(&self.kept()), v, 1.0)
    }

    fn backward(&self, inputs: [Rows<'_>; 3], dy: Rows<'_>) -> [Vec<f32>; 3] {
        let ([q, k, v], dy) = ([0, 1, 2].map(|input| self.block(inputs[input], input)), self.block(dy, 0));
        let dv = times(self.table(&self.kept()).transposed(), dy, 1.0);
        let mut ds = self.dropped(times(dy, v.transposed(), 1.0));
        // Through the softmax: ds = p (dp − Σ p dp).
        for (ds, shares) in ds.chunks_mut(k.shape()[0]).zip(self.shares.chunks(k.shape()[0])) {
            let mean = dot(ds, shares);
            ds.iter_mut().zip(shares).for_each(|(ds, share)| *ds = share * (*ds - mean));
        }
        let ds = self.table(&ds);
        [times(ds, k, self.scale), times(ds.transposed(), q, self.scale), dv]
    }

    fn block<'a>(&self, whole: Rows<'a>, input: usize) -> View<'a> {
        let (rows, depth) = (&self.rows[input], whole.width / self.heads);
        View::new(
            &whole.values[rows.start * whole.width + self.number * depth..],
            [rows.len(), depth],
            whole.width,
        )
    }

    fn table<'a>(&self, values: &'a [f32]) -> View<'a> {
        View::dense(values, self.rows[1].len())
    }

    /// The shares after dropout.
    fn kept(&self) -> Cow<'_, [f32]> {
        if self.mask.is_some() { self.dropped(self.shares.clone()).into() } else { self.shares[..].into() }
    }

    fn dropped(&self, mut values: Vec<f32>) -> Vec<f32> {
        if let Some(mask) = &self.mask {
            values.iter_mut().zip(mask).for_each(|(value, factor)| *value *= factor);
        }
        values
    }
}
