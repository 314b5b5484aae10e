//! A [`Vector`] in plain Rust, so that the tests reach the vector code on any CPU.
//!
//! Its operations are calls, because a permutation with eight lanes of each inlined is slow to compile.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable, must_cast};

use super::vector::Vector;

/// As wide as an AVX2 vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Portable([u64; 4]);

impl Portable {
    fn words(self) -> [u32; 8] {
        must_cast(self)
    }

    fn zip32(self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        must_cast::<[u32; 8], _>(from_fn(|i| operation(self.words()[i], other.words()[i])))
    }

    fn zip64(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|i| operation(self.0[i], other.0[i])))
    }
}

macro_rules! lane_by_lane {
    ($($method:ident = $zip:ident($operation:expr);)*) => {$(
        #[inline(never)]
        fn $method(self, other: Self) -> Self {
            self.$zip(other, $operation)
        }
    )*};
}

/// As in the CPU's instructions, a shift by the whole width or more gives 0.
macro_rules! shifts {
    ($($method:ident = $zip:ident($shift:ident);)*) => {$(
        #[inline(never)]
        fn $method(self, bits: u32) -> Self {
            self.$zip(self, |a, _| a.$shift(bits))
        }
    )*};
}

impl Vector for Portable {
    fn splat32(word: u32) -> Self {
        must_cast([word; 8])
    }

    fn splat64(long: u64) -> Self {
        Self([long; 4])
    }

    lane_by_lane! {
        and = zip64(|a, b| a & b);
        or = zip64(|a, b| a | b);
        xor = zip64(|a, b| a ^ b);
        not_and = zip64(|a, b| !a & b);
        add32 = zip32(u32::wrapping_add);
        sub32 = zip32(u32::wrapping_sub);
        mul32 = zip32(u32::wrapping_mul);
        min32 = zip32(u32::min);
        high_words_with = zip64(|a, b| a >> 32 | b >> 32 << 32);
        add64 = zip64(u64::wrapping_add);
        sub64 = zip64(u64::wrapping_sub);
        greater64 = zip64(|a, b| if a as i64 > b as i64 { u64::MAX } else { 0 });
        unsigned_product = zip64(|a, b| u64::from(a as u32) * u64::from(b as u32));
        signed_product = zip64(|a, b| (i64::from(a as i32) * i64::from(b as i32)) as u64);
    }

    shifts! {
        shl32 = zip32(unbounded_shl);
        shr32 = zip32(unbounded_shr);
        shl64 = zip64(unbounded_shl);
        shr64 = zip64(unbounded_shr);
    }

    fn high_words(self) -> Self {
        self.high_words_with(self)
    }

    fn interleave64(self, other: Self) -> [Self; 2] {
        must_cast::<[u64; 8], _>(from_fn(|i| [self, other][i % 2].0[i / 2]))
    }

    fn interleave32(self, other: Self) -> [Self; 2] {
        must_cast::<[u32; 16], _>(from_fn(|i| [self, other][i % 2].words()[i / 2]))
    }
}
