//! The operations of `ptx.rs` in plain Rust.

pub const ON_GPU: bool = false;

#[inline(always)]
pub fn folds(_: u32, _: u32) -> bool {
    true
}

#[inline(always)]
pub fn one() -> u32 {
    1
}

/// The low word of `a * b + c`.
#[inline(always)]
pub fn multiply_add(a: u32, b: u32, c: u32) -> u32 {
    a.wrapping_mul(b).wrapping_add(c)
}

#[inline(always)]
pub fn add3(a: u32, b: u32, c: u32) -> u32 {
    a.wrapping_add(b).wrapping_add(c)
}

#[inline(always)]
pub fn funnel_left(low: u32, high: u32, bits: u32) -> u32 {
    (super::join(low, high) << bits >> 32) as u32
}

pub use funnel_left as funnel_by_multiplying;

#[inline(always)]
pub fn xor3(a: u32, b: u32, c: u32) -> u32 {
    a ^ b ^ c
}

/// `a * b + c`, which must fit.
#[inline(always)]
pub fn add_product(a: u32, b: u32, c: u64) -> u64 {
    u64::from(a) * u64::from(b) + c
}

/// The high half of `a * b`.
#[inline(always)]
pub fn high_product(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

/// `a * b`, in full.
#[inline(always)]
pub fn signed_product(a: i32, b: i32) -> i64 {
    i64::from(a) * i64::from(b)
}

/// The high half of `a * b + c`.
#[inline(always)]
pub fn add_signed_product(a: i32, b: i32, c: i64) -> i32 {
    ((signed_product(a, b) + c) >> 32) as i32
}

/// Keeps the loop that calls it from being unrolled on the GPU.
#[inline(always)]
pub fn forbid_unrolling() {}

/// `x`.
#[inline(always)]
pub fn opaque(x: u64) -> u64 {
    x
}
