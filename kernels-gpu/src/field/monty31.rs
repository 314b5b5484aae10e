//! Fields of a prime just below 2^31.
//!
//! A value in `0..2p` is reduced by `min(x, x - p)` in wrapping arithmetic, which is one instruction
//! on Hopper and two on older cards.

use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::{Arithmetic, Dyadic, Field, FieldId};
use crate::message::Encoding;
use crate::word::{add_signed_product, add32_on_alu, signed_product};

/// The field of `2^31 - 2^27 + 1`.
pub type BabyBear = Monty31<0x7800_0001>;
/// The field of `2^31 - 2^24 + 1`.
pub type KoalaBear = Monty31<0x7f00_0001>;

/// An element, times 2^32. The word is always below `P`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Monty31<const P: u32>(u32);

impl<const P: u32> Monty31<P> {
    /// The prime.
    pub const MODULUS: u32 = P;
    /// `1 / p mod 2^32`: since `(p - 1)^2` is a multiple of 2^32, it is `2 - p`.
    const INVERSE: u32 = {
        assert!(P < 1 << 31 && P % (1 << 16) == 1);
        2u32.wrapping_sub(P)
    };
    const R: u32 = ((1 << 32) % P as u64) as u32;
    const R_SQUARED: u32 = ((1 << 64) % P as u128) as u32;

    /// The Montgomery word.
    #[inline(always)]
    pub fn raw(self) -> u32 {
        self.0
    }

    /// `x mod p`, for `x` in `0..2p`.
    #[inline(always)]
    fn below_twice(x: u32) -> Self {
        Self(x.min(x.wrapping_sub(P)))
    }

    /// `x mod p`, for `x` in `-p..p`.
    #[inline(always)]
    fn from_signed(x: i32) -> Self {
        debug_assert!((-(P as i32)..P as i32).contains(&x));
        Self((x as u32).min((x as u32).wrapping_add(P)))
    }

    /// `a b / 2^32`, in `-p..p` if `|a b| <= 2^31 p`. So products chain with no correction between.
    #[inline(always)]
    fn product(a: i32, b: i32) -> i32 {
        let wide = signed_product(a, b);
        add_signed_product((wide as u32).wrapping_mul(Self::INVERSE) as i32, -(P as i32), wide)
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

impl<const P: u32> Field for Monty31<P> {
    const ID: FieldId = if P == BabyBear::MODULUS { FieldId::BabyBear } else { FieldId::KoalaBear };

    #[inline(always)]
    fn decode(word: u64, encoding: Encoding) -> Self {
        let factor = if encoding == Encoding::Montgomery { Self::R } else { Self::R_SQUARED };
        // Unsigned, so that any word will do: both high halves are below p.
        let wide = u64::from(word as u32) * u64::from(factor);
        let multiple = u64::from((wide as u32).wrapping_mul(Self::INVERSE)) * u64::from(P);
        Self((wide >> 32) as u32) - Self((multiple >> 32) as u32)
    }

    #[inline(always)]
    fn canonical(self) -> u64 {
        (self * Self(1)).0.into()
    }
}

impl<const P: u32> Arithmetic for Monty31<P> {
    type Sum = Self;

    #[inline(always)]
    fn widen(self) -> Self {
        self
    }

    #[inline(always)]
    fn reduce(sum: Self) -> Self {
        sum
    }

    /// In BabyBear, whose S-box is `x^7`, this gains 5% for rows on an H100.
    #[inline(always)]
    fn add_beside_sbox(a: Self, b: Self) -> Self {
        if P == BabyBear::MODULUS { Self::below_twice(add32_on_alu(a.0, b.0)) } else { a + b }
    }

    /// Sixteen elements need one reduction: taking off p for each 2^31 leaves less than 2p.
    #[inline(always)]
    fn total(elements: &[Self]) -> Self {
        const { assert!(P > 15 << 27) };
        let word = |i: usize| elements.get(i).map_or(0, |x| x.0);
        let sixteen = |first: usize| {
            let sum: u64 = (0..8).map(|i| u64::from(word(first + 2 * i) + word(first + 2 * i + 1))).sum();
            Self::below_twice((sum as u32).wrapping_sub(((sum >> 31) as u32).wrapping_mul(P)))
        };
        (1..elements.len().div_ceil(16)).fold(sixteen(0), |sum, i| sum + sixteen(16 * i))
    }

    #[inline(always)]
    fn scale_onto(self, factor: Dyadic, sum: Self) -> Self {
        // x / 2^k = (x >> k) - (x mod 2^k) (p - 1) / 2^k, and both terms are below p.
        let parts = |k: u32| (Self(self.0 >> k), Self((self.0 & ((1 << k) - 1)) * ((P - 1) >> k)));
        let times = |n: u32| match n {
            1 => self,
            2 => self + self,
            3 => self + self + self,
            _ => (self + self) + (self + self),
        };
        match factor {
            Dyadic::Times(n) if n < 0 => sum - times(n.unsigned_abs()),
            Dyadic::Times(n) => sum + times(n.unsigned_abs()),
            Dyadic::Over(k) => sum + parts(k).0 - parts(k).1,
            Dyadic::MinusOver(k) => sum - parts(k).0 + parts(k).1,
        }
    }

    #[inline(always)]
    fn sbox<const DEGREE: u32>(sum: Self, constant: Self) -> Self {
        let x = (sum.0 + constant.0).wrapping_sub(P) as i32;
        let square = Self::product(x, x);
        let cube = Self::product(square, x);
        Self::from_signed(if DEGREE == 3 { cube } else { Self::product(Self::product(square, square), cube) })
    }
}
