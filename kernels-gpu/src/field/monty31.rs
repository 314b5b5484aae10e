//! Fields of a prime just below 2^31.
//!
//! A value in `0..2p` is reduced by `min(x, x - p)` in wrapping arithmetic, which is one instruction
//! on Hopper and two on older cards.

use core::fmt;
use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::{Field, FieldId, Ring, derived_operators, fermat_inverse};
use crate::message::Encoding;
use crate::word::{add_product, add_signed_product, high_product, join, signed_product, split};

/// The field of `2^31 - 2^27 + 1`.
pub type BabyBear = Monty31<0x7800_0001>;
/// The field of `2^31 - 2^24 + 1`.
pub type KoalaBear = Monty31<0x7f00_0001>;

/// What sets one of these fields apart, besides its modulus. See [`Field`] for each item.
pub trait Prime {
    /// The field, as a value.
    const FIELD: FieldId;
    /// The generator of the multiplicative group.
    const PRIMITIVE_ROOT: u32;
    /// The root of unity whose order is the largest power of two, as a number.
    const ROOT_OF_UNITY: u32;
}

impl Prime for BabyBear {
    const FIELD: FieldId = FieldId::BabyBear;
    const PRIMITIVE_ROOT: u32 = 31;
    const ROOT_OF_UNITY: u32 = 0x1a42_7a41;
}

impl Prime for KoalaBear {
    const FIELD: FieldId = FieldId::KoalaBear;
    const PRIMITIVE_ROOT: u32 = 3;
    const ROOT_OF_UNITY: u32 = 0x6ac4_9f88;
}

/// An element, times 2^32. The word is below `P`, except between Poseidon2's full rounds, where it is signed.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Monty31<const P: u32>(pub(crate) u32);

impl<const P: u32> Monty31<P> {
    /// `1 / p mod 2^32`: since `(p - 1)^2` is a multiple of 2^32, it is `2 - p`.
    const INVERSE: u32 = {
        assert!(P < 1 << 31 && P % (1 << 16) == 1);
        2u32.wrapping_sub(P)
    };
    const R: u32 = ((1 << 32) % P as u64) as u32;

    /// The element `value`, for constants.
    pub const fn constant(value: u32) -> Self {
        Self((((value as u64) << 32) % P as u64) as u32)
    }

    /// `x mod p`, for `x` in `0..2p`.
    #[inline(always)]
    pub(crate) fn below_twice(x: u32) -> Self {
        Self(x.min(x.wrapping_sub(P)))
    }

    /// `x mod p`, for `x` in `-p..p`.
    #[inline(always)]
    pub(crate) fn from_signed(x: i32) -> Self {
        debug_assert!((-(P as i32)..P as i32).contains(&x));
        Self((x as u32).min((x as u32).wrapping_add(P)))
    }

    /// `a b / 2^32`, in `-p..p` if `|a b| <= 2^31 p`. So products chain with no correction between.
    #[inline(always)]
    pub(crate) fn product(a: i32, b: i32) -> i32 {
        Self::divide(signed_product(a, b))
    }

    /// `wide / 2^32`, likewise.
    #[inline(always)]
    pub(crate) fn divide(wide: i64) -> i32 {
        add_signed_product((wide as u32).wrapping_mul(Self::INVERSE) as i32, -(P as i32), wide)
    }

    /// `sum` modulo `p 2^32`, for a sum below `2p 2^32`.
    #[inline(always)]
    fn trim(sum: u64) -> u64 {
        let (low, high) = split(sum);
        join(low, Self::below_twice(high).0)
    }
}

impl<const P: u32> Add for Monty31<P> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::below_twice(self.0 + other.0)
    }
}

impl<const P: u32> Sub for Monty31<P> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::from_signed(self.0 as i32 - other.0 as i32)
    }
}

impl<const P: u32> Mul for Monty31<P> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::from_signed(Self::product(self.0 as i32, other.0 as i32))
    }
}

derived_operators!([const P: u32] Monty31<P>);

impl<const P: u32> fmt::Debug for Monty31<P> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (*self * Self(1)).0.fmt(f)
    }
}

impl<const P: u32> Ring for Monty31<P>
where
    Self: Prime,
{
    const ZERO: Self = Self(0);
    const ONE: Self = Self(Self::R);
    type Words = [u32; 1];

    #[inline(always)]
    fn halve(self) -> Self {
        Self((self.0 + (self.0 & 1) * P) >> 1)
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        fermat_inverse(self)
    }
}

impl<const P: u32> Field for Monty31<P>
where
    Self: Prime,
{
    const ID: FieldId = Self::FIELD;
    const MODULUS: u64 = P as u64;
    const GENERATOR: u64 = Self::PRIMITIVE_ROOT as u64;
    const TWO_ADIC_ROOT: Self = Self::constant(Self::ROOT_OF_UNITY);

    #[inline(always)]
    fn new(value: u64) -> Self {
        Self::decode(value % Self::MODULUS, Encoding::Canonical)
    }

    #[inline(always)]
    fn from_raw(word: u64) -> Self {
        debug_assert!(word < Self::MODULUS);
        Self(word as u32)
    }

    #[inline(always)]
    fn raw(self) -> u64 {
        self.0.into()
    }

    #[inline(always)]
    fn decode(word: u64, encoding: Encoding) -> Self {
        // Shoup's product, which takes any word.
        let with_ratio = |factor: u32| (factor, ((u64::from(factor) << 32) / Self::MODULUS) as u32);
        let (factor, ratio) = if encoding == Encoding::Montgomery { with_ratio(1) } else { with_ratio(Self::R) };
        let multiple = high_product(word as u32, ratio).wrapping_mul(P.wrapping_neg());
        Self::below_twice((word as u32).wrapping_mul(factor).wrapping_add(multiple))
    }

    #[inline(always)]
    fn canonical(self) -> u64 {
        (self * Self(1)).0.into()
    }

    #[inline(always)]
    fn times(self, factor: u16) -> Self {
        // Shoup's estimate of `self * factor / p`, which is at most 1 too small.
        let quotient = high_product(self.0, ((u64::from(factor) << 32) / Self::MODULUS) as u32);
        match factor {
            1 => self,
            2 => self + self,
            _ => Self::below_twice(self.0.wrapping_mul(factor.into()).wrapping_sub(quotient.wrapping_mul(P))),
        }
    }

    /// The sum of the products of the Montgomery words, modulo `p 2^32`. A product is below `p 2^31`, so one
    /// subtraction from the high word is enough after each, or after each two.
    type Dot = u64;
    const EMPTY_DOT: u64 = 0;

    #[inline(always)]
    fn dot_add(sum: u64, a: Self, b: Self) -> u64 {
        Self::trim(add_product(a.0, b.0, sum))
    }

    #[inline(always)]
    fn dot_value(sum: u64) -> Self {
        // This multiple of p clears the low word. It is below `p 2^32` too.
        let multiplier = (sum as u32).wrapping_mul(Self::INVERSE.wrapping_neg());
        Self::below_twice(split(add_product(multiplier, P, sum)).1)
    }

    #[inline(always)]
    fn sum_of_products<const N: usize>(a: [Self; N], b: [Self; N]) -> Self {
        let mut sum = 0;
        for i in 0..N {
            sum = add_product(a[i].0, b[i].0, sum);
            // The sum starts at 0, which leaves room for two more products.
            if i >= 2 && (i % 2 == 1 || i == N - 1) {
                sum = Self::trim(sum);
            }
        }
        Self::dot_value(sum)
    }
}
