//! Multi-head self-attention over one sequence.

use std::cell::RefCell;

use rayon::prelude::*;
use rten_gemm::{GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use crate::kernels::{matrix, multiply, reuse};

thread_local! {
    static SCORES: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// `softmax(Q Kᵀ / √d) V` for each head.
///
/// `qkv` is `[tokens, 3 × width]` and `out` is `[tokens, width]`.
pub(crate) fn attend(qkv: &[f32], width: usize, heads: usize, by_head: &mut Vec<f32>, out: &mut [f32]) {
    let (stride, depth) = (3 * width, width / heads);
    let tokens = qkv.len() / stride;
    let by_head = reuse(by_head, tokens * width); // [heads, tokens, depth]
    by_head.par_chunks_mut(tokens * depth).enumerate().for_each(|(head, mixed)| {
        let part = |index: usize| &qkv[index * width + head * depth..];
        let queries = matrix(part(0), [tokens, depth], [stride, 1]);
        let keys = matrix(part(1), [depth, tokens], [1, stride]);
        let values = matrix(part(2), [tokens, depth], [stride, 1]);

        // Taken, not borrowed: while it waits inside a product, this thread can start another head.
        let mut buffer = SCORES.take();
        let scores = reuse(&mut buffer, tokens * tokens);
        let scaled = GemmOptions { alpha: (depth as f32).sqrt().recip(), ..Default::default() };
        multiply(scores, queries, GemmInputB::Unpacked(keys), scaled);
        for row in scores.chunks_mut(tokens) {
            Softmax::new_mut(row).dispatch();
        }
        let shares = matrix(scores, [tokens, tokens], [tokens, 1]);
        multiply(mixed, shares, GemmInputB::Unpacked(values), GemmOptions::default());
        SCORES.set(buffer);
    });
    for (token, row) in out.chunks_mut(width).enumerate() {
        for (head, part) in row.chunks_mut(depth).enumerate() {
            part.copy_from_slice(&by_head[(head * tokens + token) * depth..][..depth]);
        }
    }
}
