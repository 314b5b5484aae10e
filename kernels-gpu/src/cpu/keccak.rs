//! Keccak-f on vectors that each hold one lane of several states.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Group;
use super::blocks::Longs;
use super::vector::{Job, Vector, transpose};
use crate::hash::keccak::{IOTA, Lane, round};
use crate::message::Message;

#[derive(Clone, Copy)]
struct Lanes<V>(V);

impl<V: Vector> Lane for Lanes<V> {
    #[cfg_attr(optimised, inline(always))]
    fn xor(self, other: Self) -> Self {
        Self(self.0.xor(other.0))
    }

    #[cfg_attr(optimised, inline(always))]
    fn xor3(self, b: Self, c: Self) -> Self {
        self.xor(b).xor(c)
    }

    #[cfg_attr(optimised, inline(always))]
    fn not_and(self, other: Self) -> Self {
        Self(self.0.not_and(other.0))
    }

    #[cfg_attr(optimised, inline(always))]
    fn rotate(self, bits: u32) -> Self {
        Self(self.0.shl64(bits).or(self.0.shr64(64 - bits)))
    }
}

#[cfg_attr(optimised, inline(always))]
fn permute<V: Vector>(state: &mut [Lanes<V>; 25]) {
    for iota in IOTA {
        round(state, Lanes(V::splat64(iota)));
    }
}

/// The permutation of each state.
pub struct KeccakF<'a>(pub &'a mut [Longs; 25]);

impl Job for KeccakF<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        let vectors = cast_slice_mut::<_, V>(self.0);
        let parts = size_of::<Longs>() / size_of::<V>();
        for part in 0..parts {
            let mut state = [Lanes(V::zeroed()); 25];
            for i in 0..25 {
                state[i].0 = vectors[i * parts + part];
            }
            permute(&mut state);
            for i in 0..25 {
                vectors[i * parts + part] = state[i].0;
            }
        }
    }
}

/// Parents of 32 bytes, at a rate of 17 lanes. The states never leave the registers.
pub struct Merges<'a> {
    pub pairs: &'a Group<'a>,
    /// The lane after the children, and the last lane of the rate.
    pub padding: [u64; 2],
    pub parents: &'a mut [u8],
}

impl Job for Merges<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        let count = size_of::<V>() / 8;
        for (pairs, parents) in self.pairs.chunks(count).zip(self.parents.chunks_mut(32 * count)) {
            let mut rows = [V::zeroed(); 8];
            let mut state = [Lanes(V::zeroed()); 25];
            for (row, pair) in cast_slice_mut::<_, [u32; 16]>(&mut rows).iter_mut().zip(pairs) {
                *row = pair.read(0);
            }
            let columns = transpose(rows, count, true);
            for i in 0..8 {
                state[i].0 = columns[i];
            }
            state[8].0 = V::splat64(self.padding[0]);
            state[16].0 = V::splat64(self.padding[1]);
            permute(&mut state);
            let digests = transpose([state[0].0, state[1].0, state[2].0, state[3].0], 4, true);
            parents.copy_from_slice(&cast_slice(&digests)[..parents.len()]);
        }
    }
}
