//! Pairs of bf16 times pairs of bf16, summed in f32, in each instruction set.
#![allow(unsafe_code, reason = "vector instructions")]

use std::sync::LazyLock;

use crate::tiles::{BLOCK, Line, PANEL, ROWS, Sums, assert_fit};

/// A kernel that this CPU can run. Holding one is the proof that its instructions rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "each CPU has some")]
enum Level {
    Portable,
    /// It widens each pair to f32, and so tests the loop of the next on CPUs without that.
    Avx2,
    Avx512,
    Amx,
}

/// A kernel that is ready on this thread.
pub(super) struct Session {
    level: Level,
    #[cfg(target_arch = "x86_64")]
    _tiles: Option<crate::amx::Tiles>,
}

impl Kernel {
    /// Every kernel that this CPU can run, slowest first.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let further = {
            use std::arch::is_x86_feature_detected as has;
            let wide = has!("avx512bw") && has!("avx512vl");
            [
                (Level::Avx2, has!("avx2") && has!("fma")),
                (Level::Avx512, wide && has!("avx512bf16")),
                (Level::Amx, wide && crate::amx::is_granted()),
            ]
        };
        #[cfg(not(target_arch = "x86_64"))]
        let further: [(Level, bool); 0] = [];
        let further = further.into_iter().filter_map(|(level, is_there)| is_there.then_some(level));
        std::iter::once(Level::Portable).chain(further).map(Self).collect()
    }

    /// The fastest of them that gets a sample right. Not every one has met real hardware.
    pub fn best() -> Self {
        static BEST: LazyLock<Kernel> = LazyLock::new(|| fastest_that_agrees(Kernel::sample_sums));
        *BEST
    }

    /// Its sums for one strip and block, two steps deep. The values are small whole numbers, so every sum is exact.
    fn sample_sums(self) -> Vec<i32> {
        let lines = |count: usize, seed: usize| -> Vec<Line> {
            let half = |at: usize| (((at * at / 7 + seed * at) % 15) as f32 - 7.0).to_bits().to_le_bytes();
            (0..count)
                .map(|line| Line(std::array::from_fn(|at| half(32 * line + at / 2)[2 + at % 2])))
                .collect()
        };
        let (strip, block, mut sums) = (lines(2 * ROWS, 3), lines(2 * BLOCK, 5), Sums([[0; BLOCK]; ROWS]));
        self.begin().multiply(&strip, ROWS, [&block, &block], &mut sums);
        sums.0.as_flattened().iter().map(|&bits| f32::from_bits(bits as u32) as i32).collect()
    }

    /// Whether the CPU itself multiplies bf16. The other kernels are slower than f32.
    pub fn is_native(self) -> bool {
        matches!(self.0, Level::Avx512 | Level::Amx)
    }

    /// Runs plain loops that are inlined into `work` with the widest vectors that go with this kernel.
    #[inline(always)]
    pub(super) fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            // SAFETY: the level proves that the CPU has the instructions.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 | Level::Amx => unsafe { crate::tiles::with_avx512(work) },
            _ => work(),
        }
    }

    pub(super) fn begin(self) -> Session {
        Session {
            level: self.0,
            // SAFETY: the level proves that tiles are granted, and a session starts no other work.
            #[cfg(target_arch = "x86_64")]
            _tiles: (self.0 == Level::Amx).then(|| unsafe { crate::amx::configure() }),
        }
    }
}

fn fastest_that_agrees(sums: impl Fn(Kernel) -> Vec<i32>) -> Kernel {
    let (plain, expected) = (Kernel(Level::Portable), sums(Kernel(Level::Portable)));
    Kernel::available().into_iter().rfind(|&kernel| sums(kernel) == expected).unwrap_or(plain)
}

impl Session {
    /// The sums of at least the first `rows` rows of a strip, with a block. The next block is fetched meanwhile.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn multiply(&self, strip: &[Line], rows: usize, [block, next]: [&[Line]; 2], sums: &mut Sums) {
        assert_fit(strip, rows, block);
        match self.level {
            // SAFETY: the level proves that the CPU has the instructions, and the shapes were just checked.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::avx2(strip, rows, block, sums) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::avx512(strip, rows, block, next.as_ptr(), sums) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Amx => unsafe { crate::amx::multiply_bf16(strip, block, sums) },
            _ => portable(strip, rows, block, sums),
        }
    }
}

fn portable(strip: &[Line], rows: usize, block: &[Line], Sums(sums): &mut Sums) {
    let widen = |unit: &[u8; 4]| [[0, 0, unit[0], unit[1]], [0, 0, unit[2], unit[3]]].map(f32::from_le_bytes);
    for (row, sums) in sums[..rows].iter_mut().enumerate() {
        for (sums, panel) in sums.chunks_mut(PANEL).zip(block.chunks(strip.len() / ROWS * PANEL)) {
            let (units, mut totals) =
                (strip[row..].iter().step_by(ROWS).flat_map(|line| line.0.as_chunks().0), [0.0_f32; PANEL]);
            for (a, Line(columns)) in units.map(widen).zip(panel) {
                for (total, b) in totals.iter_mut().zip(columns.as_chunks().0.iter().map(widen)) {
                    *total += a[0] * b[0] + a[1] * b[1];
                }
            }
            sums.copy_from_slice(&totals.map(|total| total.to_bits() as i32));
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn, reason = "`Session::multiply` states the conditions")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use crate::tiles::{Line, Sums, tiles};

    #[target_feature(enable = "avx2,fma")]
    pub unsafe fn avx2(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
        let even = |pairs| _mm256_castsi256_ps(_mm256_slli_epi32::<16>(pairs));
        let odd = |pairs| _mm256_castsi256_ps(_mm256_and_si256(pairs, _mm256_set1_epi32(-1 << 16)));
        tiles::<_, 4, 2>(
            strip,
            0..rows,
            (block, None),
            sums,
            |unit| _mm256_set1_epi32(unit),
            |sum, a, b| {
                _mm256_castps_si256(_mm256_fmadd_ps(
                    even(a),
                    even(b),
                    _mm256_fmadd_ps(odd(a), odd(b), _mm256_castsi256_ps(sum)),
                ))
            },
        );
    }

    #[target_feature(enable = "avx512f,avx512bf16")]
    pub unsafe fn avx512(strip: &[Line], rows: usize, block: &[Line], next: *const Line, sums: &mut Sums) {
        let (splat, pairs) = (|unit| _mm512_set1_epi32(unit), |bits| transmute::<__m512i, __m512bh>(bits));
        let dot =
            |sum, a, b| _mm512_castps_si512(_mm512_dpbf16_ps(_mm512_castsi512_ps(sum), pairs(a), pairs(b)));
        // Six rows need the fewest loads for each product, but do not divide a strip.
        tiles::<_, 6, 4>(strip, 0..rows.min(24), (block, Some(next)), sums, splat, dot);
        tiles::<_, 4, 4>(strip, 24..rows, (block, None), sums, splat, dot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_that_gets_the_sample_wrong_gives_way() {
        let mut kernels = Kernel::available();
        let fastest = kernels.pop().unwrap();
        assert_eq!(Kernel::best(), fastest);
        assert!(fastest.sample_sums().iter().filter(|&&sum| sum != 0).count() > ROWS * BLOCK / 2);
        let broken = |kernel: Kernel| if kernel == fastest { Vec::new() } else { kernel.sample_sums() };
        assert_eq!(fastest_that_agrees(broken), kernels.pop().unwrap_or(fastest));
    }
}
