//! Poseidon2 (ePrint 2023/323) as Plonky3 0.8 instantiates it, with its matrices and diagonals.
//!
//! A message goes through the padding-free overwrite sponge. A parent is the start of a permutation
//! of both children and zeros. The standard round constants come from the Grain shift register.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::grain::Grain;
use super::sponge::{Absorb, Length, Sponge};
use super::{FieldHash, Hash};
use crate::field::Dyadic::{self, MinusOver, Over, Times};
use crate::field::{BabyBear, Field, FieldId, Goldilocks, KoalaBear};
use crate::message::{Encoding, Message, Pair};
use crate::tuning::Tuning;
use crate::word::rolled;

const SPONGE: Sponge = Sponge { rate_start: 0, absorb: Absorb::Overwrite, length: Length::Absent };

/// The permutation of `WIDTH` lanes with `PARTIAL` partial rounds and the S-box `x^DEGREE`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Permutation<F, const WIDTH: usize, const PARTIAL: usize, const DEGREE: u32> {
    initial: [[F; WIDTH]; 4],
    partial: [F; PARTIAL],
    terminal: [[F; WIDTH]; 4],
}

// SAFETY: the struct is `repr(C)` and holds only arrays of one `Pod` type, so it has no padding.
unsafe impl<F: Pod, const W: usize, const P: usize, const D: u32> Zeroable for Permutation<F, W, P, D> {}
// SAFETY: as above.
unsafe impl<F: Pod, const W: usize, const P: usize, const D: u32> Pod for Permutation<F, W, P, D> {}

impl<F: Field, const WIDTH: usize, const PARTIAL: usize, const DEGREE: u32> Permutation<F, WIDTH, PARTIAL, DEGREE> {
    fn standard() -> Self {
        let mut grain = Grain::new(F::ID, WIDTH, PARTIAL);
        let mut draw = |_| F::decode(grain.element(), Encoding::Canonical);
        Self {
            initial: from_fn(|_| from_fn(&mut draw)),
            partial: from_fn(&mut draw),
            terminal: from_fn(|_| from_fn(&mut draw)),
        }
    }

    /// `add` is the external layers'. Left to itself, the assembler spreads a merge's additions over the
    /// pipes well, and a sponge's badly.
    #[inline(always)]
    fn permute(
        &self,
        state: &mut [F; WIDTH],
        diagonal: &[Dyadic; WIDTH],
        add: impl Fn(F::Sum, F::Sum) -> F::Sum + Copy,
    ) {
        let mut sums = external_layer(state, add);
        for half in rolled(0..2) {
            let constants = if half == 0 { &self.initial } else { &self.terminal };
            for round in rolled(0..4) {
                for i in 0..WIDTH {
                    state[i] = F::sbox::<DEGREE>(sums[i], constants[round][i]);
                }
                sums = external_layer(state, add);
            }
            *state = sums.map(F::reduce);
            if half == 0 {
                for round in rolled(0..PARTIAL) {
                    state[0] = F::sbox::<DEGREE>(state[0].widen(), self.partial[round]);
                    let sum = F::total(state);
                    for i in 0..WIDTH {
                        state[i] = state[i].scale_onto(diagonal[i], sum);
                    }
                }
                sums = state.map(F::widen);
            }
        }
    }

    #[inline(always)]
    fn merge(&self, left: [u32; 8], right: [u32; 8], diagonal: &[Dyadic; WIDTH]) -> [u32; 8] {
        let words: [u32; 16] = Pair(left, right).read(0);
        let is_input = |i: usize| i * size_of::<F>() < 64;
        let mut state = from_fn(|i| if is_input(i) { F::read(&words, i, Encoding::Canonical) } else { F::zeroed() });
        self.permute(&mut state, diagonal, |a, b| a + b);
        F::write(&state)
    }
}

/// The circulant (2, 3, 1, 1) on each four lanes, and then the sum of those fours added to each.
#[inline(always)]
fn external_layer<F: Field, const WIDTH: usize>(
    state: &[F; WIDTH],
    add: impl Fn(F::Sum, F::Sum) -> F::Sum,
) -> [F::Sum; WIDTH] {
    let mut y = state.map(F::widen);
    for four in y.as_chunks_mut::<4>().0 {
        let [a, b, c, d] = *four;
        let (ab, cd) = (add(a, b), add(c, d));
        let all = add(ab, cd);
        let (all_b, all_d) = (add(all, b), add(all, d));
        *four = [add(all_b, ab), add(all_b, add(c, c)), add(all_d, cd), add(all_d, add(a, a))];
    }
    let columns: [F::Sum; 4] = from_fn(|i| (1..WIDTH / 4).fold(y[i], |sum, k| add(sum, y[4 * k + i])));
    from_fn(|i| add(y[i], columns[i % 4]))
}

