//! What the permutations need of a field besides its operators: lazy sums, S-boxes and cheap factors.

use core::ops::Add;

use bytemuck::Pod;

use crate::field::goldilocks::{P as GOLDILOCKS, Sum};
use crate::field::monty31::Monty31;
use crate::field::{Goldilocks, Ring};
use crate::word::{add_product, signed_product, split};

/// What a permutation does to an element of a field, or on the CPU to a vector of them.
pub trait Arithmetic: Pod {
    /// A sum of a few hundred elements at most, which a field may leave unreduced.
    type Sum: Copy + Add<Output = Self::Sum>;

    /// The element as the start of a sum.
    fn widen(self) -> Self::Sum;

    /// The value of a sum.
    fn reduce(sum: Self::Sum) -> Self;

    /// The sum of `elements`, of which there is at least one.
    #[inline(always)]
    fn total(elements: &[Self]) -> Self::Sum {
        (1..elements.len()).fold(elements[0].widen(), |sum, i| sum + elements[i].widen())
    }

    /// `sum + self * factor`.
    fn scale_onto(self, factor: Dyadic, sum: Self::Sum) -> Self;

    /// `(sum + constant)^DEGREE`, for a degree of 3 or 7.
    fn sbox<const DEGREE: u32>(sum: Self::Sum, constant: Self) -> Self;
}

/// A factor that needs no general multiplication.
#[derive(Clone, Copy, Debug)]
pub enum Dyadic {
    /// A whole number from -4 to 2^14, other than 0.
    Times(i32),
    /// `1 / 2^k`, where `2^k` divides `p - 1`.
    Over(u32),
    /// `-1 / 2^k`, likewise.
    MinusOver(u32),
}

impl Dyadic {
    /// The factor as a number below the prime `p`.
    pub const fn number(self, p: u64) -> u64 {
        match self {
            Self::Times(n) if n < 0 => p - n.unsigned_abs() as u64,
            Self::Times(n) => n as u64,
            Self::Over(k) => p - ((p - 1) >> k),
            Self::MinusOver(k) => (p - 1) >> k,
        }
    }

    /// The square modulo `p`, which must be such a factor too.
    pub const fn square(self, p: u64) -> Self {
        match self {
            Self::Times(n) => Self::Times(n * n),
            Self::Over(k) | Self::MinusOver(k) if 2 * k <= (p - 1).trailing_zeros() => Self::Over(2 * k),
            Self::Over(k) | Self::MinusOver(k) => Self::Times((((p - 1) >> k) as i32).pow(2)),
        }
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
            Dyadic::Times(n @ ..=2) => sum + times(n.unsigned_abs()),
            Dyadic::Times(n) => {
                // Shoup's estimate of `(self n + sum) / p`, which is less than 1.6 too small.
                let ratio = ((n as u64) << 32) / u64::from(P);
                let quotient = split(add_product(self.0, ratio as u32, (2 * sum.0).into())).1;
                let whole = self.0.wrapping_mul(n as u32).wrapping_add(sum.0);
                Self::below_twice(whole.wrapping_add(quotient.wrapping_mul(P.wrapping_neg())))
            }
            Dyadic::Over(k) => sum + parts(k).0 - parts(k).1,
            Dyadic::MinusOver(k) => sum - parts(k).0 + parts(k).1,
        }
    }

    #[inline(always)]
    fn sbox<const DEGREE: u32>(sum: Self, constant: Self) -> Self {
        Self::power_plus::<DEGREE>((sum.0 + constant.0).wrapping_sub(P) as i32, 0)
    }
}

impl<const P: u32> Monty31<P> {
    /// `x^DEGREE + addend / 2^32`, for a degree of 3 or 7, a word `x` in `-p..p`, and an addend below p.
    #[inline(always)]
    pub(super) fn power_plus<const DEGREE: u32>(x: i32, addend: u64) -> Self {
        let square = Self::product(x, x);
        let (a, b) = if DEGREE == 3 { (square, x) } else { (Self::product(square, square), Self::product(square, x)) };
        Self::from_signed(Self::divide(signed_product(a, b) + addend as i64))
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
        let sum = sum + const { Sum::new(GOLDILOCKS.wrapping_mul(4), 3) };
        // x / 2^k = (x >> k) - (x mod 2^k) (p - 1) / 2^k
        let parts = |k: u32| (self.0 >> k, (self.0 & ((1 << k) - 1)) * ((GOLDILOCKS - 1) >> k));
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
