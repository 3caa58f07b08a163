//! The kernels for x86-64. Each needs its instructions, and factors that fit each other.
#![allow(
    unsafe_code,
    unsafe_op_in_unsafe_fn,
    reason = "vector instructions, and no bounds checks in the inner loop"
)]

use std::arch::x86_64::*;

use super::{Block, DEPTH_STEP, GROUP_STEP, Token};
use crate::tiles::{BLOCK, Line, PANEL, ROWS, Sums, tiles};

/// Gives `Σ w (a − zero)`. The 16-bit sums wrap on the way, and a whole group's is in range. The weights' scale
/// keeps a pair's from saturating.
#[target_feature(enable = "avx2")]
pub unsafe fn avx2(strip: &[Line], tokens: &[Token], block: &Block, sums: &mut Sums) {
    let groups = strip.len() / ROWS * (DEPTH_STEP / GROUP_STEP);
    assert_eq!(block.group_sums.len(), groups * BLOCK / PANEL);
    let mut zeros = [[0_i16; 2]; ROWS];
    zeros.iter_mut().zip(tokens).for_each(|(pair, token)| *pair = [-token.zero as i16; 2]);
    for (panel, weights) in block.lines.chunks(groups * GROUP_STEP / 4).enumerate() {
        for first in (0..tokens.len()).step_by(4) {
            let out = sums.0.as_mut_ptr().add(first).cast::<i32>().add(panel * PANEL);
            (0..4).for_each(|row| out.add(row * BLOCK).write_bytes(0, PANEL));
            four_rows(
                strip.as_ptr().add(first),
                zeros.as_ptr().add(first),
                weights,
                &block.group_sums[panel * groups..],
                out,
            );
        }
    }
}

/// Four rows times a panel, added to `out`. It is in assembly because the compiler reorders the sums, and runs out of registers.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn four_rows(
    values: *const Line,
    zeros: *const [i16; 2],
    weights: &[Line],
    group_sums: &[Line],
    out: *mut i32,
) {
    // ymm0 to ymm7 hold two halves of the panel for each row.
    macro_rules! each_row {
        ($line:ident) => {
            concat!($line!(0, 0, 1), $line!(1, 2, 3), $line!(2, 4, 5), $line!(3, 6, 7))
        };
    }
    macro_rules! start {
        ($row:literal, $left:literal, $right:literal) => {
            concat!(
                "vbroadcastss ymm10, [{zeros} + 4 * ",
                $row,
                "]\n",
                "vpmullw ymm",
                $left,
                ", ymm10, ymm8\n",
                "vpmullw ymm",
                $right,
                ", ymm10, ymm9\n",
            )
        };
    }
    macro_rules! add {
        ($row:literal, $left:literal, $right:literal) => {
            concat!(
                "vbroadcastss ymm10, [{values} + 32 * \\half + 4 * \\unit + 64 * ",
                $row,
                "]\n",
                "vpmaddubsw ymm11, ymm10, ymm8\n",
                "vpaddw ymm",
                $left,
                ", ymm",
                $left,
                ", ymm11\n",
                "vpmaddubsw ymm10, ymm10, ymm9\n",
                "vpaddw ymm",
                $right,
                ", ymm",
                $right,
                ", ymm10\n",
            )
        };
    }
    macro_rules! widen {
        ($row:literal, $left:literal, $right:literal) => { concat!(widen!($row, $left, at 0), widen!($row, $right, at 32)) };
        ($row:literal, $sum:literal, at $half:literal) => { concat!(
            "vpmaddwd ymm10, ymm", $sum, ", ymm12\n",
            "vpaddd ymm10, ymm10, [{out} + 256 * ", $row, " + ", $half, "]\n",
            "vmovdqa [{out} + 256 * ", $row, " + ", $half, "], ymm10\n",
        ) };
    }
    std::arch::asm!(
        "2:",
        ".irp half, 0, 1",
        "vmovdqa ymm8, [{sums} + 64 * \\half]", "vmovdqa ymm9, [{sums} + 64 * \\half + 32]",
        each_row!(start),
        ".irp unit, 0, 1, 2, 3, 4, 5, 6, 7",
        "vmovdqa ymm8, [{weights} + 512 * \\half + 64 * \\unit]", "vmovdqa ymm9, [{weights} + 512 * \\half + 64 * \\unit + 32]",
        each_row!(add),
        ".endr",
        each_row!(widen),
        ".endr",
        "add {values}, 2048", "add {weights}, 1024", "add {sums}, 128", "dec {steps}", "jnz 2b",
        values = inout(reg) values => _,
        weights = inout(reg) weights.as_ptr() => _,
        sums = inout(reg) group_sums.as_ptr() => _,
        steps = inout(reg) weights.len() / PANEL => _,
        zeros = in(reg) zeros,
        out = in(reg) out,
        in("ymm12") _mm256_set1_epi16(1),
        out("ymm0") _, out("ymm1") _, out("ymm2") _, out("ymm3") _, out("ymm4") _, out("ymm5") _,
        out("ymm6") _, out("ymm7") _, out("ymm8") _, out("ymm9") _, out("ymm10") _, out("ymm11") _,
        options(nostack),
    );
}

#[target_feature(enable = "avx2,avxvnni")]
pub unsafe fn avx_vnni(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
    let splat = |quad| _mm256_set1_epi32(quad);
    tiles::<_, 4, 2>(strip, 0..rows, (block, None), sums, splat, |sum, a, b| {
        _mm256_dpbusd_avx_epi32(sum, a, b)
    });
}

#[target_feature(enable = "avx512f,avx512bw")]
pub unsafe fn avx512(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
    let splat = |quad| _mm512_set1_epi32(quad);
    tiles::<_, 4, 4>(strip, 0..rows, (block, None), sums, splat, |sum, a, b| {
        _mm512_add_epi32(sum, _mm512_madd_epi16(_mm512_maddubs_epi16(a, b), _mm512_set1_epi16(1)))
    });
}

#[target_feature(enable = "avx512f,avx512vnni")]
pub unsafe fn avx512_vnni(strip: &[Line], rows: usize, block: &[Line], next: *const Line, sums: &mut Sums) {
    let splat = |quad| _mm512_set1_epi32(quad);
    let dot = |sum, a, b| _mm512_dpbusd_epi32(sum, a, b);
    // Six rows need the fewest loads for each product, but do not divide a strip.
    tiles::<_, 6, 4>(strip, 0..rows.min(24), (block, Some(next)), sums, splat, dot);
    tiles::<_, 4, 4>(strip, 24..rows, (block, None), sums, splat, dot);
}