/// The diagonal that starts as Plonky3's do in the 31-bit fields, and goes on with `1 / 2^k` for
/// each positive `k` in `rest` and `-1 / 2^-k` for each negative one.
const fn diagonal<const WIDTH: usize>(rest: &[i32]) -> [Dyadic; WIDTH] {
    let first = [Times(-2), Times(1), Times(2), Over(1), Times(3), Times(4), MinusOver(1), Times(-3), Times(-4)];
    assert!(first.len() + rest.len() == WIDTH);
    let (mut diagonal, mut i) = ([Times(1); WIDTH], 0);
    while i < WIDTH {
        diagonal[i] = match i.checked_sub(first.len()) {
            None => first[i],
            Some(at) if rest[at] > 0 => Over(rest[at].unsigned_abs()),
            Some(at) => MinusOver(rest[at].unsigned_abs()),
        };
        i += 1;
    }
    diagonal
}

const BABY_BEAR_16: [Dyadic; 16] = diagonal(&[8, 2, 3, 27, -8, -4, -27]);
const BABY_BEAR_24: [Dyadic; 24] = diagonal(&[8, 2, 3, 4, 7, 9, 27, -8, -2, -3, -4, -5, -6, -7, -27]);
const KOALA_BEAR_16: [Dyadic; 16] = diagonal(&[8, 3, 24, -8, -3, -4, -24]);
const KOALA_BEAR_24: [Dyadic; 24] = diagonal(&[8, 2, 3, 4, 5, 6, 24, -8, -3, -4, -5, -6, -7, -9, -24]);
const GOLDILOCKS_8: [Dyadic; 8] =
    [Times(-2), Times(1), Times(2), Over(1), Times(3), MinusOver(1), Times(-3), Times(-4)];
const GOLDILOCKS_12: [Dyadic; 12] = diagonal(&[2, -2, 3]);

/// Defines a hash from its sponge's permutation and, if parents use another, the hash that has it.
macro_rules! poseidon2 {
    (
        $(#[$doc:meta])*
        $name:ident: $field:ty, width $width:literal, rate $rate:literal, partial rounds $partial:literal,
        degree $degree:literal, $diagonal:ident, $tuning:expr $(, parents $parents:ident)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name(Permutation<$field, $width, $partial, $degree> $(, $parents)?);

        impl Hash for $name {
            type Digest = [u32; 8];
            const FIELD: Option<FieldId> = Some(<$field>::ID);
            const TUNING: Tuning = $tuning;

            fn standard() -> Self {
                Self(Permutation::standard() $(, $parents::standard())?)
            }

            #[inline(always)]
            fn hash(&self, message: &(impl Message + ?Sized)) -> [u32; 8] {
                type Rate = [u32; $rate * size_of::<$field>() / 4];
                SPONGE.hash::<$field, Rate, $width>(message, |state| self.permute(state))
            }

            #[inline(always)]
            fn merge(&self, left: [u32; 8], right: [u32; 8]) -> [u32; 8] {
                poseidon2!(@merge self, left, right, $diagonal $(, $parents)?)
            }
        }

        impl FieldHash for $name {
            type Field = $field;
            type State = [$field; $width];

            #[inline(always)]
            fn permute(&self, state: &mut Self::State) {
                self.0.permute(state, &$diagonal, <$field>::add_beside_sbox);
            }
        }
    };
    (@merge $hash:ident, $left:ident, $right:ident, $diagonal:ident) => { $hash.0.merge($left, $right, &$diagonal) };
    (@merge $hash:ident, $left:ident, $right:ident, $diagonal:ident, $parents:ident) => { $hash.1.merge($left, $right) };
}

const SMALL_FIELD: Tuning = Tuning::heavy(2_800.0, 5_000.0);
const LARGE_FIELD: Tuning = Tuning::heavy(4_000.0, 12_000.0);

poseidon2! {
    /// `poseidon2-babybear-16`.
    BabyBear16: BabyBear, width 16, rate 8, partial rounds 13, degree 7, BABY_BEAR_16, SMALL_FIELD
}
poseidon2! {
    /// `poseidon2-babybear-24`.
    BabyBear24: BabyBear, width 24, rate 16, partial rounds 21, degree 7, BABY_BEAR_24, SMALL_FIELD, parents BabyBear16
}
poseidon2! {
    /// `poseidon2-koalabear-16`.
    KoalaBear16: KoalaBear, width 16, rate 8, partial rounds 20, degree 3, KOALA_BEAR_16, SMALL_FIELD
}
poseidon2! {
    /// `poseidon2-koalabear-24`.
    KoalaBear24: KoalaBear, width 24, rate 16, partial rounds 23, degree 3, KOALA_BEAR_24, SMALL_FIELD, parents KoalaBear16
}
poseidon2! {
    /// `poseidon2-goldilocks-8`.
    Goldilocks8: Goldilocks, width 8, rate 4, partial rounds 22, degree 7, GOLDILOCKS_8, LARGE_FIELD
}
poseidon2! {
    /// `poseidon2-goldilocks-12`.
    Goldilocks12: Goldilocks, width 12, rate 8, partial rounds 22, degree 7, GOLDILOCKS_12, LARGE_FIELD
}
