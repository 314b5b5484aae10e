//! Poseidon2 (ePrint 2023/323) as Plonky3 0.8 instantiates it, with its matrices and diagonals.
//!
//! A message goes through the padding-free overwrite sponge. A parent is the start of a permutation
//! of both children and zeros. The standard round constants come from the Grain shift register.

mod doubles;
mod full;
mod lazy;
mod partial;
mod permutation;

use bytemuck::{Pod, Zeroable};

pub use self::doubles::InDoubles;
pub use self::full::FullRounds;
use self::partial::{BABY_BEAR_16, BABY_BEAR_24, GOLDILOCKS_8, GOLDILOCKS_12, KOALA_BEAR_16, KOALA_BEAR_24};
use self::permutation::Permutation;
use super::arithmetic::Arithmetic;
use super::grain::Grain;
use super::sponge::{Absorb, Lane, Length, Sponge};
use super::{FieldHash, Hash};
use crate::field::butterfly::Butterfly;
use crate::field::{BabyBear, Field, FieldId, Goldilocks, KoalaBear};
use crate::message::{Encoding, Message, Pair};
use crate::tuning::Tuning;
use crate::word::Words;

pub(crate) const SPONGE: Sponge = Sponge { rate_start: 0, absorb: Absorb::Overwrite, length: Length::Absent };

/// A Poseidon2 hash, open to a CPU that has an element of several states in each vector `V`, and to kernels that share
/// one state among threads.
pub trait Poseidon2: FieldHash<Field: FullRounds + Butterfly> {
    /// The elements that the sponge absorbs at a time.
    const RATE: usize = Self::Block::BYTES / size_of::<Self::Field>();
    /// The number of partial rounds.
    const PARTIAL_ROUNDS: usize;
    /// The exponent of the S-box.
    const DEGREE: u32;
    /// The diagonal of the partial rounds, as numbers.
    const DIAGONAL: &[u64];
    /// The words that the sponge absorbs at a time.
    type Block: Words;
    /// The state.
    type Vectors<V: Pod>: Pod + AsMut<[V]>;
    /// The hash whose permutation makes parents.
    type Parents: Poseidon2<Field = Self::Field>;

    /// The hash that makes parents.
    fn parents(&self) -> &Self::Parents;

    /// The constants of both halves of the full rounds, and of the partial rounds.
    fn constants(&self) -> (&[[Self::State; 4]; 2], &[Self::Field]);

    /// The S-box of one lane in a full round, in the first or the second half of them.
    fn full_sbox(&self, half: usize, round: usize, lane: usize, x: Self::Field) -> Self::Field;

    /// The S-box of a partial round.
    fn partial_sbox(&self, round: usize, x: Self::Field) -> Self::Field;

    /// The permutation. `splat` fills a vector with a round constant.
    fn permute_vectors<V: FullRounds>(&self, state: &mut Self::Vectors<V>, splat: impl Fn(Self::Field) -> V);

    /// The same for lanes that are not in Montgomery form. `lift` makes one of a canonical round constant.
    fn permute_numbers<V: FullRounds>(&self, state: &mut Self::Vectors<V>, lift: impl Fn(u64) -> V);
}

/// A sponge that can take a message in parts.
pub trait Resume: Hash {
    /// An element of its state.
    type Lane: Lane;
    /// The state, which starts as zeros.
    type Lanes: Pod + AsMut<[Self::Lane]>;

    /// Absorbs more of a message. All that came before it was whole blocks.
    fn absorb(&self, state: &mut Self::Lanes, message: &(impl Message + ?Sized));
}

impl<H: Poseidon2> Resume for H {
    type Lane = H::Field;
    type Lanes = H::State;

    #[inline(always)]
    fn absorb(&self, state: &mut H::State, message: &(impl Message + ?Sized)) {
        SPONGE.absorb::<H::Field, H::Block, _>(state, message, |state| self.permute(state));
    }
}

#[inline(always)]
fn digest<H: Resume>(hash: &H, message: &(impl Message + ?Sized)) -> [u32; 8] {
    let mut state = H::Lanes::zeroed();
    hash.absorb(&mut state, message);
    Lane::give(state.as_mut())
}

#[inline(always)]
fn parent<L: Lane, State: Pod + AsMut<[L]>>(children: Pair<[u32; 8]>, permute: impl Fn(&mut State)) -> [u32; 8] {
    let words: [u32; 16] = children.read(0);
    let mut state = State::zeroed();
    for i in 0..size_of_val(&words) / size_of::<L::Field>() {
        state.as_mut()[i] = L::take(&words, i, Encoding::Canonical);
    }
    permute(&mut state);
    L::give(state.as_mut())
}

