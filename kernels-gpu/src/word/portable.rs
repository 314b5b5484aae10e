//! The operations of `ptx.rs` in plain Rust.

pub const ON_GPU: bool = false;

#[inline(always)]
pub fn folds(_: u32, _: u32) -> bool {
    true
}

#[inline(always)]
pub fn power_of_two(exponent: u32) -> u32 {
    1 << exponent
}

#[inline(always)]
pub fn multiply_add(a: u32, b: u32, c: u32) -> u32 {
    a.wrapping_mul(b).wrapping_add(c)
}

#[inline(always)]
pub fn multiply_add_wide(a: u32, b: u32, c: u64) -> u64 {
    (u64::from(a) * u64::from(b)).wrapping_add(c)
}

#[inline(always)]
pub fn funnel_left(low: u32, high: u32, bits: u32) -> u32 {
    (super::join(low, high) << bits >> 32) as u32
}

#[inline(always)]
pub fn xor3(a: u32, b: u32, c: u32) -> u32 {
    a ^ b ^ c
}
