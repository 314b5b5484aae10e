//! The CPU's vector units, found at run time. All the `unsafe` of the vector code is here.

#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_variables))]

use bytemuck::Pod;

/// A vector, seen as words of 32 bits or longs of 64. All arithmetic wraps.
pub trait Vector: Pod {
    fn splat32(word: u32) -> Self;
    fn splat64(long: u64) -> Self;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `!self & other`.
    fn not_and(self, other: Self) -> Self;

    fn add32(self, other: Self) -> Self;
    fn sub32(self, other: Self) -> Self;
    fn mul32(self, other: Self) -> Self;
    /// Unsigned.
    fn min32(self, other: Self) -> Self;
    fn shl32(self, bits: u32) -> Self;
    fn shr32(self, bits: u32) -> Self;
    /// Rotates each word to the right by one or two bytes.
    #[cfg_attr(optimised, inline(always))]
    fn rotate_bytes32(self, bytes: u32) -> Self {
        self.shr32(8 * bytes).or(self.shl32(32 - 8 * bytes))
    }

    fn add64(self, other: Self) -> Self;
    fn sub64(self, other: Self) -> Self;
    fn shl64(self, bits: u32) -> Self;
    fn shr64(self, bits: u32) -> Self;
    /// Ones where `self` is the greater as a signed long, and otherwise zeros.
    fn greater64(self, other: Self) -> Self;

    /// The whole product of the low words of each long.
    fn unsigned_product(self, other: Self) -> Self;
    /// The same of signed words.
    fn signed_product(self, other: Self) -> Self;

    /// The high word of each long, in both of its words. A shuffle does not compete with products, as a shift does.
    fn high_words(self) -> Self;
    /// The high words of `self` and `other` in turn.
    fn high_words_with(self, other: Self) -> Self;

    /// The words of `self` and `other` in turn.
    fn interleave32(self, other: Self) -> [Self; 2];
    /// The same of longs.
    fn interleave64(self, other: Self) -> [Self; 2];
    /// One of the three passes that transpose eight rows of words. Only the result after all three is defined.
    #[cfg_attr(optimised, inline(always))]
    fn transpose_step(self, other: Self, _pass: u32) -> [Self; 2] {
        self.interleave32(other)
    }
}

/// Transposes a matrix of words, or of longs, that has `height` rows, a power of two. Each pass moves one bit of an
/// element's row number to the bottom of its index.
#[cfg_attr(optimised, inline(always))]
pub fn transpose<V: Vector, const N: usize>(mut matrix: [V; N], height: usize, is_of_longs: bool) -> [V; N] {
    for pass in 0..height.ilog2() {
        let before = matrix;
        for i in 0..N / 2 {
            let a = before[i];
            let b = before[i + N / 2];
            [matrix[2 * i], matrix[2 * i + 1]] = match (is_of_longs, height) {
                (true, _) => a.interleave64(b),
                (false, 8) => a.transpose_step(b, pass),
                (false, _) => a.interleave32(b),
            };
        }
    }
    matrix
}

/// Work that can run on vectors of any width.
pub trait Job {
    /// Only what is inlined here is compiled for the vector unit, so mark all of it
    /// `#[cfg_attr(optimised, inline(always))]`. `build.rs` says why an unoptimised build must not inline it.
    fn run<V: Vector>(self);
}

/// A vector unit that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Simd(Unit);

#[derive(Clone, Copy, Debug)]
enum Unit {
    Avx512,
    Avx2,
    #[cfg(test)]
    Portable,
}

