//! The matrix product with both factors rounded to bf16, and sums in f32, on the current rayon pool.
//! A row's result depends on neither the other rows nor the threads.

mod kernel;

pub use kernel::Kernel;
use rayon::prelude::*;

use crate::gemm::{Matrix, Plus, transpose};
use crate::tiles::{BLOCK, Line, PANEL, ROWS, Sums, store};

/// The depth is padded to a multiple of this.
const DEPTH_STEP: usize = 32;
/// So much of the right factor stays in the second-level cache while every strip passes it.
const CACHED_BYTES: usize = 600 << 10;

/// A right factor, in blocks of columns.
pub struct Rounded {
    kernel: Kernel,
    shape: [usize; 2],
    blocks: Vec<Vec<Line>>,
}

impl Rounded {
    /// For `kernel`.
    pub fn new(kernel: Kernel, b: Matrix<'_>) -> Self {
        Self::scaled(kernel, b, 1.0)
    }

    /// `scale × b`, for `kernel`.
    pub fn scaled(kernel: Kernel, b: Matrix<'_>, scale: f32) -> Self {
        let ([depth, columns], [down, across]) = (b.shape(), b.strides);
        let block = |turned: &mut Vec<[f32; BLOCK]>, number: usize| {
            let (count, values) = (BLOCK.min(columns - number * BLOCK), &b.values[number * BLOCK * across..]);
            turned.resize(depth.next_multiple_of(DEPTH_STEP), [0.0; BLOCK]);
            if across == 1 {
                turned[..depth]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(k, row)| row[..count].copy_from_slice(&values[k * down..][..count]));
            } else {
                transpose(values, across, count, 1.0, turned[..depth].as_flattened_mut(), BLOCK);
            }
            kernel.vectorised(
                #[inline(always)]
                || paired(turned, scale),
            )
        };
        let blocks = (0..columns.div_ceil(BLOCK)).into_par_iter().map_init(Vec::new, block).collect();
        Self { kernel, shape: b.shape(), blocks }
    }

    /// Rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Writes `a b + plus` to `out`. Panics if the shapes disagree.
    pub fn multiply(&self, a: Matrix<'_>, out: &mut [f32], plus: Plus<'_>) {
        let ([rows, depth], width) = (a.shape(), self.shape[1]);
        assert!(depth == self.shape[0] && out.len() == rows * width, "the factors do not fit each other");
        let strips: Vec<_> =
            (0..rows.div_ceil(ROWS)).into_par_iter().map(|number| self.strip(a, number * ROWS)).collect();
        let together = (CACHED_BYTES / (2 * depth * BLOCK)).max(1);
        for (part, blocks) in self.blocks.chunks(together).enumerate() {
            out.par_chunks_mut(ROWS * width).zip(&strips).for_each(|(out, strip)| {
                let (session, mut sums) = (self.kernel.begin(), Sums([[0; BLOCK]; ROWS]));
                for (number, block) in (part * together..).zip(blocks) {
                    session.multiply(strip, out.len() / width, block, &mut sums);
                    self.kernel.vectorised(
                        #[inline(always)]
                        || {
                            for (row, bits) in out.chunks_mut(width).zip(&sums.0) {
                                store(
                                    row,
                                    number * BLOCK,
                                    bits.map(|bits| f32::from_bits(bits as u32)),
                                    plus,
                                );
                            }
                        },
                    );
                }
            });
        }
    }

    fn strip(&self, a: Matrix<'_>, first: usize) -> Vec<Line> {
        let ([rows, depth], [mut down, across]) = (a.shape(), a.strides);
        let (count, mut values, mut turned) = (ROWS.min(rows - first), &a.values[first * down..], Vec::new());
        if across != 1 {
            turned.resize(count * depth, 0.0);
            transpose(values, across, depth, 1.0, &mut turned, depth);
            (values, down) = (&turned, depth);
        }
        let mut lines = vec![Line([0; 64]); depth.div_ceil(DEPTH_STEP) * ROWS];
        self.kernel.vectorised(
            #[inline(always)]
            || {
                for row in 0..count {
                    for (step, values) in values[row * down..][..depth].chunks(DEPTH_STEP).enumerate() {
                        let halves = lines[step * ROWS + row].0.as_chunks_mut::<2>().0;
                        halves
                            .iter_mut()
                            .zip(values)
                            .for_each(|(half, &value)| *half = (round(value) as u16).to_le_bytes());
                    }
                }
            },
        );
        lines
    }
}

/// From `[depth, BLOCK]` to a block's lines.
#[inline(always)]
fn paired(turned: &[[f32; BLOCK]], scale: f32) -> Vec<Line> {
    let (pairs, mut lines) = (turned.as_chunks::<2>().0, vec![Line([0; 64]); 2 * turned.len()]);
    for (step, [even, odd]) in pairs.iter().enumerate() {
        for panel in 0..BLOCK / PANEL {
            let units = lines[panel * pairs.len() + step].0.as_chunks_mut::<4>().0;
            for (unit, at) in units.iter_mut().zip(panel * PANEL..) {
                *unit = (round(scale * even[at]) | round(scale * odd[at]) << 16).to_le_bytes();
            }
        }
    }
    lines
}

/// The bits of the nearest bf16, with ties to even.
#[inline(always)]
fn round(value: f32) -> u32 {
    let bits = if value.is_nan() { f32::NAN } else { value }.to_bits();
    (bits + 0x7fff + (bits >> 16 & 1)) >> 16
}

/// `a b + plus`, row by row, for factors that are used once.
pub fn product(a: Matrix<'_>, b: Matrix<'_>, plus: Plus<'_>) -> Vec<f32> {
    let mut out = vec![0.0; a.shape()[0] * b.shape()[1]];
    Rounded::new(Kernel::best(), b).multiply(a, &mut out, plus);
    out
}
