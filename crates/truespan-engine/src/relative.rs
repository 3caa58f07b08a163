//! DeBERTa's relative positions (He et al. 2021, equations 3 and 4).

use std::ops::Range;

/// How the distance between two tokens picks a row of the position table.
#[derive(Clone, Copy, Debug)]
pub struct Relative {
    /// The rows for each direction. Above 0, far distances share rows on a log scale.
    pub(crate) buckets: usize,
    /// The distance that takes the last row.
    pub(crate) farthest: usize,
    /// Whether the table passes a layer norm.
    pub is_normed: bool,
}

/// The rows that the pairs of one sequence's tokens take.
#[derive(Debug)]
pub struct Distances {
    /// The part of the table that is in use.
    pub rows: Range<usize>,
    /// The row within that part, for each distance from `tokens − 1` down to `1 − tokens`.
    descending: Vec<usize>,
}

impl Relative {
    /// What a checkpoint calls the table.
    pub const TABLE: &str = "encoder.rel_embeddings.weight";
    /// And its layer norm.
    pub const NORM: &str = "encoder.LayerNorm";

    /// The rows of the table.
    pub fn rows(&self) -> usize {
        2_usize.saturating_mul(if self.buckets > 0 { self.buckets } else { self.farthest })
    }

    /// For a sequence of `tokens` tokens, which is at least 1.
    pub fn distances(&self, tokens: usize) -> Distances {
        let all: Vec<usize> =
            (1 - tokens as i64..tokens as i64).rev().map(|distance| self.row(distance)).collect();
        let first = all.iter().copied().min().unwrap_or(0);
        let last = all.iter().copied().max().unwrap_or(0);
        Distances { rows: first..last + 1, descending: all.iter().map(|row| row - first).collect() }
    }

    fn row(&self, distance: i64) -> usize {
        let (exact, mut bucket) = (self.buckets as i64 / 2, distance.abs());
        if exact > 0 && bucket > exact {
            // In f32, so that it rounds as transformers does.
            let (near, far) = (exact as f32, (self.farthest - 1) as f32);
            let share = (bucket as f32 / near).ln() / (far / near).ln();
            bucket = (share * (near - 1.0)).ceil().min(2.0 * near) as i64 + exact;
        }
        let rows = self.rows() as i64;
        (rows / 2 + distance.signum() * bucket).clamp(0, rows - 1) as usize
    }
}

impl Distances {
    /// The place within [`Self::rows`] of each key, as the token at `query` sees it.
    pub fn seen_by(&self, query: usize) -> &[usize] {
        let tokens = self.descending.len().div_ceil(2);
        &self.descending[tokens - 1 - query..][..tokens]
    }

    /// Adds the two position terms to the `scores` of the token at `query`. `by_query` is each query times each
    /// position's key, and `by_key` each key times each position's query. Both are `[tokens, rows]`.
    pub fn add_to(&self, scores: &mut [f32], query: usize, by_query: &[f32], by_key: &[f32]) {
        let own = &by_query[query * self.rows.len()..];
        for ((score, &row), theirs) in
            scores.iter_mut().zip(self.seen_by(query)).zip(by_key.chunks_exact(self.rows.len()))
        {
            *score += own[row] + theirs[row];
        }
    }
}
