//! The kernel for Arm's dot product, which has no stable intrinsics.
#![allow(
    unsafe_code,
    unsafe_op_in_unsafe_fn,
    reason = "vector instructions, and no bounds checks in the inner loop"
)]

use std::arch::aarch64::*;
use std::arch::asm;

use super::Block;
use crate::tiles::{BLOCK, Line, PANEL, ROWS, Sums};

const TALL: usize = 4;

/// `sdot` takes signed bytes on both sides, so each value loses 128, and each sum starts from 128 times its weights' sum.
///
/// # Safety
/// The CPU must have the dot product, and the factors must fit each other.
#[target_feature(enable = "dotprod")]
#[allow(clippy::needless_range_loop, reason = "the loops must unroll")]
pub unsafe fn multiply(strip: &[Line], rows: usize, block: &Block, Sums(out): &mut Sums) {
    let steps = strip.len() / ROWS;
    for panel in 0..BLOCK / PANEL {
        let weights = block.lines.as_ptr().add(panel * steps * PANEL).cast::<[int8x16_t; 4]>();
        let start = block.sums.as_ptr().add(panel * PANEL);
        let start = [0, 4, 8, 12].map(|column| vshlq_n_s32::<7>(vld1q_s32(start.add(column))));
        for first in (0..rows).step_by(TALL) {
            let mut sums = [start; TALL];
            // A vector holds four units of one row.
            for vector in 0..4 * steps {
                let values =
                    strip.as_ptr().add(vector / 4 * ROWS + first).cast::<u8>().add(16 * (vector % 4));
                let mut signed = [vdupq_n_u8(128); TALL];
                for row in 0..TALL {
                    signed[row] = veorq_u8(signed[row], vld1q_u8(values.add(64 * row)));
                }
                add_unit::<0>(&mut sums, signed, weights.add(4 * vector).read());
                add_unit::<1>(&mut sums, signed, weights.add(4 * vector + 1).read());
                add_unit::<2>(&mut sums, signed, weights.add(4 * vector + 2).read());
                add_unit::<3>(&mut sums, signed, weights.add(4 * vector + 3).read());
            }
            for row in 0..TALL {
                out[first + row].as_mut_ptr().add(panel * PANEL).cast::<[int32x4_t; 4]>().write(sums[row]);
            }
        }
    }
}

#[inline]
#[target_feature(enable = "dotprod")]
#[allow(clippy::needless_range_loop, reason = "the loops must unroll")]
unsafe fn add_unit<const UNIT: usize>(
    sums: &mut [[int32x4_t; 4]; TALL],
    values: [uint8x16_t; TALL],
    weights: [int8x16_t; 4],
) {
    for row in 0..TALL {
        for columns in 0..4 {
            asm!(
                "sdot {sum:v}.4s, {weights:v}.16b, {values:v}.4b[{unit}]",
                sum = inout(vreg) sums[row][columns],
                weights = in(vreg) weights[columns],
                values = in(vreg) values[row],
                unit = const UNIT,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
    }
}
