//! Intel's tile unit, which has no stable intrinsics.
#![allow(unsafe_code, reason = "tile instructions")]

use std::arch::asm;

use crate::tiles::{BLOCK, Line, PANEL, ROWS, Sums};

/// Whether the CPU has int8 and bf16 tiles, and the system lets this process use them.
pub(crate) fn is_granted() -> bool {
    const BF16_TILE_AND_INT8: u32 = 0b1101 << 22;
    #[cfg(target_os = "linux")]
    let ask = || {
        let (request_permission, tile_data): (libc::c_long, libc::c_long) = (0x1023, 18);
        // SAFETY: this request takes no pointer.
        unsafe { libc::syscall(libc::SYS_arch_prctl, request_permission, tile_data) == 0 }
    };
    #[cfg(not(target_os = "linux"))]
    let ask = || false;
    std::arch::x86_64::__cpuid_count(7, 0).edx & BF16_TILE_AND_INT8 == BF16_TILE_AND_INT8 && ask()
}

/// This thread's tiles, each 16 rows of 64 bytes, until it is dropped.
pub(crate) struct Tiles(std::marker::PhantomData<*const ()>);

/// # Safety
/// Tiles must be granted, and this thread must hold no others.
pub(crate) unsafe fn configure() -> Tiles {
    let mut layout = Line([0; 64]);
    layout.0[0] = 1;
    for tile in 0..8 {
        (layout.0[16 + 2 * tile], layout.0[48 + tile]) = (64, 16);
    }
    // SAFETY: it reads 64 bytes.
    unsafe { asm!("ldtilecfg [{}]", in(reg) &layout, options(nostack, readonly)) };
    Tiles(std::marker::PhantomData)
}

impl Drop for Tiles {
    /// Spares the system saving the tiles at each switch of threads.
    fn drop(&mut self) {
        // SAFETY: tiles are granted, and the compiler keeps nothing in them.
        unsafe { asm!("tilerelease", options(nostack, nomem)) };
    }
}

macro_rules! multiply_with {
    ($name:ident, $product:literal) => {
        /// Two tiles of rows by two of columns at a time. The weights pass the first-level cache by, so the strip stays there.
        ///
        /// # Safety
        /// The tiles must be configured, and `block` must be as deep as `strip`.
        pub(crate) unsafe fn $name(strip: &[Line], block: &[Line], sums: &mut Sums) {
            let steps = strip.len() / ROWS;
            for (pair, panels) in block.chunks_exact(2 * steps * PANEL).enumerate() {
                // SAFETY: each step reads 32 lines of the strip and 16 of each panel, and the stores fill 32 columns of `sums`.
                unsafe {
                    asm!(
                        "tilezero tmm0", "tilezero tmm1", "tilezero tmm2", "tilezero tmm3",
                        "2:",
                        "tileloadd tmm4, [{a} + {line}]",
                        "tileloaddt1 tmm6, [{left} + {line}]",
                        concat!($product, " tmm0, tmm4, tmm6"),
                        "tileloaddt1 tmm7, [{right} + {line}]",
                        concat!($product, " tmm1, tmm4, tmm7"),
                        "tileloadd tmm5, [{a} + {line} + 1024]",
                        concat!($product, " tmm2, tmm5, tmm6"),
                        concat!($product, " tmm3, tmm5, tmm7"),
                        "add {a}, 2048", "add {left}, 1024", "add {right}, 1024",
                        "dec {steps}", "jnz 2b",
                        "tilestored [{out} + {row}], tmm0",
                        "tilestored [{out} + {row} + 64], tmm1",
                        "tilestored [{out} + {row} + {lower}], tmm2",
                        "tilestored [{out} + {row} + {lower} + 64], tmm3",
                        a = inout(reg) strip.as_ptr() => _,
                        left = inout(reg) panels.as_ptr() => _,
                        right = inout(reg) panels[steps * PANEL..].as_ptr() => _,
                        steps = inout(reg) steps => _,
                        out = in(reg) sums.0.as_mut_ptr().cast::<i32>().add(2 * PANEL * pair),
                        line = in(reg) size_of::<Line>(),
                        row = in(reg) size_of::<[i32; BLOCK]>(),
                        lower = const 16 * size_of::<[i32; BLOCK]>(),
                        out("tmm0") _, out("tmm1") _, out("tmm2") _, out("tmm3") _,
                        out("tmm4") _, out("tmm5") _, out("tmm6") _, out("tmm7") _,
                        options(nostack),
                    );
                }
            }
        }
    };
}

multiply_with!(multiply_int8, "tdpbusd");
multiply_with!(multiply_bf16, "tdpbf16ps");
