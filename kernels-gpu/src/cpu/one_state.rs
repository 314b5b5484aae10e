//! Poseidon2 over a 31-bit field, with one state spread over the lanes of a few vectors.
//!
//! The permutations of a transcript, or of one long message, depend on each other, so they cannot share vectors as a batch's do.
//! This takes less than half the time of the plain permutation.

use bytemuck::{Zeroable, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::packed::{Packable, Packed};
use super::vector::{Job, Vector};
use crate::field::Field;
use crate::hash::arithmetic::Arithmetic;
use crate::hash::poseidon2::Poseidon2;

/// The words in a vector, and the most vectors in a state.
const LANES: usize = 8;
const MOST: usize = 3;

/// Permutes the Montgomery words in `state`, which are below the modulus. It needs vectors of [`LANES`] words.
pub struct PermuteOne<'a, H> {
    pub hash: &'a H,
    pub state: &'a mut [u8],
}

impl<H: Poseidon2<Field: Packable>> Job for PermuteOne<'_, H> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        assert!(Packed::<H::Field, V>::LANES == LANES && self.state.len() == size_of::<H::State>());
        let mut vectors = [Packed::<H::Field, V>::zeroed(); MOST];
        let len = size_of::<H::State>();
        bytes_of_mut(&mut vectors)[..len].copy_from_slice(self.state);
        let state = &mut vectors[..len / size_of::<V>()];
        let ([initial, terminal], partial) = self.hash.constants();
        linear_layer(state);
        full_rounds::<H, V>(state, initial);
        partial_rounds::<H, V>(state, partial);
        full_rounds::<H, V>(state, terminal);
        self.state.copy_from_slice(cast_slice(state));
    }
}

/// The vector whose word `i` is word `from(i)` of `x`. The compiler makes one shuffle of it.
#[cfg_attr(optimised, inline(always))]
fn shuffled<F: Packable, V: Vector>(x: Packed<F, V>, from: impl Fn(usize) -> usize) -> Packed<F, V> {
    let source = [x];
    let mut result = [x];
    for i in 0..LANES {
        cast_slice_mut::<_, u32>(&mut result)[i] = cast_slice(&source)[from(i)];
    }
    result[0]
}

/// In each lane, the sum of the lanes of `state` that have the same place in their four.
#[cfg_attr(optimised, inline(always))]
fn sum_of_fours<F: Packable, V: Vector>(state: &[Packed<F, V>]) -> Packed<F, V> {
    let sum = Packed::total(state);
    sum + shuffled(sum, |i| i ^ 4)
}

/// The sum of each four, in all its lanes.
#[cfg_attr(optimised, inline(always))]
fn sums_in_fours<F: Packable, V: Vector>(x: Packed<F, V>) -> Packed<F, V> {
    let pairs = x + shuffled(x, |i| i ^ 1);
    pairs + shuffled(pairs, |i| i ^ 2)
}

#[cfg_attr(optimised, inline(always))]
fn sbox<H: Poseidon2<Field: Packable>, V: Vector>(x: Packed<H::Field, V>, constant: V) -> Packed<H::Field, V> {
    let constant = Packed::new(constant);
    if H::DEGREE == 3 { Packed::sbox::<3>(x, constant) } else { Packed::sbox::<7>(x, constant) }
}

/// The circulant (2, 3, 1, 1) on each four lanes, and then the sum of all the fours added to each.
#[cfg_attr(optimised, inline(always))]
fn linear_layer<F: Packable, V: Vector>(state: &mut [Packed<F, V>]) {
    for x in state.iter_mut() {
        let next = shuffled(*x, |i| i & 4 | (i + 1) & 3);
        *x = sums_in_fours(*x) + (*x + next + next);
    }
    let columns = sum_of_fours(state);
    for x in state {
        *x = *x + columns;
    }
}

#[cfg_attr(optimised, inline(always))]
fn full_rounds<H: Poseidon2<Field: Packable>, V: Vector>(state: &mut [Packed<H::Field, V>], rounds: &[H::State; 4]) {
    for constants in rounds {
        for (x, constants) in state.iter_mut().zip(bytes_of(constants).chunks_exact(size_of::<V>())) {
            *x = sbox::<H, V>(*x, pod_read_unaligned(constants));
        }
        linear_layer(state);
    }
}

/// The first element leaves the vectors, because a scalar product has two thirds of a vector's latency. The others are summed
/// and scaled while it goes through the S-box.
#[cfg_attr(optimised, inline(always))]
fn partial_rounds<H: Poseidon2<Field: Packable>, V: Vector>(state: &mut [Packed<H::Field, V>], constants: &[H::Field]) {
    let mut diagonal = [Packed::<H::Field, V>::zeroed(); MOST];
    let mut mask = [V::splat32(u32::MAX)];
    for (word, &entry) in cast_slice_mut(&mut diagonal).iter_mut().zip(H::DIAGONAL) {
        *word = H::Field::ID.montgomery(entry) as u32;
    }
    cast_slice_mut::<_, u32>(&mut mask)[0] = 0;
    let without_first = |x: Packed<H::Field, V>| Packed::new(x.words().and(mask[0]));
    let first_of = |x: Packed<H::Field, V>| cast_slice::<_, H::Field>(&[x])[0];

    let mut first = first_of(state[0]);
    for &constant in constants {
        state[0] = without_first(state[0]);
        let power = match H::DEGREE {
            3 => H::Field::sbox::<3>(first.widen(), constant),
            _ => H::Field::sbox::<7>(first.widen(), constant),
        };
        let others = sums_in_fours(sum_of_fours(state));
        // Every diagonal starts with -2.
        first = first_of(others) - power;
        let sum = others + Packed::splat(power);
        for (x, &entries) in state.iter_mut().zip(&diagonal) {
            *x = *x * entries + sum;
        }
    }
    state[0] = Packed::new(without_first(state[0]).words().or(mask[0].not_and(Packed::splat(first).words())));
}
