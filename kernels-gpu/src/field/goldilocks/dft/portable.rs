//! The sums of a short transform, in plain Rust. `ptx.rs` computes the same numbers with carry chains.

use core::ops::{Add, Sub};

use crate::field::goldilocks::{P, Sum};
use crate::word::{Words, split};

const F: i128 = 1 << 32;

/// A number between -2^95 and 2^95.
#[derive(Clone, Copy)]
pub struct Signed(i128);

impl Signed {
    /// `x + 64 p`.
    #[inline(always)]
    pub fn raised(x: [u32; 2]) -> Self {
        Self(i128::from(x.long(0)) + 64 * i128::from(P))
    }

    /// A number congruent to `a b / 2^64`, and between -2^64 and 2^64.
    #[inline(always)]
    pub fn product(a: [u32; 2], b: [u32; 2]) -> Self {
        let product = u128::from(a.long(0)) * u128::from(b.long(0));
        let (w0, w1) = split(product as u64);
        let (t, e) = w0.overflowing_add(w1);
        Self((product >> 64) as i128 + i128::from(w1) + i128::from(e) - (i128::from(t) + i128::from(e)) * F)
    }

    /// A number congruent to `self 2^bits`, and between -2^65 and 2^65. `self 2^(bits mod 32)` must be in range.
    #[inline(always)]
    pub fn shifted(self, bits: u32) -> Self {
        let x = self.0 << (bits % 32);
        debug_assert!(matches!(x >> 95, 0 | -1));
        let low = x & (F - 1);
        let middle = (x >> 32) & (F - 1);
        let top = x >> 64;
        // f^2 is f - 1, and f^3 is -1.
        Self(match bits / 32 {
            0 => low + middle * F + top * (F - 1),
            1 => low * F + middle * (F - 1) - top,
            _ => low * (F - 1) - middle - top * F,
        })
    }

    /// The remainder modulo p, of a number that is not negative.
    #[inline(always)]
    pub fn reduce(self) -> [u32; 2] {
        debug_assert!(self.0 >= 0);
        split(Sum::new(self.0 as u64, (self.0 >> 64) as u32).reduce()).into()
    }
}

impl Add for Signed {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Signed {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}
