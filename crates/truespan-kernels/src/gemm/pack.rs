//! Lays the factors out in the order that the kernel reads them.

use std::ops::Range;

use rayon::prelude::*;

use super::tile::panel_width;
use super::{BLOCK, Matrix, STRIP};
use crate::Isa;

/// Values in a cache line.
const LINE: usize = 16;

/// Values that start on a cache line, since a vector that straddles two costs two loads.
#[derive(Default)]
pub(super) struct Aligned(Vec<f32>);

impl Aligned {
    /// At least `len` values, whatever they hold.
    pub fn reuse(&mut self, len: usize) -> &mut [f32] {
        if self.0.len() < len + LINE {
            self.0 = vec![0.0; len + LINE];
        }
        let start = self.start();
        &mut self.0[start..start + len]
    }

    fn start(&self) -> usize {
        self.0.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LINE
    }
}

/// A right factor in its kernel's layout: `[blocks, panels, depth, panel width]`.
pub struct Packed {
    values: Aligned,
    pub(super) shape: [usize; 2],
    pub(super) isa: Isa,
}

impl Packed {
    /// For the fastest kernel.
    pub fn new(matrix: Matrix<'_>) -> Self {
        Self::for_isa(Isa::best(), matrix)
    }

    /// For the kernel of `isa`.
    pub fn for_isa(isa: Isa, matrix: Matrix<'_>) -> Self {
        let ([depth, columns], mut values) = (matrix.shape, Aligned::default());
        let blocks = values.reuse(depth * columns.next_multiple_of(BLOCK)).chunks_mut(depth * BLOCK);
        for (block, first) in blocks.zip((0..).step_by(BLOCK)) {
            fill_block(isa, matrix, first..columns.min(first + BLOCK), 1.0, block);
        }
        Self { values, shape: matrix.shape, isa }
    }

    /// Rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// This block and all that follow.
    #[allow(clippy::wrong_self_convention, reason = "it is no constructor")]
    pub(super) fn from_block(&self, number: usize) -> &[f32] {
        &self.values.0[self.values.start() + number * self.shape[0] * BLOCK..]
    }
}

/// Copies `columns` of `b`, times `scale`. The last panel is padded with zeros to a whole cache line.
pub(super) fn fill_block(isa: Isa, b: Matrix<'_>, columns: Range<usize>, scale: f32, block: &mut [f32]) {
    let ([depth, _], [down, across], width) = (b.shape, b.strides, panel_width(isa));
    for (panel, first) in block.chunks_mut(depth * width).zip(columns.clone().step_by(width)) {
        let (count, values) = (width.min(columns.end - first), &b.values[first * across..]);
        if across == 1 {
            for (k, row) in panel.chunks_exact_mut(width).enumerate() {
                row.iter_mut().zip(&values[k * down..][..count]).for_each(|(to, from)| *to = from * scale);
            }
        } else {
            transpose(values, across, count, scale, panel, width);
        }
        let padding = count..count.next_multiple_of(LINE).min(width);
        if !padding.is_empty() {
            panel.chunks_exact_mut(width).for_each(|row| row[padding.clone()].fill(0.0));
        }
    }
}

/// Makes `count` runs of `values`, which start `stride` apart, the first columns of `panel`.
pub(crate) fn transpose(
    values: &[f32],
    stride: usize,
    count: usize,
    scale: f32,
    panel: &mut [f32],
    width: usize,
) {
    let depth = panel.len() / width;
    let (whole_columns, whole_depth) = (count / 4 * 4, depth / 4 * 4);
    // A line of each run at a time, so that the panel's rows are finished while they are in cache.
    for start in (0..whole_depth).step_by(4 * LINE) {
        let end = whole_depth.min(start + 4 * LINE);
        for column in (0..whole_columns).step_by(4) {
            let runs =
                [0, 1, 2, 3].map(|run| values[(column + run) * stride..][start..end].as_chunks::<4>().0);
            let squares = runs[0].iter().zip(runs[1]).zip(runs[2].iter().zip(runs[3]));
            for (rows, ((a, b), (c, d))) in panel[start * width..].chunks_exact_mut(4 * width).zip(squares) {
                for (row, turned) in turn([*a, *b, *c, *d]).into_iter().enumerate() {
                    rows[row * width + column..][..4].copy_from_slice(&turned.map(|value| value * scale));
                }
            }
        }
    }
    for column in 0..count {
        let rest = if column < whole_columns { whole_depth } else { 0 };
        (rest..depth).for_each(|k| panel[k * width + column] = values[column * stride + k] * scale);
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "the compiler does not find these shuffles")]
#[inline(always)]
pub(crate) fn turn(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    use std::arch::x86_64::{__m128, _MM_TRANSPOSE4_PS};
    // SAFETY: every x86-64 has SSE, and both types are sixteen floats.
    unsafe {
        let [mut a, mut b, mut c, mut d] = std::mem::transmute::<[[f32; 4]; 4], [__m128; 4]>(square);
        _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
        std::mem::transmute::<[__m128; 4], [[f32; 4]; 4]>([a, b, c, d])
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn turn(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    [0, 1, 2, 3].map(|column| square.map(|row| row[column]))
}

/// A left factor whose columns are contiguous, as `[strips, depth, STRIP]`.
pub(super) fn into_strips<'a>(a: Matrix<'_>, buffer: &'a mut Vec<f32>, in_parallel: bool) -> &'a [f32] {
    /// Strips that fill whole cache lines of a column.
    const TOGETHER: usize = 8;
    let ([rows, depth], across) = (a.shape, a.strides[1]);
    let strips = crate::buffer::reuse(buffer, rows.next_multiple_of(STRIP) * depth);
    let fill = |(number, strips): (usize, &mut [f32])| {
        let (first, strips) = (number * TOGETHER * STRIP, strips.as_chunks_mut::<STRIP>().0);
        for k in 0..depth {
            let (whole, rest) = a.values[k * across..][first..rows.min(first + TOGETHER * STRIP)].as_chunks();
            whole.iter().enumerate().for_each(|(strip, values)| strips[strip * depth + k] = *values);
            if !rest.is_empty() {
                strips[whole.len() * depth + k][..rest.len()].copy_from_slice(rest);
            }
        }
    };
    if in_parallel {
        strips.par_chunks_mut(TOGETHER * STRIP * depth).enumerate().for_each(fill);
    } else {
        strips.chunks_mut(TOGETHER * STRIP * depth).enumerate().for_each(fill);
    }
    strips
}
