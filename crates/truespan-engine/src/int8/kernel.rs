//! Unsigned bytes times signed bytes, summed exactly in 32 bits, in each instruction set.
#![allow(unsafe_code, reason = "vector instructions, and no bounds checks in the inner loop")]

use std::sync::LazyLock;

use super::{BLOCK, Line, PANEL, ROWS, Sums};

/// A kernel that this CPU can run. Holding one is the proof that its instructions rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
enum Level {
    Portable,
    Avx2,
    AvxVnni,
    Avx512,
    Avx512Vnni,
    Amx,
}

/// A kernel that is ready on this thread.
pub(super) struct Session(Level, std::marker::PhantomData<*const ()>);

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
            levels.extend((vnni && super::amx::is_granted()).then_some(Level::Amx));
        }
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
            Level::Avx2 | Level::AvxVnni => unsafe { x86::narrow(work) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 | Level::Avx512Vnni | Level::Amx => unsafe { x86::wide(work) },
            _ => work(),
        }
    }

    pub(super) fn begin(self) -> Session {
        #[cfg(target_arch = "x86_64")]
        if self.0 == Level::Amx {
            // SAFETY: the level proves that tiles are granted.
            unsafe { super::amx::configure() };
        }
        Session(self.0, std::marker::PhantomData)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        if self.0 == Level::Amx {
            // SAFETY: as in `begin`.
            unsafe { super::amx::release() };
        }
    }
}

impl Session {
    /// The sums of at least the first `rows` rows of a strip, with a block of weights.
    pub fn multiply(&self, strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
        let steps = strip.len() / ROWS;
        assert!(
            rows <= ROWS && block.len() == steps * PANEL * (BLOCK / PANEL),
            "the factors do not fit each other"
        );
        // SAFETY: the level proves that the CPU has the instructions, and the shapes were just checked.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            match self.0 {
                Level::Portable => {}
                Level::Avx2 => return x86::avx2(strip, rows, block, sums),
                Level::AvxVnni => return x86::avx_vnni(strip, rows, block, sums),
                Level::Avx512 => return x86::avx512(strip, rows, block, sums),
                Level::Avx512Vnni => return x86::avx512_vnni(strip, rows, block, sums),
                Level::Amx => return super::amx::multiply(strip, block, sums),
            }
        }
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
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn, reason = "`Session::multiply` states the conditions")]
mod x86 {
    use std::arch::x86_64::*;
    use std::ops::Range;

    use super::{BLOCK, Line, PANEL, ROWS, Sums};

    #[target_feature(enable = "avx2")]
    pub fn narrow<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vl")]
    pub fn wide<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    /// The weights' scale keeps its 16-bit sums of pairs from saturating.
    #[target_feature(enable = "avx2")]
    pub unsafe fn avx2(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
        let splat = |quad| _mm256_set1_epi32(quad);
        tiles::<_, 4, 2>(strip, 0..rows, block, sums, splat, |sum, a, b| {
            _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1)))
        });
    }

    #[target_feature(enable = "avx2,avxvnni")]
    pub unsafe fn avx_vnni(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
        let splat = |quad| _mm256_set1_epi32(quad);
        tiles::<_, 4, 2>(strip, 0..rows, block, sums, splat, |sum, a, b| _mm256_dpbusd_avx_epi32(sum, a, b));
    }

    #[target_feature(enable = "avx512f,avx512bw")]
    pub unsafe fn avx512(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
        let splat = |quad| _mm512_set1_epi32(quad);
        tiles::<_, 4, 4>(strip, 0..rows, block, sums, splat, |sum, a, b| {
            _mm512_add_epi32(sum, _mm512_madd_epi16(_mm512_maddubs_epi16(a, b), _mm512_set1_epi16(1)))
        });
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub unsafe fn avx512_vnni(strip: &[Line], rows: usize, block: &[Line], sums: &mut Sums) {
        let splat = |quad| _mm512_set1_epi32(quad);
        let dot = |sum, a, b| _mm512_dpbusd_epi32(sum, a, b);
        // Six rows need the fewest loads for each product, but do not divide a strip.
        tiles::<_, 6, 4>(strip, 0..rows.min(24), block, sums, splat, dot);
        tiles::<_, 4, 4>(strip, 24..rows, block, sums, splat, dot);
    }

    /// `TALL` rows by `WIDE` vectors at a time, summed in registers. The last tile must end within [`ROWS`].
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the loops must unroll")]
    unsafe fn tiles<V: Copy, const TALL: usize, const WIDE: usize>(
        strip: &[Line],
        rows: Range<usize>,
        block: &[Line],
        Sums(out): &mut Sums,
        splat: impl Fn(i32) -> V,
        dot: impl Fn(V, V, V) -> V,
    ) {
        let (lanes, quads) = (size_of::<V>() / 4, strip.len() / ROWS * PANEL);
        for column in (0..BLOCK).step_by(WIDE * lanes) {
            let weights: [*const i32; WIDE] = std::array::from_fn(|vector| {
                let column = column + vector * lanes;
                block.as_ptr().add(column / PANEL * quads).cast::<i32>().add(column % PANEL)
            });
            for first in rows.clone().step_by(TALL) {
                let mut sums = [[std::mem::zeroed::<V>(); WIDE]; TALL];
                for step in 0..quads / PANEL {
                    let lines = strip.as_ptr().add(step * ROWS + first).cast::<i32>();
                    for quad in 0..PANEL {
                        let b =
                            weights.map(|start| start.add((step * PANEL + quad) * PANEL).cast::<V>().read());
                        for row in 0..TALL {
                            let a = splat(lines.add(row * PANEL + quad).read());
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
}
