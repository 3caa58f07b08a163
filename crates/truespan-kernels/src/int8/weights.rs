//! A layer's weights as signed bytes, and their product with a strip.

use std::ops::Range;

use super::kernel::Kernel;
use super::strip::{ROUNDER, Strip};
use super::{Block, DEPTH_STEP, GROUP_STEP, LONGEST_WEIGHTS};
use crate::gemm::{Plus, transpose};
use crate::lanes::prefetch;
use crate::tiles::{BLOCK, Line, PANEL, ROWS, Sums, panels, prefetch_block, store};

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
                || Block::new(&turned, fine, kernel.sums_groups()),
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
            prefetch_block(out, width, first);
            for &(channel, _) in &strip.outliers {
                let weights = self.fine[channel * self.blocks.len() + first / BLOCK].as_ptr();
                [0, BLOCK / 2].into_iter().for_each(|half| prefetch(weights.wrapping_add(half)));
            }
            let blocks = [0, 1].map(|ahead| &self.blocks[(first / BLOCK + ahead) % self.blocks.len()]);
            session.multiply(&strip.lines, &strip.tokens, blocks, &mut sums);
            self.kernel.vectorised(
                #[inline(always)]
                || self.finish(strip, first, &sums, out, plus),
            );
        }
    }

    /// From a block's integer sums to floats.
    #[inline(always)]
    fn finish(&self, strip: &Strip, first: usize, Sums(sums): &Sums, out: &mut [f32], plus: Plus<'_>) {
        let (block, width, mut outliers) =
            (&self.blocks[first / BLOCK], self.shape[1], strip.outliers.iter());
        store(
            out,
            width,
            first,
            plus,
            #[inline(always)]
            |row| {
                let (token, sums) = (strip.tokens[row], &sums[row]);
                let (zero, at) = (if self.kernel.sums_groups() { 0 } else { token.zero }, |panel, lane| {
                    panel * PANEL + lane
                });
                let mut values = panels(
                    #[inline(always)]
                    |panel, lane| {
                        let at: usize = at(panel, lane);
                        sums[at].wrapping_sub(zero.wrapping_mul(block.sums[at])) as f32 * token.scale
                    },
                );
                for &(channel, value) in outliers.by_ref().take(token.outliers) {
                    let weights = &self.fine[channel * self.blocks.len() + first / BLOCK];
                    values = panels(
                        #[inline(always)]
                        |panel, lane| {
                            values[panel][lane] + value / FINER * f32::from(weights[at(panel, lane)])
                        },
                    );
                }
                panels(
                    #[inline(always)]
                    |panel, lane| values[panel][lane] * block.scales[at(panel, lane)],
                )
            },
        );
    }
}

impl Block {
    /// `turned` is `[depth, BLOCK]`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the compiler vectorises these forms")]
    fn new<'a>(
        turned: &[[f32; BLOCK]],
        fine: impl Iterator<Item = &'a mut [i16; BLOCK]>,
        sums_groups: bool,
    ) -> Self {
        // By their bits, a weight that is not a number is the largest, and so spoils its channel's scale.
        let mut largest = [1e-15_f32.to_bits(); BLOCK];
        for [first, second] in turned.as_chunks().0 {
            for at in 0..BLOCK {
                // AVX2 adds two products in 16 bits. With the pair's sum in range too, 255 × 128 fits.
                let [a, b, pair] =
                    [first[at], second[at], first[at] + second[at]].map(|value| value.abs().to_bits());
                largest[at] = largest[at].max(a.max(b).max(pair));
            }
        }
        for rows in turned.as_chunks::<GROUP_STEP>().0.iter().filter(|_| sums_groups) {
            let mut squares = [[0.0; BLOCK]; 2];
            for (step, row) in rows.iter().enumerate() {
                squares[step / 2 % 2].iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * weight);
            }
            for at in 0..BLOCK {
                let longest = squares[0][at].max(squares[1][at]).sqrt();
                largest[at] = largest[at].max((longest * (127.0 / LONGEST_WEIGHTS)).to_bits());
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
        let mut group_sums = Vec::new();
        for group in lines.chunks(GROUP_STEP / 4).filter(|_| sums_groups) {
            let (mut totals, mut line) = ([0_i16; 32], Line([0; 64]));
            for Line(bytes) in group {
                for (total, [first, second]) in totals.iter_mut().zip(bytes.as_chunks().0) {
                    *total += i16::from(*first as i8) + i16::from(*second as i8);
                }
            }
            line.0.copy_from_slice(totals.map(i16::to_le_bytes).as_flattened());
            group_sums.push(line);
        }
        Self { lines, scales, sums, group_sums }
    }
}
