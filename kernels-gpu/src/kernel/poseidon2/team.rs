//! The permutation, shared among a team of four neighbouring threads, which meet only in shuffles.
//!
//! A team does more work than one thread would, but is done sooner. So it serves launches that have too few states to
//! fill the card. Each thread has `N` lanes: thread `j` of a team has the lanes `j`, `j + 4` and so on.

use core::array::from_fn;

use crate::abi::{Span, TEAM};
use crate::block::{Block, PerThread};
use crate::field::Field;
use crate::field::butterfly::{Butterfly, Twiddle};
use crate::hash::poseidon2::{FullRounds, Poseidon2};
use crate::message::Encoding;
use crate::word::rolled;

/// The size of a digest.
pub const DIGEST_BYTES: u64 = 32;

/// The lane of a thread's element `i`.
#[inline(always)]
pub fn lane(thread: u32, i: usize) -> usize {
    TEAM as usize * i + (thread % TEAM) as usize
}

/// The teams of one block.
pub struct Teams<'a, H, const N: usize> {
    block: &'a Block,
    hash: &'a H,
    /// Each thread's entries of the diagonal.
    diagonal: PerThread<'a, [Twiddle; N]>,
}

impl<'a, F: Butterfly + FullRounds, H: Poseidon2<Field = F>, const N: usize> Teams<'a, H, N> {
    /// A thread's lanes of a digest.
    pub const OF_DIGEST: usize = DIGEST_BYTES as usize / size_of::<F>() / TEAM as usize;

    #[inline(always)]
    pub fn new(block: &'a Block, hash: &'a H) -> Self {
        let entry = |thread: u32, i: usize| {
            let of = |member: u32| H::DIAGONAL[lane(member, i)];
            let number = (1..TEAM).fold(of(0), |number, j| if thread % TEAM == j { of(j) } else { number });
            F::decode(number, Encoding::Canonical).twiddle()
        };
        Self { block, hash, diagonal: block.per_thread(|thread| from_fn(|i| entry(thread, i))) }
    }

    /// Writes a thread's lanes of a digest.
    #[inline(always)]
    pub fn store_digest(&self, digest: Span, thread: u32, state: &[F; N]) {
        for i in 0..Self::OF_DIGEST {
            self.block.store::<F::Words>(digest, (lane(thread, i) * size_of::<F>()) as u64, F::write(&[state[i]]));
        }
    }

    #[inline(always)]
    pub fn permute(&self, states: &PerThread<[F; N]>) -> PerThread<'a, [F; N]> {
        let mut states = self.linear_layer(states);
        for half in rolled(0..2) {
            for round in rolled(0..4) {
                let power = |thread, i| self.hash.full_sbox(half, round, lane(thread, i), states[thread][i]);
                states = self.linear_layer(&self.block.per_thread(|thread| from_fn(|i| power(thread, i))));
            }
            if half == 0 {
                for round in rolled(0..H::PARTIAL_ROUNDS) {
                    states = self.partial_round(round, &states);
                }
            }
        }
        states
    }

    /// A row of the circulant (2, 3, 1, 1) is the sum of all four lanes, plus a lane and twice the next.
    #[inline(always)]
    fn linear_layer(&self, states: &PerThread<[F; N]>) -> PerThread<'a, [F; N]> {
        let block = self.block;
        let next = block.shuffle(states, |thread| thread / TEAM * TEAM + (thread + 1) % TEAM);
        let pairs = block.per_thread(|thread| -> [F; N] { from_fn(|i| add(states[thread][i], next[thread][i])) });
        let far = block.shuffle_xor(&pairs, 2);
        block.per_thread(|thread| {
            let pair = &pairs[thread];
            let mixed: [F; N] = from_fn(|i| add(add(pair[i], next[thread][i]), pair[i] + far[thread][i]));
            let column = (1..N).fold(mixed[0], |sum, i| add(sum, mixed[i]));
            from_fn(|i| add(mixed[i], column))
        })
    }

    /// The other lanes are summed while the S-box runs.
    #[inline(always)]
    fn partial_round(&self, round: usize, states: &PerThread<[F; N]>) -> PerThread<'a, [F; N]> {
        let block = self.block;
        let first_or = |thread, x: F| if lane(thread, 0) == 0 { x } else { states[thread][0] };
        let mut rest =
            block.per_thread(|thread| (1..N).fold(first_or(thread, F::ZERO), |sum, i| add(sum, states[thread][i])));
        for bit in 0..TEAM.ilog2() {
            let others = block.shuffle_xor(&rest, 1 << bit);
            rest = block.per_thread(|thread| rest[thread] + others[thread]);
        }
        let powers = block.per_thread(|thread| self.hash.partial_sbox(round, states[thread][0]));
        let power = block.shuffle(&powers, |thread| thread / TEAM * TEAM);
        block.per_thread(|thread| {
            let sum = rest[thread] + power[thread];
            let element = |i: usize| if i == 0 { first_or(thread, powers[thread]) } else { states[thread][i] };
            from_fn(|i| add(F::from_words(F::scale(element(i).to_words(), self.diagonal[thread][i])), sum))
        })
    }
}

/// `a + b`, in a 31-bit field off the multiply pipe.
#[inline(always)]
fn add<F: Field + FullRounds>(a: F, b: F) -> F {
    if size_of::<F>() == 4 { F::reduce(F::add_sums(a.widen(), b.widen(), false)) } else { a + b }
}
