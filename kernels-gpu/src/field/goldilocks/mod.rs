//! The field of `p = 2^64 - 2^32 + 1`.
//!
//! With `f = 2^32`, `f^2 = f - 1`, so dividing by `f^2` takes only additions. For a product with the
//! words `w0..w3`, let `w0 + w1 = t + e f`. Then the product over `f^2` is
//! `(w3:w2) + w1 + e - (t + e) f`, plus `p` if the sum is negative. It is below `p` if `(w3:w2)` is.

use core::fmt;
use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::{Field, FieldId, Ring, derived_operators, fermat_inverse};
use crate::message::Encoding;
use crate::word::{add_product, join, split};

#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "portable.rs")]
mod arithmetic;
pub mod dft;

pub use arithmetic::{Dot, Sum};

/// The modulus.
pub const P: u64 = 0xffff_ffff_0000_0001;

/// An element, times 2^64. The word is always below [`P`].
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Goldilocks(pub(crate) u64);

impl Goldilocks {
    /// Winterfell's root of unity of order 2^32. Plonky3's is [`Field::TWO_ADIC_ROOT`].
    pub const WINTERFELL_TWO_ADIC_ROOT: Self = Self::constant(7_277_203_076_849_721_926);

    /// The element `value`, for constants.
    pub const fn constant(value: u64) -> Self {
        Self((((value as u128) << 64) % P as u128) as u64)
    }

    /// A table of elements.
    pub const fn table<const N: usize, const M: usize>(values: [[u64; N]; M]) -> [[Self; N]; M] {
        let mut table = [[Self(0); N]; M];
        let mut i = 0;
        while i < N * M {
            table[i / N][i % N] = Self::constant(values[i / N][i % N]);
            i += 1;
        }
        table
    }

    /// `word / 2^64`, for any word.
    #[inline(always)]
    pub fn leave_montgomery(word: u64) -> u64 {
        arithmetic::divide(word, 0)
    }

    /// The dot product, with one reduction for all the terms.
    #[inline(always)]
    pub fn dot<const N: usize>(a: &[Self; N], b: &[Self; N]) -> Sum {
        Self::over_radix((0..N).fold(Dot::EMPTY, |sum, i| sum.add_product(a[i].0, b[i].0)))
    }

    /// A number that is congruent to `sum / 2^64`.
    #[inline(always)]
    fn over_radix(sum: Dot) -> Sum {
        let (low, high) = sum.split();
        high + Sum::new(Self::leave_montgomery(low), 0)
    }

    /// Applies a linear map with small whole coefficients, which sum to less than 2^9 in each row.
    ///
    /// The map runs three times, over limbs of 22 bits, in wrapping arithmetic that has no carries.
    #[inline(always)]
    pub fn map_limbs<const N: usize>(x: &[Self; N], map: impl Fn([i32; N]) -> [i32; N]) -> [Sum; N] {
        let limb = |shift: u32| map(x.map(|x| (x.0 >> shift) as i32 & 0x3f_ffff));
        let low = limb(0);
        let middle = limb(22);
        let high = limb(44);
        core::array::from_fn(|i| {
            let [low, middle, high] = [low[i], middle[i], high[i]].map(|limb| u64::from(limb as u32));
            Sum::new(low + (middle << 22), 0) + Sum::new(high << 44, (high >> 20) as u32)
        })
    }
}

impl Add for Goldilocks {
    type Output = Self;

    #[inline(always)]
    #[expect(clippy::suspicious_arithmetic_impl, reason = "a difference needs one correction, and a sum two")]
    fn add(self, other: Self) -> Self {
        Self(arithmetic::subtract(self.0, P - other.0))
    }
}

impl Sub for Goldilocks {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(arithmetic::subtract(self.0, other.0))
    }
}

impl Mul for Goldilocks {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(arithmetic::multiply(self.0, other.0))
    }
}

derived_operators!([] Goldilocks);

impl fmt::Debug for Goldilocks {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.canonical().fmt(f)
    }
}

impl Ring for Goldilocks {
    const ZERO: Self = Self(0);
    const ONE: Self = Self::constant(1);
    type Words = [u32; 2];

    /// `self * self`, with three multiplications of halves in place of four.
    #[inline(always)]
    fn square(self) -> Self {
        Self(arithmetic::square(self.0))
    }

    #[inline(always)]
    fn halve(self) -> Self {
        Self((self.0 >> 1) + if self.0 & 1 == 1 { P.div_ceil(2) } else { 0 })
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        fermat_inverse(self)
    }
}

impl Field for Goldilocks {
    const ID: FieldId = FieldId::Goldilocks;
    const MODULUS: u64 = P;
    const GENERATOR: u64 = 7;
    const TWO_ADIC_ROOT: Self = Self::constant(0x1856_29dc_da58_878c);

    #[inline(always)]
    fn new(value: u64) -> Self {
        Self::decode(value, Encoding::Unreduced)
    }

    #[inline(always)]
    fn from_raw(word: u64) -> Self {
        debug_assert!(word < P);
        Self(word)
    }

    #[inline(always)]
    fn raw(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn decode(word: u64, encoding: Encoding) -> Self {
        // One factor is below p, so the high half of the product is too.
        let factor = match encoding {
            Encoding::Montgomery => const { Self::constant(1) },
            _ => const { Self::constant(Self::constant(1).0) },
        };
        Self(arithmetic::multiply(word, factor.0))
    }

    #[inline(always)]
    fn canonical(self) -> u64 {
        Self::leave_montgomery(self.0)
    }

    #[inline(always)]
    fn times(self, factor: u16) -> Self {
        let (low, high) = split(self.0);
        let (w0, carry) = split(u64::from(low) * u64::from(factor));
        let (w1, w2) = split(add_product(high, factor.into(), carry.into()));
        match factor {
            1 => self,
            2 => self + self,
            _ => Self(Sum::new(join(w0, w1), w2).reduce()),
        }
    }

    type Dot = Dot;
    const EMPTY_DOT: Dot = Dot::EMPTY;

    #[inline(always)]
    fn dot_add(sum: Dot, a: Self, b: Self) -> Dot {
        sum.add_product(a.0, b.0)
    }

    #[inline(always)]
    fn dot_value(sum: Dot) -> Self {
        // The high part may reduce to p - 1, which `divide` does not take.
        Self(Self::over_radix(sum).reduce())
    }
}
