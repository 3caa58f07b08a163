//! Multi-head self-attention over one sequence.

use std::cell::RefCell;

use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use crate::buffer::reuse;
use crate::gemm::{Factor, Matrix, Plus, multiply};

thread_local! {
    static SCORES: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// `softmax(Q Kᵀ / √d) V` for each head.
///
/// `qkv` is `[tokens, 3 × width]` and `out` is `[tokens, width]`.
pub(crate) fn attend(qkv: &[f32], width: usize, heads: usize, by_head: &mut Vec<f32>, out: &mut [f32]) {
    let (stride, depth) = (3 * width, width / heads);
    let tokens = qkv.len() / stride;
    let mix = |head: usize, mixed: &mut [f32], mixed_stride: usize| {
        let [queries, keys, values] =
            [0, 1, 2].map(|part| Matrix::new(&qkv[part * width + head * depth..], [tokens, depth], stride));

        // Taken, not borrowed: while it waits inside a product, this thread can start another head.
        let mut buffer = SCORES.take();
        let scores = reuse(&mut buffer, tokens * tokens);
        multiply(
            scores,
            tokens,
            queries,
            Factor::Scaled(keys.transposed(), (depth as f32).sqrt().recip()),
            Plus::Nothing,
        );
        for row in scores.chunks_mut(tokens) {
            Softmax::new_mut(row).dispatch();
        }
        multiply(
            mixed,
            mixed_stride,
            Matrix::dense(scores, tokens),
            Factor::Scaled(values, 1.0),
            Plus::Nothing,
        );
        SCORES.set(buffer);
    };
    if rayon::current_num_threads() == 1 {
        return (0..heads).for_each(|head| mix(head, &mut out[head * depth..], width));
    }
    // Threads cannot share the rows of `out`.
    let by_head = reuse(by_head, tokens * width); // [heads, tokens, depth]
    by_head.par_chunks_mut(tokens * depth).enumerate().for_each(|(head, mixed)| mix(head, mixed, depth));
    for (token, row) in out.chunks_mut(width).enumerate() {
        for (head, part) in row.chunks_mut(depth).enumerate() {
            part.copy_from_slice(&by_head[(head * tokens + token) * depth..][..depth]);
        }
    }
}
