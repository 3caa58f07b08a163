//! Multi-head attention between the sequences that lie end to end in matrices.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use burn::tensor::activation::softmax;
use burn::tensor::{Int, Tensor, TensorData};
use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use truespan_engine::{Distances, Relative};

use super::Dropout;
use super::fused::{Kernel, Rows, View, add, apply, dot, times};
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
    if device.fused {
        apply(Attention::new(pairing, None, dropout), qkv)
    } else {
        padded(device, qkv, None, pairing, dropout)
    }
}

/// DeBERTa's self-attention (He et al. 2021, equation 4). `positions` has the query and the key of each row of its table.
pub(crate) fn relative_attention(
    device: &Device,
    [q, k, v]: [Matrix; 3],
    (rule, positions): (Relative, [Matrix; 2]),
    pairing: Pairing<'_>,
    dropout: &mut Dropout,
) -> Matrix {
    // A score is the sum of three products.
    let pairing = Pairing { scale: pairing.scale / 3_f32.sqrt(), ..pairing };
    if !device.fused {
        return padded(device, [q, k, v], Some((rule, positions)), pairing, dropout);
    }
    let [position_queries, position_keys] = positions;
    apply(Attention::new(pairing, Some(rule), dropout), [q, k, v, position_queries, position_keys])
}

fn padded(
    device: &Device,
    [q, k, v]: [Matrix; 3],
    relative: Option<(Relative, [Matrix; 2])>,
    pairing: Pairing<'_>,
    dropout: &mut Dropout,
) -> Matrix {
    let [queries, keys] = [pairing.queries, pairing.keys].map(|sequences| Padding::new(device, sequences));
    let by_head = |part: Tensor<3>| {
        let [count, longest, width] = part.dims();
        part.reshape([count, longest, pairing.heads, width / pairing.heads]).swap_dims(1, 2)
    };
    let [q, k, v] = [queries.pad(q), keys.pad(k), keys.pad(v)].map(by_head); // [count, heads, longest, depth]
    let mut scores = q.clone().matmul(k.clone().transpose());
    if let Some((rule, positions)) = relative {
        let (shape @ [.., longest], distances) = (scores.dims(), rule.distances(scores.dims()[3]));
        let [position_queries, position_keys] = positions
            .map(|table| by_head(device.rows(table, distances.rows.clone()).unsqueeze()).transpose());
        let rows: Vec<i32> =
            (0..longest).flat_map(|query| distances.seen_by(query)).map(|&row| row as i32).collect();
        let rows = Tensor::<4, Int>::from_data(TensorData::new(rows, [1, 1, longest, longest]), &device.burn)
            .expand(shape);
        scores = scores
            + q.matmul(position_keys).gather(3, rows.clone())
            + k.matmul(position_queries).gather(3, rows.transpose()).transpose();
    }
    let shares = softmax(scores * pairing.scale + keys.barred().unsqueeze_dims(&[1, 2]), 3);
    queries.unpad(dropout.apply(device, shares).matmul(v).swap_dims(1, 2).flatten(2, 3))
}

#[derive(Debug)]
struct Attention(Vec<Head>);

/// One head of one pair of sequences.
#[derive(Debug)]
struct Head {
    /// Its rows of each input: Q, K, V and, with `distances`, the positions' queries and keys.
    rows: [Range<usize>; 5],
    distances: Option<Arc<Distances>>,
    number: usize,
    heads: usize,
    scale: f32,
    /// The softmax, `[queries, keys]`.
    shares: Vec<f32>,
    mask: Option<Vec<f32>>,
}

