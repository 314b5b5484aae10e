//! Goldilocks arithmetic in plain Rust. `ptx.rs` has the same functions as carry chains.

use core::ops::{Add, Sub};

use super::P;

/// `2^64 mod p`.
const EPSILON: u64 = P.wrapping_neg();

/// A number below 2^95.
#[derive(Clone, Copy)]
pub struct Sum(u128);

impl Sum {
    /// `low + high * 2^64`.
    #[inline(always)]
    pub const fn new(low: u64, high: u32) -> Self {
        Self(low as u128 | (high as u128) << 64)
    }

    /// The remainder modulo p.
    #[inline(always)]
    pub(crate) fn reduce(self) -> u64 {
        debug_assert!(self.0 >> 95 == 0);
        // Subtract p once more than there are 2^64s, and add it back if that was too often.
        let (rest, fits) = (self.0 as u64).overflowing_add(((self.0 >> 64) as u64 + 1) * EPSILON);
        rest.wrapping_sub(if fits { 0 } else { EPSILON })
    }
}

impl Add for Sum {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Sum {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// A sum of up to 2^31 products of words.
#[derive(Clone, Copy)]
pub struct Dot {
    low: u128,
    carries: u32,
}

impl Dot {
    pub(super) const EMPTY: Self = Self { low: 0, carries: 0 };

    /// `self + a * b`.
    #[inline(always)]
    pub(super) fn add_product(self, a: u64, b: u64) -> Self {
        let (low, carry) = self.low.overflowing_add(u128::from(a) * u128::from(b));
        Self { low, carries: self.carries + u32::from(carry) }
    }

    /// The low 64 bits, and the rest.
    #[inline(always)]
    pub(super) fn split(self) -> (u64, Sum) {
        (self.low as u64, Sum::new((self.low >> 64) as u64, self.carries))
    }
}

/// `a - b mod p`, where `a` is below p and `b` is at most p.
#[inline(always)]
pub fn subtract(a: u64, b: u64) -> u64 {
    let (rest, negative) = a.overflowing_sub(b);
    rest.wrapping_sub(0u32.wrapping_sub(negative.into()).into())
}

/// `(high:low) / 2^64 mod p`, for `high` below p - 1, as in any product with one factor below p. At p - 1, the carry
/// chain in `ptx.rs` can overflow.
#[inline(always)]
pub fn divide(low: u64, high: u64) -> u64 {
    debug_assert!(high < P - 1);
    let (t, e) = low.overflowing_add(low << 32);
    subtract(high, t.wrapping_sub(t >> 32).wrapping_sub(e.into()))
}

/// `a b / 2^64 mod p`, where one factor is below p.
#[inline(always)]
pub fn multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    divide(product as u64, (product >> 64) as u64)
}

#[inline(always)]
pub fn square(a: u64) -> u64 {
    multiply(a, a)
}
