//! A layer's weights as signed bytes, and their product with a strip.

use std::ops::Range;

use super::kernel::Kernel;
use super::strip::{ROUNDER, Strip};
use super::{BLOCK, DEPTH_STEP, Line, PANEL, ROWS, Sums};
use crate::gemm::{Plus, transpose};
use crate::lanes::prefetch;

/// The steps of a 16-bit weight in one of an 8-bit weight.
const FINER: f32 = 256.0;

/// `W` of `x Wᵀ`, in blocks of output channels.
pub struct Quantised {
    kernel: Kernel,
    shape: [usize; 2],
    blocks: Vec<Block>,
    /// `[inputs, blocks]`, for outliers. It is empty if the input has none.
    fine: Vec<[i16; BLOCK]>,
}

struct Block {
    /// `[panels, depth / 4]`
    lines: Vec<Line>,
    scales: [f32; BLOCK],
    /// Each channel's sum, which a token's zero multiplies.
    sums: [i32; BLOCK],
}

impl Quantised {
    /// From `outputs` rows of `inputs` weights, which start `stride` apart.
    pub fn new(
        kernel: Kernel,
        weight: &[f32],
        [inputs, outputs]: [usize; 2],
        stride: usize,
        has_outliers: bool,
    ) -> Self {
        let (count, depth) = (outputs.div_ceil(BLOCK), inputs.next_multiple_of(DEPTH_STEP));
        let mut fine = vec![[0; BLOCK]; if has_outliers { inputs * count } else { 0 }];
        let mut turned = vec![[0.0; BLOCK]; depth];
        let block = |number: usize| {
            let columns = BLOCK.min(outputs - number * BLOCK);
            if columns < BLOCK {
                turned.fill([0.0; BLOCK]);
            }
            transpose(
                &weight[number * BLOCK * stride..],
                stride,
                columns,
                1.0,
                turned[..inputs].as_flattened_mut(),
                BLOCK,
            );
            let fine = fine.iter_mut().skip(number).step_by(count);
            kernel.vectorised(
                #[inline(always)]
                || Block::new(&turned, fine),
            )
        };
        let blocks = (0..count).map(block).collect();
        Self { kernel, shape: [inputs, outputs], blocks, fine }
    }

    /// Inputs and outputs.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Quantises up to [`ROWS`] rows for this product, or another of its kind.
    pub fn strip(&self, rows: &[f32]) -> Strip {
        Strip::new(self.kernel, rows, self.shape[0], !self.fine.is_empty())
    }

    /// Writes `columns` of `strip Wᵀ + plus` to `out`, which has whole rows. They start at a multiple of 64.
    pub fn multiply(&self, strip: &Strip, columns: Range<usize>, out: &mut [f32], plus: Plus<'_>) {
        let width = self.shape[1];
        assert!(
            columns.start.is_multiple_of(BLOCK)
                && columns.end <= width
                && out.len() == strip.tokens.len() * width
        );
        let mut sums = Sums([[0; BLOCK]; ROWS]);
        let session = self.kernel.begin();
        for first in columns.step_by(BLOCK) {
            for row in 0..strip.tokens.len() {
                let start = out.as_ptr().wrapping_add(row * width + first);
                (0..BLOCK / PANEL).for_each(|line| prefetch(start.wrapping_add(line * PANEL)));
            }
            session.multiply(&strip.lines, strip.tokens.len(), &self.blocks[first / BLOCK].lines, &mut sums);
            self.kernel.vectorised(
                #[inline(always)]
                || self.finish(strip, first, &sums, out, plus),
            );
        }
    }

    /// From a block's integer sums to floats.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the compiler vectorises these forms")]
    fn finish(&self, strip: &Strip, first: usize, Sums(sums): &Sums, out: &mut [f32], plus: Plus<'_>) {
        let (block, width, mut outliers) =
            (&self.blocks[first / BLOCK], self.shape[1], strip.outliers.iter());
        let count = BLOCK.min(width - first);
        for ((token, sums), row) in strip.tokens.iter().zip(sums).zip(out.chunks_mut(width)) {
            let mut values = [0.0; BLOCK];
            for at in 0..BLOCK {
                values[at] =
                    sums[at].wrapping_sub(token.zero.wrapping_mul(block.sums[at])) as f32 * token.scale;
            }
            for &(channel, value) in outliers.by_ref().take(token.outliers) {
                let weights = &self.fine[channel * self.blocks.len() + first / BLOCK];
                for at in 0..BLOCK {
                    values[at] += value / FINER * f32::from(weights[at]);
                }
            }
            // A whole block has a known length, and so stays in registers.
            match row[first..].first_chunk_mut::<BLOCK>() {
                Some(whole) => store(whole, values, &block.scales, plus, first),
                None => store(&mut row[first..first + count], values, &block.scales, plus, first),
            }
        }
    }
}

#[inline(always)]
fn store(out: &mut [f32], values: [f32; BLOCK], scales: &[f32; BLOCK], plus: Plus<'_>, first: usize) {
    let count = out.len();
    let pairs = out.iter_mut().zip(values.iter().zip(scales).map(|(value, scale)| value * scale));
    match plus {
        Plus::Nothing => pairs.for_each(|(out, value)| *out = value),
        Plus::Output => pairs.for_each(|(out, value)| *out += value),
        Plus::Bias(bias) => {
            pairs.zip(&bias[first..first + count]).for_each(|((out, value), bias)| *out = value + bias)
        }
    }
}

impl Block {
    /// `turned` is `[depth, BLOCK]`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the compiler vectorises these forms")]
    fn new<'a>(turned: &[[f32; BLOCK]], fine: impl Iterator<Item = &'a mut [i16; BLOCK]>) -> Self {
        // By their bits, a weight that is not a number is the largest, and so spoils its channel's scale.
        let mut largest = [1e-30_f32.to_bits(); BLOCK];
        for [first, second] in turned.as_chunks().0 {
            for at in 0..BLOCK {
                // AVX2 adds two products in 16 bits. With the pair's sum in range too, 255 × 128 fits.
                let [a, b, pair] =
                    [first[at], second[at], first[at] + second[at]].map(|value| value.abs().to_bits());
                largest[at] = largest[at].max(a.max(b).max(pair));
            }
        }
        let scales = largest.map(|bits| f32::from_bits(bits) / 127.0);
        let (inverses, mut sums) = (scales.map(f32::recip), [0; BLOCK]);
        let (quads, mut lines) = (turned.as_chunks::<4>().0, vec![Line([0; 64]); turned.len()]);
        for (step, rows) in quads.iter().enumerate() {
            let mut words = [0_u32; BLOCK];
            for (place, row) in rows.iter().enumerate() {
                for at in 0..BLOCK {
                    let byte = (row[at] * inverses[at] + ROUNDER).to_bits() as i8;
                    sums[at] += i32::from(byte);
                    words[at] |= u32::from(byte as u8) << (8 * place);
                }
            }
            for (panel, words) in words.map(u32::to_le_bytes).chunks(PANEL).enumerate() {
                lines[panel * quads.len() + step].0.copy_from_slice(words.as_flattened());
            }
        }
        for (fine, row) in fine.zip(turned) {
            for at in 0..BLOCK {
                fine[at] = (row[at] * inverses[at] * FINER + ROUNDER).to_bits() as i16;
            }
        }
        Self { lines, scales, sums }
    }
}
