//! A few tokens' activations as unsigned bytes.

use super::kernel::Kernel;
use super::{DEPTH_STEP, GROUP_STEP, LONGEST_VALUES, Token};
use crate::tiles::{Line, ROWS};

/// A value is an outlier from this many times its token's mean magnitude. Chosen on training articles,
/// where it takes about three channels of 768.
const OUTLIER: f32 = 8.0;
/// Adding this leaves a float's nearest integer in its low bits.
pub(super) const ROUNDER: f32 = 12_582_912.0;
const LANES: usize = 16;

/// Up to [`ROWS`] tokens.
pub struct Strip {
    /// `[depth / 64, ROWS]`, so that sixteen tokens' lines are one tile.
    pub(super) lines: Vec<Line>,
    pub(super) tokens: Vec<Token>,
    /// Each token's, in turn: the channel and the value.
    pub(super) outliers: Vec<(usize, f32)>,
}

impl Strip {
    pub(super) fn new(kernel: Kernel, rows: &[f32], depth: usize, has_outliers: bool) -> Self {
        assert!(rows.len() <= ROWS * depth, "a strip has too many rows");
        let lines = vec![Line([0; 64]); depth.div_ceil(DEPTH_STEP) * ROWS];
        let mut strip = Self { lines, tokens: Vec::with_capacity(ROWS), outliers: Vec::new() };
        let mut padded = Vec::new();
        for mut row in rows.chunks(depth) {
            if !depth.is_multiple_of(DEPTH_STEP) {
                padded.resize(depth.next_multiple_of(DEPTH_STEP), 0.0);
                padded[..depth].copy_from_slice(row);
                row = &padded;
            }
            let factor = if has_outliers { OUTLIER / depth as f32 } else { f32::INFINITY };
            kernel.vectorised(
                #[inline(always)]
                || strip.push(row, factor, kernel.sums_groups()),
            );
        }
        strip
    }

    /// Its tokens.
    pub fn rows(&self) -> usize {
        self.tokens.len()
    }

    /// A value above `factor` times the sum of the magnitudes is an outlier.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the compiler vectorises these forms")]
    fn push(&mut self, row: &[f32], factor: f32, sums_groups: bool) {
        let (vectors, mut sums) = (row.as_chunks::<LANES>().0, [0.0_f32; LANES]);
        for vector in vectors {
            for lane in 0..LANES {
                sums[lane] += vector[lane].abs();
            }
        }
        let magnitude: f32 = sums.iter().sum();
        // The bits of magnitudes order as the magnitudes do, and integer reductions vectorise.
        let (most, before) = ((factor * magnitude).abs().to_bits() as i32, self.outliers.len());
        let is_outlier = |value: f32| value.abs().to_bits() as i32 > most;
        let kept = |value: f32| if is_outlier(value) { 0.0 } else { value };
        let (mut highest, mut lowest) = (0, 0);
        for &value in row {
            highest = (kept(value).to_bits() as i32).max(highest);
            lowest = ((-kept(value)).to_bits() as i32).max(lowest);
        }
        let [high, low] = [highest, lowest].map(|bits| f32::from_bits(bits as u32));
        let mut longest = [0; 4];
        for values in if sums_groups { row.as_chunks::<GROUP_STEP>().0 } else { &[] } {
            let mut squares = [0.0; 8];
            for eight in values.as_chunks::<8>().0 {
                for lane in 0..8 {
                    squares[lane] += kept(eight[lane]) * kept(eight[lane]);
                }
            }
            let fours: [f32; 4] = std::array::from_fn(|lane| squares[lane] + squares[lane + 4]);
            for lane in 0..4 {
                longest[lane] = longest[lane].max((fours[lane] + fours[lane ^ 1]).to_bits() as i32);
            }
        }
        let longest = f32::from_bits(longest[0].max(longest[2]) as u32).sqrt();
        // One step is spare, for the rounding of the zero.
        let scale = ((high + low) / 254.0).max(longest / LONGEST_VALUES).max(1e-15);
        let (inverse, zero) = (scale.recip(), (low / scale).ceil());
        for (step, values) in row.as_chunks::<DEPTH_STEP>().0.iter().enumerate() {
            let (mut bytes, mut flags) = ([0; DEPTH_STEP], [0; DEPTH_STEP]);
            for lane in 0..DEPTH_STEP {
                bytes[lane] = (kept(values[lane]) * inverse + (zero + ROUNDER)).to_bits() as u8;
                flags[lane] = u8::from(is_outlier(values[lane]));
            }
            self.lines[step * ROWS + self.tokens.len()] = Line(bytes);
            for (group, flags) in flags.as_chunks().0.iter().enumerate() {
                let mut flags = u64::from_le_bytes(*flags);
                while flags != 0 {
                    let lane = 8 * group + flags.trailing_zeros() as usize / 8;
                    self.outliers.push((step * DEPTH_STEP + lane, values[lane]));
                    flags &= flags - 1;
                }
            }
        }
        // A value that is not finite must reach the result, where it is reported.
        let scale = if magnitude.is_finite() { scale } else { f32::NAN };
        self.tokens.push(Token { scale, zero: zero as i32, outliers: self.outliers.len() - before });
    }
}
