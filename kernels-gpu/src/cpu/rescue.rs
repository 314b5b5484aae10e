//! Rescue with its S-boxes on all twelve lanes at once, in AVX2 vectors where the CPU has them.

use bytemuck::Zeroable;

use super::Native;
use crate::field::{FieldId, Goldilocks as F};
use crate::hash::rescue::{Rescue, WIDTH, sbox};
use crate::hash::{FieldHash, Hash};
use crate::message::{Message, Pair};
use crate::tuning::Tuning;

impl<const INSTANCE: u8> Hash for Native<Rescue<INSTANCE>> {
    type Digest = [u32; 8];
    const FIELD: Option<FieldId> = Rescue::<INSTANCE>::FIELD;
    const TUNING: Tuning = Rescue::<INSTANCE>::TUNING;

    fn standard() -> Self {
        Self::zeroed()
    }

    fn hash(&self, message: &(impl Message + ?Sized)) -> [u32; 8] {
        Rescue::<INSTANCE>::hash_with(message, |state| self.permute(state))
    }

    fn merge(&self, left: [u32; 8], right: [u32; 8]) -> [u32; 8] {
        self.hash(&Pair(left, right))
    }
}

impl<const INSTANCE: u8> FieldHash for Native<Rescue<INSTANCE>> {
    type Field = F;
    type State = [F; WIDTH];

    fn permute(&self, state: &mut [F; WIDTH]) {
        Rescue::<INSTANCE>::permute_with(state, sbox_layer);
    }
}

fn sbox_layer(state: &mut [F; WIDTH], half_round: usize) {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        // SAFETY: the CPU has AVX2.
        return unsafe { avx2::sbox_layer(state, half_round) };
    }
    *state = sbox(*state, half_round);
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use core::arch::x86_64::{
        __m256i, _mm256_add_epi64 as add, _mm256_and_si256 as and, _mm256_cmpgt_epi64 as greater,
        _mm256_mul_epu32 as multiply_low_halves, _mm256_set1_epi64x as splat, _mm256_slli_epi64 as shift_left,
        _mm256_srli_epi64 as shift_right, _mm256_sub_epi64 as subtract,
    };
    use core::ops::Mul;

    use bytemuck::must_cast;

    use super::{F, WIDTH, sbox};
    use crate::hash::rescue::Power;

    /// Four elements. Only [`sbox_layer`] makes one, so where one exists the CPU has AVX2.
    #[derive(Clone, Copy)]
    struct Vector(__m256i);

    #[target_feature(enable = "avx2")]
    pub fn sbox_layer(state: &mut [F; WIDTH], half_round: usize) {
        let [a, b, c]: [__m256i; 3] = must_cast(*state);
        let [a, b, c] = sbox([Vector(a), Vector(b), Vector(c)], half_round);
        *state = must_cast([a.0, b.0, c.0]);
    }

    impl Mul for Vector {
        type Output = Self;

        /// The reduction of `field::goldilocks`, with each half in a lane of 64 bits, which holds its carry.
        #[inline(always)]
        fn mul(self, Self(b): Self) -> Self {
            // SAFETY: see `Vector`.
            unsafe {
                let (a, half) = (self.0, splat(0xffff_ffff));
                let (a1, b1) = (shift_right::<32>(a), shift_right::<32>(b));
                let low = multiply_low_halves(a, b);
                let first = add(multiply_low_halves(a, b1), shift_right::<32>(low));
                let second = add(multiply_low_halves(a1, b), and(first, half));
                let high = add(add(multiply_low_halves(a1, b1), shift_right::<32>(first)), shift_right::<32>(second));
                let w1 = and(second, half);
                let sum = add(and(low, half), w1);
                let e = shift_right::<32>(sum);
                let (plus, minus) = (add(add(high, w1), e), and(add(sum, e), half));
                let is_negative = greater(minus, shift_right::<32>(plus));
                Self(subtract(subtract(plus, shift_left::<32>(minus)), shift_right::<32>(is_negative)))
            }
        }
    }

    impl Power for Vector {
        #[inline(always)]
        fn square(self) -> Self {
            self * self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::field::goldilocks::P;

    #[test]
    fn vectors_equal_scalars_on_rare_carries() {
        let words =
            [0, 1, 2, 0xffff_ffff, 1 << 32, (1 << 32) + 1, 1 << 48, 1 << 63, P - (1 << 32), P / 2, P - 2, P - 1];
        for half_round in 0..2 {
            let mut state: [F; WIDTH] = bytemuck::must_cast(words);
            let expected = sbox(state, half_round);
            sbox_layer(&mut state, half_round);
            assert_eq!(state, expected);
        }
    }
}
