//! Unsigned bytes times signed bytes, summed exactly in 32 bits: the choice of an instruction set.
#![allow(unsafe_code, reason = "vector instructions")]

use std::sync::LazyLock;

use super::{Block, Token};
use crate::tiles::{Line, PANEL, ROWS, Sums, assert_fit};

/// A kernel that this CPU can run. Holding one is the proof that its instructions rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "each CPU has some")]
enum Level {
    Portable,
    NeonDot,
    Avx2,
    AvxVnni,
    Avx512,
    Avx512Vnni,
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
        let mut levels = vec![Level::Portable];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let (narrow, wide) = (has!("avx2"), has!("avx512bw") && has!("avx512vl"));
            let vnni = wide && has!("avx512vnni");
            levels.extend(narrow.then_some(Level::Avx2));
            levels.extend((narrow && has!("avxvnni")).then_some(Level::AvxVnni));
            levels.extend(wide.then_some(Level::Avx512));
            levels.extend(vnni.then_some(Level::Avx512Vnni));
            levels.extend((vnni && crate::amx::is_granted()).then_some(Level::Amx));
        }
        #[cfg(target_arch = "aarch64")]
        levels.extend(std::arch::is_aarch64_feature_detected!("dotprod").then_some(Level::NeonDot));
        levels.into_iter().map(Self).collect()
    }

    /// The fastest of them.
    pub fn best() -> Self {
        static BEST: LazyLock<Kernel> =
            LazyLock::new(|| Kernel::available().pop().unwrap_or(Kernel(Level::Portable)));
        *BEST
    }

    /// Whether it is faster than the f32 product.
    pub fn is_fast(self) -> bool {
        self.0 != Level::Portable
    }

    /// Runs plain loops that are inlined into `work` with the widest vectors that go with this kernel.
    #[inline(always)]
    pub(super) fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            // SAFETY: the level proves that the CPU has the instructions.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::AvxVnni => unsafe { crate::tiles::with_avx2(work) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 | Level::Avx512Vnni | Level::Amx => unsafe { crate::tiles::with_avx512(work) },
            _ => work(),
        }
    }

    /// Whether it sums groups in 16 bits. It then takes off each token's zero itself.
    pub fn sums_groups(self) -> bool {
        self.0 == Level::Avx2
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

impl Session {
    /// The sums of at least the `tokens` of a strip, with a block of weights. The next block is fetched meanwhile.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn multiply(&self, strip: &[Line], tokens: &[Token], [block, next]: [&Block; 2], sums: &mut Sums) {
        let (rows, lines) = (tokens.len(), &block.lines[..]);
        assert_fit(strip, rows, lines);
        // SAFETY: the level proves that the CPU has the instructions, and the shapes were just checked.
        unsafe {
            match self.level {
                #[cfg(target_arch = "aarch64")]
                Level::NeonDot => super::neon::multiply(strip, rows, block, sums),
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 => super::x86::avx2(strip, tokens, block, sums),
                #[cfg(target_arch = "x86_64")]
                Level::AvxVnni => super::x86::avx_vnni(strip, rows, lines, sums),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512 => super::x86::avx512(strip, rows, lines, sums),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512Vnni => super::x86::avx512_vnni(strip, rows, lines, next.lines.as_ptr(), sums),
                #[cfg(target_arch = "x86_64")]
                Level::Amx => crate::amx::multiply_int8(strip, lines, sums),
                _ => portable(strip, rows, lines, sums),
            }
        }
    }
}

fn portable(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
    let steps = strip.len() / ROWS;
    for (row, sums) in sums.0[..rows].iter_mut().enumerate() {
        for (sums, panel) in sums.as_chunks_mut::<PANEL>().0.iter_mut().zip(block.chunks(steps * PANEL)) {
            let quads = strip[row..].iter().step_by(ROWS).flat_map(|line| line.0.as_chunks::<4>().0);
            let mut products = [0; 64];
            for (quad, Line(weights)) in quads.zip(panel) {
                for (product, (&a, &b)) in
                    products.iter_mut().zip([*quad; PANEL].as_flattened().iter().zip(weights))
                {
                    *product += i32::from(i16::from(a) * i16::from(b as i8));
                }
            }
            *sums = std::array::from_fn(|column| products[4 * column..][..4].iter().sum());
        }
    }
}
