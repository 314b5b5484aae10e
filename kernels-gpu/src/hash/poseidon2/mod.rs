//! Poseidon2 (ePrint 2023/323) as Plonky3 0.8 instantiates it, with its matrices and diagonals.
//!
//! A message goes through the padding-free overwrite sponge. A parent is the start of a permutation
//! of both children and zeros. The standard round constants come from the Grain shift register.

mod full;
mod partial;

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

pub use self::full::FullRounds;
use self::partial::{BABY_BEAR_16, BABY_BEAR_24, Diagonal, GOLDILOCKS_8, GOLDILOCKS_12, KOALA_BEAR_16, KOALA_BEAR_24};
use super::arithmetic::Arithmetic;
use super::grain::Grain;
use super::sponge::{Absorb, Length, Sponge};
use super::{FieldHash, Hash};
use crate::field::butterfly::Butterfly;
use crate::field::{BabyBear, Field, FieldId, Goldilocks, KoalaBear};
use crate::message::{Encoding, Message, Pair};
use crate::tuning::Tuning;
use crate::word::{forbid_unrolling, opaque};

const SPONGE: Sponge = Sponge { rate_start: 0, absorb: Absorb::Overwrite, length: Length::Absent };

/// A Poseidon2 hash, open to a CPU that has an element of several states in each vector `V`, and to kernels that share
/// one state among threads or launches.
pub trait Poseidon2: FieldHash<Field: FullRounds + Butterfly> {
    /// The elements that the sponge absorbs at a time.
    const RATE: usize;
    /// The number of partial rounds.
    const PARTIAL_ROUNDS: usize;
    /// The diagonal of those rounds, as numbers.
    const DIAGONAL: &[u64];
    /// The state.
    type Vectors<V: Pod>: Pod + AsMut<[V]>;
    /// The hash whose permutation makes parents.
    type Parents: Poseidon2<Field = Self::Field>;

    /// That hash.
    fn parents(&self) -> &Self::Parents;

    /// The S-box of one lane in a full round, in the first or the second half of them.
    fn full_sbox(&self, half: usize, round: usize, lane: usize, x: Self::Field) -> Self::Field;

    /// The S-box of a partial round.
    fn partial_sbox(&self, round: usize, x: Self::Field) -> Self::Field;

    /// Absorbs more of a message. All that came before it was whole blocks.
    fn absorb(&self, state: &mut Self::State, message: &impl Message);

    /// The permutation. `splat` fills a vector with a round constant.
    fn permute_vectors<V: FullRounds>(&self, state: &mut Self::Vectors<V>, splat: impl Fn(Self::Field) -> V);
}

/// The permutation of `WIDTH` lanes with `PARTIAL` partial rounds and the S-box `x^DEGREE`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Permutation<F, const WIDTH: usize, const PARTIAL: usize, const DEGREE: u32> {
    /// The initial rounds' constants, and the terminal rounds'.
    full: [[[F; WIDTH]; 4]; 2],
    /// For each of those rounds, [`full::carried`] of the next round's constants, or zeros.
    carried: [[[u64; WIDTH]; 4]; 2],
    /// The first `PARTIAL` are used. Every array is whole vectors of 16 bytes, so that the GPU loads it as those.
    partial: [F; 24],
}

// SAFETY: the struct is `repr(C)`, and its arrays of `Pod` are each a multiple of 8 bytes. No field's elements need more
// alignment than that, so it has no padding.
unsafe impl<F: Pod, const W: usize, const P: usize, const D: u32> Zeroable for Permutation<F, W, P, D> {}
// SAFETY: as above.
unsafe impl<F: Pod, const W: usize, const P: usize, const D: u32> Pod for Permutation<F, W, P, D> {}

