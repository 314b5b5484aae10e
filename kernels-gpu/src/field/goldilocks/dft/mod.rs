//! Transforms of up to 16 values, which need no multiplications.
//!
//! Since `2^96 = -1`, the number `2^(192 / V)` is a root of unity of order `V`, and a product by its powers is a shift.
//! Values stay signed sums of three words until the end.

use self::signed::Signed;

#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "portable.rs")]
mod signed;

/// The order of 2 in the field.
pub const ORDER_OF_TWO: u32 = 192;

/// Multiplies each value but the first by its factor, a Montgomery word. The products are a polynomial's coefficients,
/// and the results are its values at the powers of `2^(192 / V)`, in bit-reversed order. The input may be any words,
/// and the results are below p.
#[inline(always)]
pub fn scale_and_transform<const V: usize>(values: &mut [[u32; 2]; V], factors: &[[u32; 2]; V], skips_stage: bool) {
    const { assert!(V <= 16) };
    let mut x = [Signed::raised(values[0]); V];
    for i in 1..V {
        x[i] = Signed::product(values[i], factors[i]);
    }
    for stage in 0..V.ilog2() {
        let half = V >> (stage + 1);
        let low = |k: usize| k + k / half * half;
        // Every result has one raised term, which outweighs all that is subtracted.
        if stage == 0 && skips_stage {
            x[half] = x[half] + Signed::raised([0, 0]);
        } else {
            for i in (0..V / 2).map(low) {
                (x[i], x[i + half]) = (x[i] + x[i + half], x[i] - x[i + half]);
            }
        }
        for i in (0..V / 2).map(low) {
            if i % half > 0 {
                x[i + half] = x[i + half].shifted((i % half) as u32 * ORDER_OF_TWO / (2 * half as u32));
            }
        }
    }
    for i in 0..V {
        values[i] = x[i].reduce();
    }
}
