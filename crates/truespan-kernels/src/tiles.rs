//! The layout that int8 and bf16 share, and the loop over it.
//!
//! A unit is 32 bits: four steps of depth in int8, and two in bf16. A strip of the left factor is
//! `[steps, ROWS]` lines, each with 16 units of one row. A block of the right factor is `[panels, 16 × steps]`
//! lines, each with one unit of 16 columns. Sixteen lines of either are a tile for AMX.
#![allow(unsafe_code, reason = "vector instructions, and no bounds checks in the inner loop")]

use crate::gemm::Plus;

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
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn, reason = "its callers check the shapes")]
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the loops must unroll")]
pub(crate) unsafe fn tiles<V: Copy, const TALL: usize, const WIDE: usize>(
    strip: &[Line],
    rows: std::ops::Range<usize>,
    block: &[Line],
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

/// Writes a block's `values + plus` to `row`, from column `first` on.
#[inline(always)]
pub(crate) fn store(row: &mut [f32], first: usize, values: [f32; BLOCK], plus: Plus<'_>) {
    #[inline(always)]
    fn write(out: &mut [f32], first: usize, values: [f32; BLOCK], plus: Plus<'_>) {
        let count = out.len();
        let pairs = out.iter_mut().zip(&values);
        match plus {
            Plus::Nothing => pairs.for_each(|(out, value)| *out = *value),
            Plus::Output => pairs.for_each(|(out, value)| *out += value),
            Plus::Bias(bias) => {
                pairs.zip(&bias[first..first + count]).for_each(|((out, value), bias)| *out = value + bias)
            }
        }
    }
    // A whole block has a known length, and so stays in registers.
    match row[first..].first_chunk_mut::<BLOCK>() {
        Some(whole) => write(whole, first, values, plus),
        None => write(&mut row[first..], first, values, plus),
    }
}
