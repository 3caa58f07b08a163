//! Multi-head self-attention over one sequence.

use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;
use truespan_kernels::gemm::{Factor, Matrix, Plus, multiply};
use truespan_kernels::{bf16, prefetch, reuse};

use crate::rotary::Rotation;
use crate::{Distances, Relative};

/// Queries that are scored together. It bounds the memory of a long sequence.
const QUERIES: usize = 512;
/// The same where each sees only near keys, of which a larger group would score more in vain.
const LOCAL_QUERIES: usize = 48;

thread_local! {
    static BUFFERS: Cell<[Vec<f32>; 3]> = Cell::default();
}

pub(crate) struct Attention {
    pub width: usize,
    pub heads: usize,
    pub positions: Positions,
    pub is_rounded: bool,
}

/// How a layer knows where tokens stand.
pub(crate) enum Positions {
    /// From the embeddings alone.
    Embedded,
    /// With the query and the key of each row of the table: `[rows, 2 × width]`.
    Relative(Relative, Vec<f32>),
    Rotary(Rotation),
}

/// What one head reads.
struct Head<'a> {
    /// The sequence's `qkv`, from the head's first column on.
    qkv: &'a [f32],
    tokens: usize,
    /// With the rows in use of the positions' queries and keys, from that column on.
    relative: Option<(&'a Distances, &'a [f32])>,
}

impl Attention {
    /// `softmax(Q Kᵀ / √d) V` for each head. `qkv` is `[tokens, 3 × width]` and `out` is `[tokens, width]`.
    pub fn apply(&self, qkv: &mut [f32], by_head: &mut Vec<f32>, out: &mut [f32]) {
        let (width, depth, tokens) = (self.width, self.width / self.heads, out.len() / self.width);
        let mut relative = None;
        match &self.positions {
            Positions::Embedded => {}
            Positions::Relative(rule, table) => relative = Some((rule.distances(tokens), table)),
            Positions::Rotary(rotation) => rotation.apply(qkv, width),
        }
        let head = |number: usize| Head {
            qkv: &qkv[number * depth..],
            tokens,
            relative: relative.as_ref().map(|(distances, table)| {
                (distances, &table[distances.rows.start * 2 * width + number * depth..])
            }),
        };
        if rayon::current_num_threads() == 1 && !self.is_rounded {
            return (0..self.heads)
                .for_each(|number| self.mix(&head(number), &mut out[number * depth..], width));
        }
        // Threads cannot share the rows of `out`, and a product in bf16 writes whole rows.
        let by_head = reuse(by_head, tokens * width); // [heads, tokens, depth]
        by_head
            .par_chunks_mut(tokens * depth)
            .enumerate()
            .for_each(|(number, mixed)| self.mix(&head(number), mixed, depth));
        for (token, row) in out.chunks_mut(width).enumerate() {
            for (head, part) in row.chunks_mut(depth).enumerate() {
                part.copy_from_slice(&by_head[(head * tokens + token) * depth..][..depth]);
            }
        }
    }

    /// Writes one head's result to rows of `mixed` that start `stride` apart.
    fn mix(&self, head: &Head<'_>, mixed: &mut [f32], stride: usize) {
        let (width, depth, tokens) = (self.width, self.width / self.heads, head.tokens);
        let part = |part: usize, rows: &Range<usize>| {
            Matrix::new(&head.qkv[(3 * rows.start + part) * width..], [rows.len(), depth], 3 * width)
        };
        // With relative positions, a score is the sum of three products.
        let scale = ((if head.relative.is_some() { 3 * depth } else { depth }) as f32).sqrt().recip();
        // Taken, not borrowed: while it waits inside a product, this thread can start another head.
        let [mut scores, mut by_query, mut by_key] = BUFFERS.take();
        if let Some((distances, table)) = head.relative {
            let rows = distances.rows.len();
            for (own, buffer) in [&mut by_query, &mut by_key].into_iter().enumerate() {
                let positions =
                    Matrix::new(&table[(1 - own) * width..], [rows, depth], 2 * width).transposed();
                self.multiply(reuse(buffer, tokens * rows), rows, part(own, &(0..tokens)), positions, scale);
            }
        }
        let (reach, together) = match self.positions {
            Positions::Rotary(Rotation { reach: Some(reach), .. }) => (reach.min(tokens), LOCAL_QUERIES),
            _ => (tokens, QUERIES),
        };
        let seen =
            |queries: &Range<usize>| queries.start.saturating_sub(reach)..tokens.min(queries.end + reach);
        for first in (0..tokens).step_by(together) {
            let queries = first..tokens.min(first + together);
            let keys = seen(&queries);
            let scores = reuse(&mut scores, queries.len() * keys.len());
            self.multiply(scores, keys.len(), part(0, &queries), part(1, &keys).transposed(), scale);
            for (query, row) in queries.clone().zip(scores.chunks_mut(keys.len())) {
                // The next head's columns lie too far apart for the CPU to foresee.
                for part in 0..3 {
                    let next = head.qkv.as_ptr().wrapping_add((3 * query + part) * width + depth);
                    (0..depth).step_by(16).for_each(|at| prefetch(next.wrapping_add(at)));
                }
                if let Some((distances, _)) = head.relative {
                    distances.add_to(row, query, &by_query, &by_key);
                }
                let own = seen(&(query..query + 1));
                row[..own.start - keys.start].fill(0.0);
                row[own.end - keys.start..].fill(0.0);
                Softmax::new_mut(&mut row[own.start - keys.start..own.end - keys.start]).dispatch();
            }
            self.multiply(
                &mut mixed[first * stride..],
                stride,
                Matrix::dense(scores, keys.len()),
                part(2, &keys),
                1.0,
            );
        }
        BUFFERS.set([scores, by_query, by_key]);
    }

    /// `out = scale × a b`.
    fn multiply(&self, out: &mut [f32], stride: usize, a: Matrix<'_>, b: Matrix<'_>, scale: f32) {
        if self.is_rounded {
            bf16::Rounded::scaled(bf16::Kernel::best(), b, scale).multiply(
                a,
                &mut out[..a.shape()[0] * stride],
                Plus::Nothing,
            );
        } else {
            multiply(out, stride, a, Factor::Scaled(b, scale), Plus::Nothing);
        }
    }
}
