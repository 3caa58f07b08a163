//! The matrix product with both factors rounded to bf16, and sums in f32, on the current rayon pool.
//! A row's result depends on neither the other rows nor the threads.

mod kernel;

pub use kernel::Kernel;
use rayon::prelude::*;

use crate::gemm::{Matrix, Plus, transpose, turn};
use crate::tiles::{BLOCK, Line, PANEL, ROWS, Sums, panels, prefetch_block, store};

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
        let block = |halves: &mut Vec<u16>, number: usize| {
            let (count, values) = (BLOCK.min(columns - number * BLOCK), &b.values[number * BLOCK * across..]);
            let pairs = depth.next_multiple_of(DEPTH_STEP) / 2;
            let mut lines = vec![Line([0; 64]); pairs * BLOCK / PANEL];
            kernel.vectorised(
                #[inline(always)]
                || {
                    if across == 1 {
                        pair_rows(values, [depth, count], down, scale, &mut lines);
                    } else {
                        pair_columns(values, [depth, count], across, scale, halves, &mut lines);
                    }
                },
            );
            lines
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
                    let (first, next) =
                        (number * BLOCK, &blocks[(number + 1 - part * together) % blocks.len()]);
                    prefetch_block(out, width, first);
                    session.multiply(strip, out.len() / width, [block, next], &mut sums);
                    let values = |row: usize| {
                        panels(
                            #[inline(always)]
                            |panel, lane| f32::from_bits(sums.0[row][panel * PANEL + lane] as u32),
                        )
                    };
                    self.kernel.vectorised(
                        #[inline(always)]
                        || store(out, width, first, plus, values),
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
                    let (whole, rest) = values[row * down..][..depth].as_chunks::<DEPTH_STEP>();
                    for (step, values) in whole.iter().enumerate() {
                        round_into(&mut lines[step * ROWS + row], values);
                    }
                    if !rest.is_empty() {
                        round_into(&mut lines[whole.len() * ROWS + row], rest);
                    }
                }
            },
        );
        lines
    }
}

/// Fills a block's `lines` from `depth` rows of `count` values, which start `stride` apart.
#[inline(always)]
fn pair_rows(values: &[f32], [depth, count]: [usize; 2], stride: usize, scale: f32, lines: &mut [Line]) {
    let pairs = lines.len() * PANEL / BLOCK;
    for step in 0..depth.div_ceil(2) {
        let even = &values[2 * step * stride..][..count];
        let odd = if 2 * step + 1 < depth {
            &values[(2 * step + 1) * stride..][..count]
        } else {
            &[0.0; BLOCK][..count]
        };
        let mut units = [0; BLOCK];
        for (unit, (even, odd)) in units.iter_mut().zip(even.iter().zip(odd)) {
            *unit = round(scale * even) | round(scale * odd) << 16;
        }
        for (panel, units) in units.as_chunks::<PANEL>().0.iter().enumerate() {
            lines[panel * pairs + step].0.copy_from_slice(units.map(u32::to_le_bytes).as_flattened());
        }
    }
}

/// The same from `count` columns of `depth` values. They are rounded first, which halves what must be turned.
#[inline(always)]
fn pair_columns(
    values: &[f32],
    [depth, count]: [usize; 2],
    stride: usize,
    scale: f32,
    halves: &mut Vec<u16>,
    lines: &mut [Line],
) {
    let pairs = lines.len() * PANEL / BLOCK;
    for (first, lines) in (0..count).step_by(PANEL).zip(lines.chunks_mut(pairs)) {
        halves.clear();
        halves.resize(PANEL * 2 * pairs, 0);
        for (column, halves) in (first..count).zip(halves.chunks_mut(2 * pairs)) {
            for (half, value) in halves.iter_mut().zip(&values[column * stride..][..depth]) {
                *half = round(scale * value) as u16;
            }
        }
        for (step, lines) in lines.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            for quarter in 0..4 {
                let four = |column| {
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(
                        &halves[(4 * quarter + column) * 2 * pairs + 8 * step..][..8],
                    ))
                };
                for (line, units) in lines.iter_mut().zip(turn([four(0), four(1), four(2), four(3)])) {
                    line.0[16 * quarter..][..16].copy_from_slice(bytemuck::bytes_of(&units));
                }
            }
        }
    }
}

#[inline(always)]
fn round_into(line: &mut Line, values: &[f32]) {
    for (half, &value) in line.0.as_chunks_mut::<2>().0.iter_mut().zip(values) {
        *half = (round(value) as u16).to_le_bytes();
    }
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