/// Defines a hash from its sponge's permutation and, if parents use another, the hash that has it.
macro_rules! poseidon2 {
    (
        $(#[$doc:meta])*
        $name:ident: $field:ident in $number:ty, width $width:literal, rate $rate:literal, partial rounds $partial:literal,
        degree $degree:literal, $diagonal:ident, $tuning:expr $(, parents $parents:ident)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name {
            montgomery: Permutation<$field, u64, $width, $partial, $degree>,
            /// Only `InDoubles` reads these.
            numbers: Permutation<u64, $number, $width, $partial, $degree>,
            $(parents: $parents,)?
        }

        impl $name {
            /// Draws its own constants, and then has `parents` draw the parents' constants.
            fn drawn<D: FnMut() -> $field>(draw: &mut D $(, parents: impl FnOnce(&mut D) -> $parents)?) -> Self {
                let montgomery = Permutation::with_constants(draw);
                Self { montgomery, numbers: montgomery.to_numbers() $(, parents: parents(draw) as $parents)? }
            }
        }

        impl Hash for $name {
            type Digest = [u32; 8];
            const FIELD: Option<FieldId> = Some($field::ID);
            const TUNING: Tuning = $tuning;

            fn standard() -> Self {
                let mut grain = Grain::new($field::ID, $width, $partial);
                Self::drawn(&mut || $field::new(grain.element()) $(, |_| $parents::standard())?)
            }

            #[inline(always)]
            fn hash(&self, message: &(impl Message + ?Sized)) -> [u32; 8] {
                digest(self, message)
            }

            #[inline(always)]
            fn merge(&self, left: [u32; 8], right: [u32; 8]) -> [u32; 8] {
                parent(Pair(left, right), |state| self.parents().permute(state))
            }
        }

        impl FieldHash for $name {
            type Field = $field;
            type State = [$field; $width];
            const CONSTANT_COUNT: usize = 8 * $width + $partial $(+ $parents::CONSTANT_COUNT)?;

            fn with_constants(draw: &mut impl FnMut() -> $field) -> Self {
                Self::drawn(draw $(, $parents::with_constants)?)
            }

            /// A CPU gains nothing from a copy in each caller, and each takes seconds to compile.
            #[cfg_attr(target_arch = "nvptx64", inline(always))]
            #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
            fn permute(&self, state: &mut Self::State) {
                self.permute_vectors(state, |constant| constant);
            }
        }

        impl Poseidon2 for $name {
            const PARTIAL_ROUNDS: usize = $partial;
            const DEGREE: u32 = $degree;
            const DIAGONAL: &[u64] = &$diagonal.numbers;
            type Block = [u32; $rate * size_of::<$field>() / 4];
            type Vectors<V: Pod> = [V; $width];
            poseidon2!(@parents $($parents)?);

            #[inline(always)]
            fn constants(&self) -> (&[[Self::State; 4]; 2], &[$field]) {
                (&self.montgomery.full, &self.montgomery.partial[..$partial])
            }

            #[inline(always)]
            fn full_sbox(&self, half: usize, round: usize, lane: usize, x: $field) -> $field {
                $field::sbox::<$degree>(x.widen(), self.montgomery.full[half][round][lane])
            }

            #[inline(always)]
            fn partial_sbox(&self, round: usize, x: $field) -> $field {
                $field::sbox::<$degree>(x.widen(), self.montgomery.partial[round])
            }

            #[inline(always)]
            fn permute_vectors<V: FullRounds>(&self, state: &mut [V; $width], splat: impl Fn($field) -> V) {
                self.montgomery.permute(state, &$diagonal, splat);
            }

            #[cfg_attr(target_arch = "nvptx64", inline(always))]
            #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
            fn permute_numbers<V: FullRounds>(&self, state: &mut [V; $width], lift: impl Fn(u64) -> V) {
                self.numbers.permute(state, &$diagonal, lift);
            }
        }
    };
    (@parents) => { type Parents = Self; #[inline(always)] fn parents(&self) -> &Self { self } };
    (@parents $parents:ident) => { type Parents = $parents; #[inline(always)] fn parents(&self) -> &$parents { &self.parents } };
}

/// The registers gain a tree 3% on an H200.
const SMALL_FIELD: Tuning = Tuning { reduce_registers: 64, ..Tuning::heavy(250.0, 5_000.0) };
const LARGE_FIELD: Tuning = Tuning::heavy(700.0, 12_000.0);

poseidon2! {
    /// `poseidon2-babybear-16`.
    BabyBear16: BabyBear in u32, width 16, rate 8, partial rounds 13, degree 7, BABY_BEAR_16, SMALL_FIELD
}
poseidon2! {
    /// `poseidon2-babybear-24`.
    BabyBear24: BabyBear in u32, width 24, rate 16, partial rounds 21, degree 7, BABY_BEAR_24, SMALL_FIELD, parents BabyBear16
}
poseidon2! {
    /// `poseidon2-koalabear-16`.
    KoalaBear16: KoalaBear in u32, width 16, rate 8, partial rounds 20, degree 3, KOALA_BEAR_16, SMALL_FIELD
}
poseidon2! {
    /// `poseidon2-koalabear-24`.
    KoalaBear24: KoalaBear in u32, width 24, rate 16, partial rounds 23, degree 3, KOALA_BEAR_24, SMALL_FIELD, parents KoalaBear16
}
poseidon2! {
    /// `poseidon2-goldilocks-8`.
    Goldilocks8: Goldilocks in u64, width 8, rate 4, partial rounds 22, degree 7, GOLDILOCKS_8, LARGE_FIELD
}
poseidon2! {
    /// `poseidon2-goldilocks-12`.
    Goldilocks12: Goldilocks in u64, width 12, rate 8, partial rounds 22, degree 7, GOLDILOCKS_12, LARGE_FIELD
}