impl Simd {
    /// The widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let (has_avx512, has_avx2) = cfg_select! {
            target_arch = "x86_64" => (std::is_x86_feature_detected!("avx512f"), std::is_x86_feature_detected!("avx2")),
            _ => (false, false),
        };
        [has_avx512.then_some(Self(Unit::Avx512)), has_avx2.then_some(Self(Unit::Avx2))].into_iter().flatten()
    }

    /// The unit whose vectors have eight words.
    pub fn of_eight_words() -> Option<Self> {
        Self::available().find(|simd| matches!(simd.0, Unit::Avx2))
    }

    /// The available units, and last one of eight words in plain Rust, so that a test has at least one on any CPU.
    #[cfg(test)]
    pub fn under_test() -> impl Iterator<Item = Self> {
        Self::available().chain([Self(Unit::Portable)])
    }

    pub fn run(self, job: impl Job) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `available` makes this unit, and it found the feature.
            Unit::Avx512 => unsafe { x86::on_avx512(job) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: likewise.
            Unit::Avx2 => unsafe { x86::on_avx2(job) },
            #[cfg(not(target_arch = "x86_64"))]
            Unit::Avx512 | Unit::Avx2 => unreachable!("only x86-64 has these units"),
            #[cfg(test)]
            Unit::Portable => job.run::<super::portable_vector::Portable>(),
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::*;

    use bytemuck::{Pod, Zeroable};

    use super::{Job, Vector};

    #[target_feature(enable = "avx2")]
    pub fn on_avx2(job: impl Job) {
        job.run::<Avx2>();
    }

    #[target_feature(enable = "avx512f")]
    pub fn on_avx512(job: impl Job) {
        job.run::<Avx512>();
    }

    /// Defines a function that is one instruction. The compiler turns the products' intrinsics into `vpmullq` where the
    /// CPU has it, which takes three times as long. It also splits BLAKE3's shuffles of bytes into twice as many, which
    /// costs 4% on an EPYC.
    macro_rules! instruction {
        ($name:ident = $instruction:literal on $register:ty, $class:ident, $feature:literal) => {
            #[inline]
            #[target_feature(enable = $feature)]
            fn $name(mut a: $register, b: $register) -> $register {
                // SAFETY: it touches only its registers.
                unsafe {
                    core::arch::asm!(
                        concat!($instruction, " {0}, {1}, {2}"),
                        lateout($class) a, in($class) a, in($class) b, options(pure, nomem, nostack, preserves_flags)
                    );
                }
                a
            }
        };
    }
    instruction!(unsigned_256 = "vpmuludq" on __m256i, ymm_reg, "avx2");
    instruction!(signed_256 = "vpmuldq" on __m256i, ymm_reg, "avx2");
    instruction!(shuffle_256 = "vpshufb" on __m256i, ymm_reg, "avx2");
    instruction!(unsigned_512 = "vpmuludq" on __m512i, zmm_reg, "avx512f");
    instruction!(signed_512 = "vpmuldq" on __m512i, zmm_reg, "avx512f");

    /// Defines a private type, which other code meets only as the `V` of a job that one of the two
    /// functions above runs. So wherever its methods are called, the CPU has their instructions.
    macro_rules! vector {
        ($name:ident($register:ty): $($method:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {
            #[derive(Clone, Copy)]
            #[repr(transparent)]
            struct $name($register);

            // SAFETY: a register has no padding, and any bits are valid.
            unsafe impl Zeroable for $name {}
            // SAFETY: as above.
            unsafe impl Pod for $name {}

            impl Vector for $name {$(
                #[cfg_attr(optimised, inline(always))]
                fn $method($($argument: $type),*) -> $result {
                    // SAFETY: see the macro's documentation.
                    unsafe { $body }
                }
            )*}
        };
    }

    vector! { Avx2(__m256i):
        splat32(word: u32) -> Self = Self(_mm256_set1_epi32(word as i32));
        splat64(long: u64) -> Self = Self(_mm256_set1_epi64x(long as i64));
        and(self: Self, b: Self) -> Self = Self(_mm256_and_si256(self.0, b.0));
        or(self: Self, b: Self) -> Self = Self(_mm256_or_si256(self.0, b.0));
        xor(self: Self, b: Self) -> Self = Self(_mm256_xor_si256(self.0, b.0));
        not_and(self: Self, b: Self) -> Self = Self(_mm256_andnot_si256(self.0, b.0));
        add32(self: Self, b: Self) -> Self = Self(_mm256_add_epi32(self.0, b.0));
        sub32(self: Self, b: Self) -> Self = Self(_mm256_sub_epi32(self.0, b.0));
        mul32(self: Self, b: Self) -> Self = Self(_mm256_mullo_epi32(self.0, b.0));
        min32(self: Self, b: Self) -> Self = Self(_mm256_min_epu32(self.0, b.0));
        shl32(self: Self, bits: u32) -> Self = Self(_mm256_sllv_epi32(self.0, Self::splat32(bits).0));
        shr32(self: Self, bits: u32) -> Self = Self(_mm256_srlv_epi32(self.0, Self::splat32(bits).0));
        rotate_bytes32(self: Self, bytes: u32) -> Self = {
            let places = core::array::from_fn(|i| (i as u8 & 12) | (i as u8 + bytes as u8) & 3);
            Self(shuffle_256(self.0, bytemuck::must_cast::<[u8; 32], _>(places)))
        };
        add64(self: Self, b: Self) -> Self = Self(_mm256_add_epi64(self.0, b.0));
        sub64(self: Self, b: Self) -> Self = Self(_mm256_sub_epi64(self.0, b.0));
        shl64(self: Self, bits: u32) -> Self = Self(_mm256_sllv_epi64(self.0, Self::splat64(bits.into()).0));
        shr64(self: Self, bits: u32) -> Self = Self(_mm256_srlv_epi64(self.0, Self::splat64(bits.into()).0));
        greater64(self: Self, b: Self) -> Self = Self(_mm256_cmpgt_epi64(self.0, b.0));
        unsigned_product(self: Self, b: Self) -> Self = Self(unsigned_256(self.0, b.0));
        signed_product(self: Self, b: Self) -> Self = Self(signed_256(self.0, b.0));
        high_words(self: Self) -> Self = Self(_mm256_shuffle_epi32::<0xf5>(self.0));
        high_words_with(self: Self, b: Self) -> Self = Self(_mm256_blend_epi32::<0xaa>(self.high_words().0, b.0));
        interleave64(self: Self, b: Self) -> [Self; 2] = {
            let low = _mm256_unpacklo_epi64(self.0, b.0);
            let high = _mm256_unpackhi_epi64(self.0, b.0);
            [Self(_mm256_permute2x128_si256::<0x20>(low, high)), Self(_mm256_permute2x128_si256::<0x31>(low, high))]
        };
        interleave32(self: Self, b: Self) -> [Self; 2] = {
            let low = _mm256_unpacklo_epi32(self.0, b.0);
            let high = _mm256_unpackhi_epi32(self.0, b.0);
            [Self(_mm256_permute2x128_si256::<0x20>(low, high)), Self(_mm256_permute2x128_si256::<0x31>(low, high))]
        };
        // Only the first pass crosses the halves of a vector, which gains BLAKE3 7% on an EPYC.
        transpose_step(self: Self, b: Self, pass: u32) -> [Self; 2] = match pass {
            0 => [Self(_mm256_permute2x128_si256::<0x20>(self.0, b.0)), Self(_mm256_permute2x128_si256::<0x31>(self.0, b.0))],
            _ => [Self(_mm256_unpacklo_epi32(self.0, b.0)), Self(_mm256_unpackhi_epi32(self.0, b.0))],
        };
    }

    vector! { Avx512(__m512i):
        splat32(word: u32) -> Self = Self(_mm512_set1_epi32(word as i32));
        splat64(long: u64) -> Self = Self(_mm512_set1_epi64(long as i64));
        and(self: Self, b: Self) -> Self = Self(_mm512_and_si512(self.0, b.0));
        or(self: Self, b: Self) -> Self = Self(_mm512_or_si512(self.0, b.0));
        xor(self: Self, b: Self) -> Self = Self(_mm512_xor_si512(self.0, b.0));
        not_and(self: Self, b: Self) -> Self = Self(_mm512_andnot_si512(self.0, b.0));
        add32(self: Self, b: Self) -> Self = Self(_mm512_add_epi32(self.0, b.0));
        sub32(self: Self, b: Self) -> Self = Self(_mm512_sub_epi32(self.0, b.0));
        mul32(self: Self, b: Self) -> Self = Self(_mm512_mullo_epi32(self.0, b.0));
        min32(self: Self, b: Self) -> Self = Self(_mm512_min_epu32(self.0, b.0));
        shl32(self: Self, bits: u32) -> Self = Self(_mm512_sllv_epi32(self.0, Self::splat32(bits).0));
        shr32(self: Self, bits: u32) -> Self = Self(_mm512_srlv_epi32(self.0, Self::splat32(bits).0));
        add64(self: Self, b: Self) -> Self = Self(_mm512_add_epi64(self.0, b.0));
        sub64(self: Self, b: Self) -> Self = Self(_mm512_sub_epi64(self.0, b.0));
        shl64(self: Self, bits: u32) -> Self = Self(_mm512_sllv_epi64(self.0, Self::splat64(bits.into()).0));
        shr64(self: Self, bits: u32) -> Self = Self(_mm512_srlv_epi64(self.0, Self::splat64(bits.into()).0));
        greater64(self: Self, b: Self) -> Self = Self(_mm512_maskz_set1_epi64(_mm512_cmpgt_epi64_mask(self.0, b.0), -1));
        unsigned_product(self: Self, b: Self) -> Self = Self(unsigned_512(self.0, b.0));
        signed_product(self: Self, b: Self) -> Self = Self(signed_512(self.0, b.0));
        high_words(self: Self) -> Self = Self(_mm512_shuffle_epi32::<0xf5>(self.0));
        high_words_with(self: Self, b: Self) -> Self = Self(_mm512_mask_shuffle_epi32::<0xf5>(b.0, 0x5555, self.0));
        interleave64(self: Self, b: Self) -> [Self; 2] = {
            let low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
            let high = _mm512_add_epi64(low, _mm512_set1_epi64(4));
            [Self(_mm512_permutex2var_epi64(self.0, low, b.0)), Self(_mm512_permutex2var_epi64(self.0, high, b.0))]
        };
        interleave32(self: Self, b: Self) -> [Self; 2] = {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            [Self(_mm512_permutex2var_epi32(self.0, low, b.0)), Self(_mm512_permutex2var_epi32(self.0, high, b.0))]
        };
    }
}
