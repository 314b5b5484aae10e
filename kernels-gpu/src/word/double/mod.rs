//! Whole numbers on the double-precision pipe.
//!
//! A number below 2^52 has the same bits as a subnormal double, which a GPU handles at full speed. So a word becomes a
//! double by pairing it with a zero, and the integer pipes can read the low word of any result.

use core::ops::Add;

use bytemuck::{Pod, Zeroable};

#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "portable.rs")]
mod pipe;

/// A whole number below 2^52.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Whole(f64);

impl Whole {
    /// `number`, which is below 2^52.
    #[inline(always)]
    pub fn new(number: u64) -> Self {
        debug_assert!(number < 1 << 52);
        Self(f64::from_bits(number))
    }

    /// The number modulo 2^32.
    #[inline(always)]
    pub fn low(self) -> u32 {
        self.0.to_bits() as u32
    }

    /// `2 self + other`.
    #[inline(always)]
    pub fn twice_plus(self, other: Self) -> Self {
        Self(pipe::twice_plus(self.0, other.0))
    }

    /// `self * factor`, rounded down. The factor is not negative.
    #[inline(always)]
    pub fn floor_times(self, factor: f64) -> Self {
        Self(pipe::floor_product(self.0, factor))
    }

    /// `self * factor`, as an ordinary double.
    #[inline(always)]
    pub fn times(self, factor: f64) -> f64 {
        pipe::times(self.0, factor)
    }
}

impl Add for Whole {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

pub use pipe::word_times;
