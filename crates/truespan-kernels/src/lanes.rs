//! One vector register of floats, in each instruction set.
#![allow(unsafe_code, reason = "vector instructions")]

/// Each method needs a CPU with the type's instructions, and each pointer must cover the values named.
pub(crate) trait Lanes: Copy {
    const COUNT: usize;

    unsafe fn splat(value: f32) -> Self;
    unsafe fn load(from: *const f32) -> Self;
    /// The lanes from `count` on are zero, and their memory is not read.
    unsafe fn load_first(from: *const f32, count: usize) -> Self;
    unsafe fn store_first(self, to: *mut f32, count: usize);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self;
}

/// Asks for a cache line. Any address will do.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T1);
    }
}

#[allow(unsafe_op_in_unsafe_fn, reason = "the trait states the conditions")]
impl Lanes for [f32; 4] {
    const COUNT: usize = 4;

    #[inline(always)]
    unsafe fn splat(value: f32) -> Self {
        [value; 4]
    }

    #[inline(always)]
    unsafe fn load(from: *const f32) -> Self {
        from.cast::<Self>().read()
    }

    #[inline(always)]
    unsafe fn load_first(from: *const f32, count: usize) -> Self {
        std::array::from_fn(|lane| if lane < count { *from.add(lane) } else { 0.0 })
    }

    #[inline(always)]
    unsafe fn store_first(self, to: *mut f32, count: usize) {
        to.copy_from_nonoverlapping(self.as_ptr(), count);
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        std::array::from_fn(|lane| self[lane] + other[lane])
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self {
        // Without the instruction, `f32::mul_add` is a slow call.
        std::array::from_fn(|lane| self[lane] * factor[lane] + term[lane])
    }
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_op_in_unsafe_fn, reason = "the trait states the conditions")]
mod neon {
    use std::arch::aarch64::*;

    use super::Lanes;

    impl Lanes for float32x4_t {
        const COUNT: usize = 4;

        #[inline(always)]
        unsafe fn splat(value: f32) -> Self {
            vdupq_n_f32(value)
        }

        #[inline(always)]
        unsafe fn load(from: *const f32) -> Self {
            vld1q_f32(from)
        }

        #[inline(always)]
        unsafe fn load_first(from: *const f32, count: usize) -> Self {
            if count == 4 { vld1q_f32(from) } else { vld1q_f32(<[f32; 4]>::load_first(from, count).as_ptr()) }
        }

        #[inline(always)]
        unsafe fn store_first(self, to: *mut f32, count: usize) {
            if count == 4 {
                vst1q_f32(to, self)
            } else {
                std::mem::transmute::<Self, [f32; 4]>(self).store_first(to, count)
            }
        }

        #[inline(always)]
        unsafe fn add(self, other: Self) -> Self {
            vaddq_f32(self, other)
        }

        #[inline(always)]
        unsafe fn mul_add(self, factor: Self, term: Self) -> Self {
            vfmaq_f32(term, self, factor)
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn, reason = "the trait states the conditions")]
mod x86 {
    use std::arch::x86_64::*;

    use super::Lanes;

    #[inline(always)]
    unsafe fn first_of_eight(count: usize) -> __m256i {
        _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
    }

    impl Lanes for __m256 {
        const COUNT: usize = 8;

        #[inline(always)]
        unsafe fn splat(value: f32) -> Self {
            _mm256_set1_ps(value)
        }

        #[inline(always)]
        unsafe fn load(from: *const f32) -> Self {
            _mm256_loadu_ps(from)
        }

        #[inline(always)]
        unsafe fn load_first(from: *const f32, count: usize) -> Self {
            if count == 8 { Self::load(from) } else { _mm256_maskload_ps(from, first_of_eight(count)) }
        }

        #[inline(always)]
        unsafe fn store_first(self, to: *mut f32, count: usize) {
            // A masked store is slow on AMD's CPUs.
            if count == 8 {
                _mm256_storeu_ps(to, self)
            } else {
                _mm256_maskstore_ps(to, first_of_eight(count), self)
            }
        }

        #[inline(always)]
        unsafe fn add(self, other: Self) -> Self {
            _mm256_add_ps(self, other)
        }

        #[inline(always)]
        unsafe fn mul_add(self, factor: Self, term: Self) -> Self {
            _mm256_fmadd_ps(self, factor, term)
        }
    }

    impl Lanes for __m512 {
        const COUNT: usize = 16;

        #[inline(always)]
        unsafe fn splat(value: f32) -> Self {
            _mm512_set1_ps(value)
        }

        #[inline(always)]
        unsafe fn load(from: *const f32) -> Self {
            _mm512_loadu_ps(from)
        }

        #[inline(always)]
        unsafe fn load_first(from: *const f32, count: usize) -> Self {
            _mm512_maskz_loadu_ps(((1_u32 << count) - 1) as u16, from)
        }

        #[inline(always)]
        unsafe fn store_first(self, to: *mut f32, count: usize) {
            _mm512_mask_storeu_ps(to, ((1_u32 << count) - 1) as u16, self);
        }

        #[inline(always)]
        unsafe fn add(self, other: Self) -> Self {
            _mm512_add_ps(self, other)
        }

        #[inline(always)]
        unsafe fn mul_add(self, factor: Self, term: Self) -> Self {
            _mm512_fmadd_ps(self, factor, term)
        }
    }
}
