//! The vector instructions that the kernels use, chosen at run time.

use std::sync::LazyLock;

/// A set of instructions that this CPU has. Holding one is the proof that the kernels rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    /// Whatever the compiler makes of arrays of four.
    Portable,
    #[cfg(target_arch = "aarch64")]
    Neon,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    /// Every set that this CPU has, slowest first.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let further = [
            (Level::Avx2, is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")),
            (Level::Avx512, is_x86_feature_detected!("avx512f")),
        ];
        #[cfg(target_arch = "aarch64")]
        let further = [(Level::Neon, std::arch::is_aarch64_feature_detected!("neon"))];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let further: [(Level, bool); 0] = [];
        let further = further.into_iter().filter_map(|(level, is_there)| is_there.then_some(level));
        std::iter::once(Level::Portable).chain(further).map(Self).collect()
    }

    /// The fastest of them.
    pub fn best() -> Self {
        static BEST: LazyLock<Isa> = LazyLock::new(|| Isa::available().pop().unwrap_or(Isa(Level::Portable)));
        *BEST
    }

    pub(crate) fn level(self) -> Level {
        self.0
    }
}
