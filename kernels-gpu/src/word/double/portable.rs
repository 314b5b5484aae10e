//! The operations of `ptx.rs` in plain Rust. They avoid products of subnormal numbers, which are slow on a CPU.

pub fn twice_plus(a: f64, b: f64) -> f64 {
    a + a + b
}

pub fn floor_product(whole: f64, factor: f64) -> f64 {
    let exponent = (factor.to_bits() >> 52) as u32;
    let mantissa = factor.to_bits() % (1 << 52) + (1 << 52);
    let product = (u128::from(whole.to_bits()) * u128::from(mantissa)).unbounded_shr(1075 - exponent);
    debug_assert!(product < 1 << 52);
    f64::from_bits(product as u64)
}

pub fn times(whole: f64, factor: f64) -> f64 {
    whole.to_bits() as f64 * factor
}

/// `word * factor`.
pub fn word_times(word: u32, factor: f64) -> f64 {
    f64::from(word) * factor
}