impl<F: Field + FullRounds, const WIDTH: usize, const PARTIAL: usize, const DEGREE: u32>
    Permutation<F, WIDTH, PARTIAL, DEGREE>
{
    fn standard() -> Self {
        let mut grain = Grain::new(F::ID, WIDTH, PARTIAL);
        Self::with_constants(&mut || F::decode(grain.element(), Encoding::Canonical))
    }

    /// Draws the constants in the order of their rounds.
    fn with_constants(draw: &mut impl FnMut() -> F) -> Self {
        let initial = from_fn(|_| from_fn(|_| draw()));
        let partial = from_fn(|round| if round < PARTIAL { draw() } else { F::ZERO });
        let full: [[_; 4]; 2] = [initial, from_fn(|_| from_fn(|_| draw()))];
        let carried = full.map(|half| from_fn(|round| half.get(round + 1).map_or([0; WIDTH], full::carried)));
        Self { full, carried, partial }
    }

    /// `lift` makes a `V` of a round constant.
    #[inline(always)]
    fn permute<V: FullRounds>(&self, state: &mut [V; WIDTH], diagonal: &Diagonal<WIDTH>, lift: impl Fn(F) -> V) {
        let mut sums = full::linear_layer::<V, WIDTH, false>(state);
        // Both halves share one copy of the code, which keeps it within the instruction cache.
        let mut half = 0;
        loop {
            forbid_unrolling();
            let (constants, carried) = (&self.full[half % 2], &self.carried[half % 2]);
            full::rounds::<F, V, WIDTH, DEGREE>(state, sums, constants, carried, &lift);
            if half > 0 {
                return;
            }
            diagonal.rounds::<V, PARTIAL>(
                state,
                #[inline(always)]
                |round, x| V::sbox::<DEGREE>(x.widen(), lift(self.partial[round])),
            );
            (sums, half) = (full::widen(state), half + opaque(1) as usize);
        }
    }

    #[inline(always)]
    fn merge(&self, left: [u32; 8], right: [u32; 8], diagonal: &Diagonal<WIDTH>) -> [u32; 8] {
        let words: [u32; 16] = Pair(left, right).read(0);
        let is_input = |i: usize| i * size_of::<F>() < 64;
        let mut state = from_fn(|i| if is_input(i) { F::read(&words, i, Encoding::Canonical) } else { F::zeroed() });
        self.permute(&mut state, diagonal, |constant| constant);
        F::write(&state)
    }
}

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
            const CONSTANT_COUNT: usize = 8 * $width + $partial $(+ $parents::CONSTANT_COUNT)?;

            fn with_constants(draw: &mut impl FnMut() -> $field) -> Self {
                Self(Permutation::with_constants(draw) $(, $parents::with_constants(draw))?)
            }

            #[inline(always)]
            fn permute(&self, state: &mut Self::State) {
                self.permute_vectors(state, |constant| constant);
            }
        }

        impl Poseidon2 for $name {
            const RATE: usize = $rate;
            const PARTIAL_ROUNDS: usize = $partial;
            const DIAGONAL: &[u64] = &$diagonal.numbers;
            type Vectors<V: Pod> = [V; $width];
            poseidon2!(@parents $($parents)?);

            #[inline(always)]
            fn full_sbox(&self, half: usize, round: usize, lane: usize, x: $field) -> $field {
                <$field>::sbox::<$degree>(x.widen(), self.0.full[half][round][lane])
            }

            #[inline(always)]
            fn partial_sbox(&self, round: usize, x: $field) -> $field {
                <$field>::sbox::<$degree>(x.widen(), self.0.partial[round])
            }

            #[inline(always)]
            fn absorb(&self, state: &mut Self::State, message: &impl Message) {
                type Rate = [u32; $rate * size_of::<$field>() / 4];
                SPONGE.absorb::<$field, Rate, $width>(state, message, |state| self.permute(state));
            }

            #[inline(always)]
            fn permute_vectors<V: FullRounds>(&self, state: &mut [V; $width], splat: impl Fn($field) -> V) {
                self.0.permute(state, &$diagonal, splat);
            }
        }
    };
    (@parents) => { type Parents = Self; #[inline(always)] fn parents(&self) -> &Self { self } };
    (@parents $parents:ident) => { type Parents = $parents; #[inline(always)] fn parents(&self) -> &$parents { &self.1 } };
    (@merge $hash:ident, $left:ident, $right:ident, $diagonal:ident) => { $hash.0.merge($left, $right, &$diagonal) };
    (@merge $hash:ident, $left:ident, $right:ident, $diagonal:ident, $parents:ident) => { $hash.1.merge($left, $right) };
}

/// The registers gain a tree 3% on an H200, and let 2^17 rows run there in one wave.
const SMALL_FIELD: Tuning = Tuning { reduce_registers: 64, rows_registers: 64, ..Tuning::heavy(250.0, 5_000.0) };
const WIDE_STATE: Tuning = Tuning { rows_registers: 0, ..SMALL_FIELD };
const LARGE_FIELD: Tuning = Tuning::heavy(700.0, 12_000.0);

poseidon2! {
    /// `poseidon2-babybear-16`.
    BabyBear16: BabyBear, width 16, rate 8, partial rounds 13, degree 7, BABY_BEAR_16, SMALL_FIELD
}
poseidon2! {
    /// `poseidon2-babybear-24`.
    BabyBear24: BabyBear, width 24, rate 16, partial rounds 21, degree 7, BABY_BEAR_24, WIDE_STATE, parents BabyBear16
}
poseidon2! {
    /// `poseidon2-koalabear-16`.
    KoalaBear16: KoalaBear, width 16, rate 8, partial rounds 20, degree 3, KOALA_BEAR_16, SMALL_FIELD
}
poseidon2! {
    /// `poseidon2-koalabear-24`.
    KoalaBear24: KoalaBear, width 24, rate 16, partial rounds 23, degree 3, KOALA_BEAR_24, WIDE_STATE, parents KoalaBear16
}
poseidon2! {
    /// `poseidon2-goldilocks-8`.
    Goldilocks8: Goldilocks, width 8, rate 4, partial rounds 22, degree 7, GOLDILOCKS_8, LARGE_FIELD
}
poseidon2! {
    /// `poseidon2-goldilocks-12`.
    Goldilocks12: Goldilocks, width 12, rate 8, partial rounds 22, degree 7, GOLDILOCKS_12, LARGE_FIELD
}
