//! Rescue with its S-boxes on all twelve lanes at once, in AVX2 vectors where the CPU has them.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::Native;
use super::packed::{Packed, goldilocks_square};
use super::vector::{Job, Simd, Vector};
use crate::field::{FieldId, Goldilocks as F};
use crate::hash::rescue::{Power, Rescue, WIDTH, sbox};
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
    // Three vectors of four are enough to hide each other's latency, and wider ones would only be fewer.
    match Simd::available().last() {
        Some(simd) => simd.run(SboxLayer { state, half_round }),
        None => *state = sbox(*state, half_round),
    }
}

struct SboxLayer<'a> {
    state: &'a mut [F; WIDTH],
    half_round: usize,
}

impl Job for SboxLayer<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        let mut vectors = [Packed::<F, V>::zeroed(); 3];
        cast_slice_mut(&mut vectors)[..WIDTH].copy_from_slice(self.state);
        self.state.copy_from_slice(&cast_slice(&sbox(vectors, self.half_round))[..WIDTH]);
    }
}

impl<V: Vector> Power for Packed<F, V> {
    #[cfg_attr(optimised, inline(always))]
    fn square(self) -> Self {
        Self::new(goldilocks_square(self.words()))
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
        for (simd, half_round) in Simd::under_test().flat_map(|simd| [(simd, 0), (simd, 1)]) {
            let mut state: [F; WIDTH] = bytemuck::must_cast(words);
            let expected = sbox(state, half_round);
            simd.run(SboxLayer { state: &mut state, half_round });
            assert_eq!(state, expected);
        }
    }
}
