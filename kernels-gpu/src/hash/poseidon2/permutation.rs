//! The order of the rounds, and their constants.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable, must_cast};

use super::full::{self, FullRounds};
use super::partial::Diagonal;
use crate::field::Field;
use crate::word::{forbid_unrolling, opaque};

/// The permutation of `WIDTH` lanes with `PARTIAL` partial rounds and the S-box `x^DEGREE`. A round constant is a `K`,
/// and one that the round before carries is a `C`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Permutation<K, C, const WIDTH: usize, const PARTIAL: usize, const DEGREE: u32> {
    /// The initial rounds' constants, and the terminal rounds'.
    pub full: [[[K; WIDTH]; 4]; 2],
    /// For each full round, [`full::carried`] of the next round's constants, or zeros.
    carried: [[[C; WIDTH]; 4]; 2],
    /// The first `PARTIAL` are used. Every array is a multiple of 16 bytes, so that the GPU loads it in vectors.
    pub partial: [K; 24],
}

// SAFETY: the struct is `repr(C)`, and its arrays of `Pod` are each a multiple of 8 bytes. No constant is aligned to
// more than 8, so the struct has no padding.
unsafe impl<K: Pod, C: Pod, const W: usize, const P: usize, const D: u32> Zeroable for Permutation<K, C, W, P, D> {}
// SAFETY: as above.
unsafe impl<K: Pod, C: Pod, const W: usize, const P: usize, const D: u32> Pod for Permutation<K, C, W, P, D> {}

impl<F: Field, const WIDTH: usize, const PARTIAL: usize, const DEGREE: u32>
    Permutation<F, u64, WIDTH, PARTIAL, DEGREE>
{
    /// Draws the constants in the order of their rounds.
    pub fn with_constants(draw: &mut impl FnMut() -> F) -> Self {
        let initial = from_fn(|_| from_fn(|_| draw()));
        let partial = from_fn(|round| if round < PARTIAL { draw() } else { F::ZERO });
        let full: [[_; 4]; 2] = [initial, from_fn(|_| from_fn(|_| draw()))];
        let carried = full.map(|half| from_fn(|round| half.get(round + 1).map_or([0; WIDTH], full::carried)));
        Self { full, carried, partial }
    }

    /// The same permutation, for lanes that are not in Montgomery form. `N` is as large as an element.
    pub fn to_numbers<N: Pod>(self) -> Permutation<u64, N, WIDTH, PARTIAL, DEGREE> {
        // A carried word is in Montgomery form twice over, as a product is.
        let carried = |word: u64| must_cast(F::write::<F::Words>(&[F::from_raw(F::from_raw(word).canonical())]));
        Permutation {
            full: self.full.map(|half| half.map(|round| round.map(F::canonical))),
            carried: self.carried.map(|half| half.map(|round| round.map(carried))),
            partial: self.partial.map(F::canonical),
        }
    }
}

impl<K: Copy, C: Copy + Into<u64>, const WIDTH: usize, const PARTIAL: usize, const DEGREE: u32>
    Permutation<K, C, WIDTH, PARTIAL, DEGREE>
{
    /// `lift` makes a `V` of a round constant.
    #[inline(always)]
    pub fn permute<V: FullRounds>(&self, state: &mut [V; WIDTH], diagonal: &Diagonal<WIDTH>, lift: impl Fn(K) -> V) {
        let mut sums = full::linear_layer::<V, WIDTH, false>(state);
        // Both halves share one copy of the code, which keeps it within the instruction cache.
        let mut half = 0;
        loop {
            forbid_unrolling();
            let constants = &self.full[half % 2];
            let carried = &self.carried[half % 2];
            full::rounds::<K, C, V, WIDTH, DEGREE>(state, sums, constants, carried, &lift);
            if half > 0 {
                return;
            }
            diagonal.rounds::<V, PARTIAL>(
                state,
                #[inline(always)]
                |round, x| V::sbox::<DEGREE>(x.widen(), lift(self.partial[round])),
            );
            sums = full::widen(state);
            half += opaque(1) as usize;
        }
    }
}
