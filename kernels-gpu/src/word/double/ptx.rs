//! The instructions of the double-precision pipe that Rust has no operator for.

use core::arch::asm;

use crate::word::join;

const fn power_of_two(exponent: u64) -> f64 {
    f64::from_bits((1023 + exponent) << 52)
}

#[inline(always)]
pub fn twice_plus(a: f64, b: f64) -> f64 {
    core::intrinsics::fmaf64(a, 2.0, b)
}

#[inline(always)]
pub fn floor_product(whole: f64, factor: f64) -> f64 {
    let result;
    // SAFETY: the instruction touches only its registers.
    unsafe {
        asm!("mul.rz.f64 {}, {}, {};", out(reg64) result, in(reg64) whole, in(reg64) factor, options(pure, nomem, nostack))
    };
    result
}

/// No double is as large as 2^1074, so this takes two products.
#[inline(always)]
pub fn times(whole: f64, factor: f64) -> f64 {
    whole * power_of_two(1023) * (factor * power_of_two(51))
}

/// `word * factor`. The word is the low half of `2^52 + word`, so it needs no conversion.
#[inline(always)]
pub fn word_times(word: u32, factor: f64) -> f64 {
    let bias = power_of_two(52);
    core::intrinsics::fmaf64(f64::from_bits(bias.to_bits() | join(word, 0)), factor, -bias * factor)
}
