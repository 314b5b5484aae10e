//! The field of `p = 2^64 - 2^32 + 1`.
//!
//! With `f = 2^32`, `f^2 = f - 1`, so dividing by `f^2` takes only additions. For a product with the
//! words `w0..w3`, let `w0 + w1 = t + e f`. Then the product over `f^2` is
//! `(w3:w2) + w1 + e - (t + e) f`, plus `p` if that is negative. It is below `p` if `(w3:w2)` is.

use core::ops::Mul;

use bytemuck::{Pod, Zeroable};

use super::{Arithmetic, Dyadic, Field, FieldId};
use crate::message::Encoding;

#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "portable.rs")]
mod arithmetic;

pub use arithmetic::Sum;

/// The modulus.
pub const P: u64 = 0xffff_ffff_0000_0001;

/// An element, times 2^64. The word is always below [`P`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Goldilocks(u64);

impl Goldilocks {
    /// The element `value`, for constants.
    pub const fn new(value: u64) -> Self {
        Self((((value as u128) << 64) % P as u128) as u64)
    }

    /// A table of elements.
    pub const fn table<const N: usize, const M: usize>(values: [[u64; N]; M]) -> [[Self; N]; M] {
        let mut table = [[Self(0); N]; M];
        let mut i = 0;
        while i < N * M {
            table[i / N][i % N] = Self::new(values[i / N][i % N]);
            i += 1;
        }
        table
    }

    /// `word / 2^64`, for any word.
    #[inline(always)]
    pub fn leave_montgomery(word: u64) -> u64 {
        arithmetic::divide(word, 0)
    }

    /// `self * self`, with three multiplications of halves in place of four.
    #[inline(always)]
    pub fn square(self) -> Self {
        Self(arithmetic::square(self.0))
    }

    /// The dot product, with one reduction for all the terms.
    #[inline(always)]
    pub fn dot<const N: usize>(a: &[Self; N], b: &[Self; N]) -> Sum {
        let (low, high) = arithmetic::dot(a.map(|x| x.0), b.map(|x| x.0));
        high + Sum::new(Self::leave_montgomery(low), 0)
    }

    /// Applies a linear map with small whole coefficients, which sum to less than 2^9 in each row.
    ///
    /// The map runs three times, over limbs of 22 bits, in wrapping arithmetic that has no carries.
    #[inline(always)]
    pub fn map_limbs<const N: usize>(x: &[Self; N], map: impl Fn([i32; N]) -> [i32; N]) -> [Sum; N] {
        let limb = |shift: u32| map(x.map(|x| (x.0 >> shift) as i32 & 0x3f_ffff));
        let (low, middle, high) = (limb(0), limb(22), limb(44));
        core::array::from_fn(|i| {
            let [low, middle, high] = [low[i], middle[i], high[i]].map(|limb| u64::from(limb as u32));
            Sum::new(low + (middle << 22), 0) + Sum::new(high << 44, (high >> 20) as u32)
        })
    }
}

impl Mul for Goldilocks {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(arithmetic::multiply(self.0, other.0))
    }
}

impl Field for Goldilocks {
    const ID: FieldId = FieldId::Goldilocks;

    #[inline(always)]
    fn decode(word: u64, encoding: Encoding) -> Self {
        // One factor is below p, so the high half of the product is too.
        let factor = match encoding {
            Encoding::Montgomery => const { Self::new(1) },
            _ => const { Self::new(Self::new(1).0) },
        };
        Self(arithmetic::multiply(word, factor.0))
    }

    #[inline(always)]
    fn canonical(self) -> u64 {
        Self::leave_montgomery(self.0)
    }
}

impl Arithmetic for Goldilocks {
    type Sum = Sum;

    #[inline(always)]
    fn widen(self) -> Sum {
        Sum::new(self.0, 0)
    }

    #[inline(always)]
    fn reduce(sum: Sum) -> Self {
        Self(sum.reduce())
    }

    #[inline(always)]
    fn scale_onto(self, factor: Dyadic, sum: Sum) -> Self {
        // Adding 4p keeps every case positive.
        let sum = sum + const { Sum::new(P.wrapping_mul(4), 3) };
        // x / 2^k = (x >> k) - (x mod 2^k) (p - 1) / 2^k
        let parts = |k: u32| (self.0 >> k, (self.0 & ((1 << k) - 1)) * ((P - 1) >> k));
        let times = |n: u32| {
            let product = u128::from(self.0) * u128::from(n);
            if n == 3 {
                self.widen() + self.widen() + self.widen()
            } else {
                Sum::new(product as u64, (product >> 64) as u32)
            }
        };
        Self::reduce(match factor {
            Dyadic::Times(n) if n < 0 => sum - times(n.unsigned_abs()),
            Dyadic::Times(n) => sum + times(n.unsigned_abs()),
            Dyadic::Over(k) => sum + Sum::new(parts(k).0, 0) - Sum::new(parts(k).1, 0),
            Dyadic::MinusOver(k) => sum + Sum::new(parts(k).1, 0) - Sum::new(parts(k).0, 0),
        })
    }

    #[inline(always)]
    fn sbox<const DEGREE: u32>(sum: Sum, constant: Self) -> Self {
        let x = Self::reduce(sum + constant.widen());
        let square = x.square();
        if DEGREE == 3 { square * x } else { square.square() * (square * x) }
    }
}
