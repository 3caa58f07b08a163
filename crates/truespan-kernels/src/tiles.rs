//! The layout that int8 and bf16 share, and the loop over it.
//!
//! A unit is 32 bits: four steps of depth in int8, and two in bf16. A strip of the left factor is
//! `[steps, ROWS]` lines, each with 16 units of one row. A block of the right factor is `[panels, 16 × steps]`
//! lines, each with one unit of 16 columns. Sixteen lines of either are a tile for AMX.
#![allow(unsafe_code, reason = "vector instructions, and no bounds checks in the inner loop")]

use crate::gemm::Plus;
use crate::lanes::prefetch;

/// Rows that are converted and multiplied together. They stay near the first-level cache.
pub const ROWS: usize = 32;
/// Columns of a panel, and of the block of panels that one call of a kernel covers.
pub(crate) const PANEL: usize = 16;
pub(crate) const BLOCK: usize = 64;

/// A cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [u8; 64]);

/// A block's sums: integers, or the bits of floats.
#[repr(C, align(64))]
pub(crate) struct Sums(pub [[i32; BLOCK]; ROWS]);

/// Panics unless a kernel can multiply `rows` rows of `strip` by `block`.
pub(crate) fn assert_fit(strip: &[Line], rows: usize, block: &[Line]) {
    assert!(
        rows <= ROWS && !strip.is_empty() && block.len() == strip.len() / ROWS * BLOCK,
        "the factors do not fit each other"
    );
}

/// `TALL` rows by `WIDE` vectors at a time, summed in registers. The last tile must end within [`ROWS`].
/// Each tile asks for a quarter of the `next` block, which would otherwise be waited for.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn, reason = "its callers check the shapes")]
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the loops must unroll")]
pub(crate) unsafe fn tiles<V: Copy, const TALL: usize, const WIDE: usize>(
    strip: &[Line],
    rows: std::ops::Range<usize>,
    (block, next): (&[Line], Option<*const Line>),
    Sums(out): &mut Sums,
    splat: impl Fn(i32) -> V,
    dot: impl Fn(V, V, V) -> V,
) {
    let (lanes, units) = (size_of::<V>() / 4, strip.len() / ROWS * PANEL);
    for column in (0..BLOCK).step_by(WIDE * lanes) {
        let weights: [*const i32; WIDE] = std::array::from_fn(|vector| {
            let column = column + vector * lanes;
            block.as_ptr().add(column / PANEL * units).cast::<i32>().add(column % PANEL)
        });
        for first in rows.clone().step_by(TALL) {
            let mut sums = [[std::mem::zeroed::<V>(); WIDE]; TALL];
            for step in 0..units / PANEL {
                let lines = strip.as_ptr().add(step * ROWS + first).cast::<i32>();
                for unit in 0..PANEL {
                    if let Some(next) = next {
                        prefetch(next.wrapping_add(first / TALL * units + step * PANEL + unit));
                    }
                    let b = weights.map(|start| start.add((step * PANEL + unit) * PANEL).cast::<V>().read());
                    for row in 0..TALL {
                        let a = splat(lines.add(row * PANEL + unit).read());
                        for vector in 0..WIDE {
                            sums[row][vector] = dot(sums[row][vector], a, b[vector]);
                        }
                    }
                }
            }
            for row in 0..TALL {
                out[first + row].as_mut_ptr().add(column).cast::<[V; WIDE]>().write(sums[row]);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
pub(crate) fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512vl")]
pub(crate) fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// A row of a block, by panels. The compiler keeps four short arrays in registers, and one long one in memory.
pub(crate) type Panels = [[f32; PANEL]; 4];

/// `value(panel, lane)` for each column of a block.
#[inline(always)]
pub(crate) fn panels(value: impl Fn(usize, usize) -> f32) -> Panels {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the compiler vectorises this form")]
    fn one(panel: usize, value: &impl Fn(usize, usize) -> f32) -> [f32; PANEL] {
        let mut lanes = [0.0; PANEL];
        for lane in 0..PANEL {
            lanes[lane] = value(panel, lane);
        }
        lanes
    }
    [one(0, &value), one(1, &value), one(2, &value), one(3, &value)]
}

/// Writes `values(row) + plus` to the block of columns from `first`, for each row of `out`.
#[inline(always)]
pub(crate) fn store(
    out: &mut [f32],
    width: usize,
    first: usize,
    plus: Plus<'_>,
    mut values: impl FnMut(usize) -> Panels,
) {
    #[inline(always)]
    fn write(out: &mut [f32], first: usize, values: Panels, plus: Plus<'_>) {
        let term = match plus {
            Plus::Nothing => &[0.0; BLOCK],
            Plus::Output => &out[..BLOCK],
            Plus::Bias(bias) => &bias[first..first + BLOCK],
        };
        let [a, b, c, d] = panels(
            #[inline(always)]
            |panel, lane| values[panel][lane] + term[panel * PANEL + lane],
        );
        let out = out[..BLOCK].as_chunks_mut().0;
        (out[0], out[1], out[2], out[3]) = (a, b, c, d);
    }
    if first + BLOCK <= width {
        for (at, row) in out.chunks_exact_mut(width).enumerate() {
            write(&mut row[first..], first, values(at), plus);
        }
        return;
    }
    for (at, row) in out.chunks_exact_mut(width).enumerate() {
        for ((column, out), value) in (first..).zip(&mut row[first..]).zip(values(at).as_flattened()) {
            *out = match plus {
                Plus::Nothing => *value,
                Plus::Output => value + *out,
                Plus::Bias(bias) => value + bias[column],
            };
        }
    }
}

/// Asks for the lines that [`store`] will write, so that they arrive during the product.
#[inline(always)]
pub(crate) fn prefetch_block(out: &[f32], width: usize, first: usize) {
    for row in out.chunks_exact(width) {
        (0..BLOCK / PANEL).for_each(|line| prefetch(row.as_ptr().wrapping_add(first + line * PANEL)));
    }
}