impl<const N: usize> Kernel<N> for Attention {
    fn forward(&mut self, inputs: [Rows<'_>; N]) -> Vec<f32> {
        let mixed: Vec<_> = self.0.par_iter_mut().map(|head| head.forward(&inputs)).collect();
        self.assemble(0, [inputs[0].count, inputs[2].width], mixed.iter())
    }

    fn backward(&self, inputs: [Rows<'_>; N], dy: Rows<'_>, _: [bool; N]) -> [Option<Vec<f32>>; N] {
        let found: Vec<_> = self.0.par_iter().map(|head| head.backward(&inputs, dy)).collect();
        let mut gradients = [const { None }; N];
        gradients.par_iter_mut().zip(inputs).enumerate().for_each(
            |(input, (gradient, Rows { count, width, .. }))| {
                *gradient =
                    Some(self.assemble(input, [count, width], found.iter().map(|parts| &parts[input])));
            },
        );
        gradients
    }
}

impl Attention {
    fn new(
        Pairing { queries, keys, heads, scale }: Pairing<'_>,
        rule: Option<Relative>,
        dropout: &mut Dropout,
    ) -> Self {
        let mut all = Vec::new();
        for (queries, keys) in queries.iter().zip(keys) {
            let distances = rule.map(|rule| Arc::new(rule.distances(keys.len())));
            let positions = distances.as_ref().map_or(0..0, |distances| distances.rows.clone());
            all.extend((0..heads).map(|number| Head {
                rows: [queries, keys, keys, &positions, &positions].map(Clone::clone),
                distances: distances.clone(),
                number,
                heads,
                scale,
                shares: Vec::new(),
                mask: dropout.mask(queries.len() * keys.len()),
            }));
        }
        Self(all)
    }

    /// Adds each head's block to its columns, at its rows of the given input.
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
                add(&mut out[row * width + head.number * depth..], part);
            }
        }
        out
    }
}

impl Head {
    fn forward(&mut self, inputs: &[Rows<'_>]) -> Vec<f32> {
        let [q, k, v] = [0, 1, 2].map(|input| self.block(inputs[input], input));
        self.shares = times(q, k.transposed(), self.scale);
        if let Some(distances) = &self.distances {
            let [by_query, by_key] = [(q, 4), (k, 3)]
                .map(|(own, other)| times(own, self.block(inputs[other], other).transposed(), self.scale));
            for (query, row) in self.shares.chunks_mut(k.shape()[0]).enumerate() {
                distances.add_to(row, query, &by_query, &by_key);
            }
        }
        for row in self.shares.chunks_mut(k.shape()[0]) {
            Softmax::new_mut(row).dispatch();
        }
        times(self.table(&self.kept()), v, 1.0)
    }

    fn backward(&self, inputs: &[Rows<'_>], dy: Rows<'_>) -> [Vec<f32>; 5] {
        let ([q, k, v], dy) = ([0, 1, 2].map(|input| self.block(inputs[input], input)), self.block(dy, 0));
        let (keys, dv) = (k.shape()[0], times(self.table(&self.kept()).transposed(), dy, 1.0));
        let mut ds = self.dropped(times(dy, v.transposed(), 1.0));
        // Through the softmax: ds = p (dp − Σ p dp).
        for (ds, shares) in ds.chunks_mut(keys).zip(self.shares.chunks(keys)) {
            let mean = dot(ds, shares);
            ds.iter_mut().zip(shares).for_each(|(ds, share)| *ds = share * (*ds - mean));
        }
        let table = self.table(&ds);
        let mut found = [
            times(table, k, self.scale),
            times(table.transposed(), q, self.scale),
            dv,
            Vec::new(),
            Vec::new(),
        ];
        if let Some(distances) = &self.distances {
            let rows = distances.rows.len();
            let [mut by_query, mut by_key] = [(); 2].map(|()| vec![0.0; keys * rows]);
            for (query, ds) in ds.chunks(keys).enumerate() {
                for (key, (ds, &row)) in ds.iter().zip(distances.seen_by(query)).enumerate() {
                    by_query[query * rows + row] += ds;
                    by_key[key * rows + row] += ds;
                }
            }
            for (sums, own, other) in [(by_query, 0, 4), (by_key, 1, 3)] {
                let sums = View::dense(&sums, rows);
                add(&mut found[own], &times(sums, self.block(inputs[other], other), self.scale));
                found[other] = times(sums.transposed(), self.block(inputs[own], own), self.scale);
            }
        }
        found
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
