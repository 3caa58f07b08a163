//! The product's inner loop: a strip of rows times a panel of columns, summed in registers.
#![allow(unsafe_code, reason = "vector instructions, and no bounds checks in the inner loop")]

use std::marker::PhantomData;
use std::ops::Range;

use super::{BLOCK, Plus, STRIP};
use crate::Isa;
use crate::isa::Level;
use crate::lanes::{Lanes, prefetch};

/// A deeper block would not stay in the second-level cache, and is taken in parts.
const MOST_DEPTH: usize = 1024;
/// Steps in one turn of the inner loop, which also fetches one line of the next block.
const UNROLLED: usize = 4;

/// The columns that one tile covers: all the registers but those for a step's inputs hold sums.
pub(super) fn panel_width(isa: Isa) -> usize {
    match isa.level() {
        Level::Portable => 8,
        #[cfg(target_arch = "aarch64")]
        Level::Neon => 16,
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => 16,
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => 64,
    }
}

/// A result that tasks fill together.
#[derive(Clone, Copy)]
pub(super) struct Output<'a> {
    start: *mut f32,
    stride: usize,
    borrowed: PhantomData<&'a mut [f32]>,
}

// SAFETY: only `Block::run` writes, and its callers give each task values of its own.
unsafe impl Sync for Output<'_> {}

impl<'a> Output<'a> {
    pub fn new(values: &'a mut [f32], stride: usize) -> Self {
        Self { start: values.as_mut_ptr(), stride, borrowed: PhantomData }
    }
}

/// One task: some rows of the left factor times one block of the right.
pub(super) struct Block<'a> {
    pub a: &'a [f32],
    /// From row to row of a strip, and from column to column.
    pub strides: [usize; 2],
    pub strip_stride: usize,
    pub depth: usize,
    /// The packed block, and perhaps the next after it.
    pub factor: &'a [f32],
    /// They start a strip.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub plus: Plus<'a>,
    pub out: Output<'a>,
}

struct Tile {
    a: *const f32,
    strides: [usize; 2],
    panel: *const f32,
    depth: usize,
    /// Lines of the next block, to be fetched.
    ahead: Option<*const f32>,
    /// What is added, and the stride of its rows.
    plus: Option<(*const f32, usize)>,
    out: (*mut f32, usize),
    columns: usize,
}

impl Block<'_> {
    /// # Safety
    /// The factors, the bias and the output must cover `rows`, `columns` and `depth`, and no other
    /// thread may use that part of the output.
    pub unsafe fn run(&self, isa: Isa) {
        // SAFETY: `isa` proves that the CPU has the instructions. The caller vouches for the rest.
        unsafe {
            match isa.level() {
                Level::Portable => self.tiles::<[f32; 4], 2>(),
                #[cfg(target_arch = "aarch64")]
                Level::Neon => self.tiles::<std::arch::aarch64::float32x4_t, 4>(),
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 => self.avx2(),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512 => self.avx512(),
            }
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    unsafe fn avx2(&self) {
        // SAFETY: as for `run`.
        unsafe { self.tiles::<std::arch::x86_64::__m256, 2>() }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f")]
    unsafe fn avx512(&self) {
        // SAFETY: as for `run`.
        unsafe { self.tiles::<std::arch::x86_64::__m512, 4>() }
    }

    /// A panel is `WIDE` vectors wide.
    #[inline(always)]
    unsafe fn tiles<V: Lanes, const WIDE: usize>(&self) {
        let (width, stride) = (WIDE * V::COUNT, self.out.stride);
        let part = self.depth.div_ceil(self.depth.div_ceil(MOST_DEPTH));
        for k in (0..self.depth).step_by(part) {
            let depth = part.min(self.depth - k);
            let mut ahead = self
                .factor
                .get((self.depth + k) * BLOCK..)
                .unwrap_or(&[])
                .chunks(16 * depth / UNROLLED)
                .take(BLOCK / 16 * UNROLLED);
            for row in self.rows.clone().step_by(STRIP) {
                for column in self.columns.clone().step_by(width) {
                    let panel =
                        self.factor[(column - self.columns.start) * self.depth + k * width..].as_ptr();
                    let out = self.out.start.wrapping_add(row * stride + column);
                    let tile = Tile {
                        a: self.a[row / STRIP * self.strip_stride + k * self.strides[1]..].as_ptr(),
                        strides: self.strides,
                        panel,
                        depth,
                        ahead: ahead.next().map(<[f32]>::as_ptr),
                        plus: match self.plus {
                            Plus::Nothing if k == 0 => None,
                            Plus::Bias(bias) if k == 0 => Some((bias[column..].as_ptr(), 0)),
                            _ => Some((out.cast_const(), stride)),
                        },
                        out: (out, stride),
                        columns: width.min(self.columns.end - column),
                    };
                    // SAFETY: the tile lies within the block.
                    unsafe {
                        match self.rows.end - row {
                            1 => tile.rows::<V, WIDE, 1>(),
                            2 => tile.rows::<V, WIDE, 2>(),
                            3 => tile.rows::<V, WIDE, 3>(),
                            4 => tile.rows::<V, WIDE, 4>(),
                            5 => tile.rows::<V, WIDE, 5>(),
                            _ => tile.rows::<V, WIDE, STRIP>(),
                        }
                    }
                }
            }
        }
    }
}

impl Tile {
    #[inline(always)]
    unsafe fn rows<V: Lanes, const WIDE: usize, const ROWS: usize>(&self) {
        // SAFETY: only the vectors that hold a column are used.
        unsafe {
            match self.columns.div_ceil(V::COUNT) {
                1 => self.sum::<V, WIDE, ROWS, 1>(),
                2 if WIDE > 2 => self.sum::<V, WIDE, ROWS, 2>(),
                3 if WIDE > 3 => self.sum::<V, WIDE, ROWS, 3>(),
                _ => self.sum::<V, WIDE, ROWS, WIDE>(),
            }
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "closures would lose the target's features")]
    unsafe fn sum<V: Lanes, const WIDE: usize, const ROWS: usize, const VECTORS: usize>(&self) {
        // SAFETY: a panel is padded to whole vectors, and the output is touched only up to `columns`.
        unsafe {
            let mut sums = [[V::splat(0.0); VECTORS]; ROWS];
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    prefetch(self.out.0.wrapping_add(row * self.out.1 + vector * V::COUNT));
                }
            }
            let turns = self.depth / UNROLLED;
            for turn in 0..turns {
                if let Some(ahead) = self.ahead {
                    prefetch(ahead.wrapping_add(16 * turn));
                }
                for step in 0..UNROLLED {
                    self.step::<V, WIDE, ROWS, VECTORS>(turn * UNROLLED + step, &mut sums);
                }
            }
            for k in turns * UNROLLED..self.depth {
                self.step::<V, WIDE, ROWS, VECTORS>(k, &mut sums);
            }
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    let (at, mut sum) = (vector * V::COUNT, sums[row][vector]);
                    let count = if vector + 1 < VECTORS { V::COUNT } else { self.columns - at };
                    if let Some((plus, stride)) = self.plus {
                        sum = sum.add(V::load_first(plus.add(row * stride + at), count));
                    }
                    sum.store_first(self.out.0.add(row * self.out.1 + at), count);
                }
            }
        }
    }

    /// Adds the products of one step of depth.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "closures would lose the target's features")]
    unsafe fn step<V: Lanes, const WIDE: usize, const ROWS: usize, const VECTORS: usize>(
        &self,
        k: usize,
        sums: &mut [[V; VECTORS]; ROWS],
    ) {
        let [down, across] = self.strides;
        // SAFETY: as for `sum`, and `k` is below the depth.
        unsafe {
            let mut b = [V::splat(0.0); VECTORS];
            for vector in 0..VECTORS {
                b[vector] = V::load(self.panel.add((k * WIDE + vector) * V::COUNT));
            }
            for row in 0..ROWS {
                let a = V::splat(*self.a.add(row * down + k * across));
                for vector in 0..VECTORS {
                    sums[row][vector] = a.mul_add(b[vector], sums[row][vector]);
                }
            }
        }
    }
}
