//! Rescue-Prime (ePrint 2020/1143) over Goldilocks: width 12, rate 8, `x^7`, seven rounds.
//!
//! | | `rescue-prime-2021` | `rp64-256` | `rpo256` |
//! |---|---|---|---|
//! | matches | winter-crypto 0.3.1 | winter-crypto 0.4.1 and later | miden-crypto 0.22 to 0.36 |
//! | rate | lanes 0..8, added | 4..12, added | 0..8, overwritten |
//! | length `n` | in lane 11 | in lane 0 | `n mod 8` in lane 8 |
//! | matrix | dense | circulant | circulant |
//! | half round | S-box, matrix, constants | the same | matrix, constants, S-box |
//!
//! All three depart from the paper in keeping the length in the capacity, in place of padding.
//! A parent is the hash of the eight elements of its children.

use core::array::from_fn;
use core::ops::Mul;

use bytemuck::{Pod, Zeroable};

use super::arithmetic::Arithmetic;
use super::rescue_constants::{DENSE_MDS, RPO, WINTERFELL};
use super::sponge::{Absorb, Length, Sponge};
use super::{FieldHash, Hash};
use crate::field::{Field, FieldId, Goldilocks as F, Ring};
use crate::message::{Message, Pair};
use crate::tuning::Tuning;
use crate::word::rolled;

/// The lanes of the state.
pub const WIDTH: usize = 12;
/// Half rounds, which take `x^7` and `x^(1/7)` in turn.
pub const HALF_ROUNDS: usize = 14;
/// How many lanes go through an S-box together: enough to hide latency, and few enough that a half
/// round fits the instruction cache. On an H200, 3 is 1% slower, 2 is 4% and 6 is 11%.
const GROUP: usize = 4;
/// How many rows of the dense matrix one turn of its loop takes. With all twelve at once the
/// assembler runs out of carry flags, which costs 16% on an H100.
const ROWS: usize = 2;

/// The first row of the circulant matrix. Each further row is the one before, rotated right.
const CIRCULANT: [i32; WIDTH] = [7, 23, 8, 26, 13, 10, 9, 7, 6, 22, 21, 8];

/// One of the three instances in the table above, by its column.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Rescue<const INSTANCE: u8>;

/// `rescue-prime-2021`.
pub type RescuePrime2021 = Rescue<0>;
/// `rp64-256`.
pub type Rp64 = Rescue<1>;
/// `rpo256`.
pub type Rpo = Rescue<2>;

impl<const INSTANCE: u8> Rescue<INSTANCE> {
    const SPONGE: Sponge = match INSTANCE {
        0 => Sponge { rate_start: 0, absorb: Absorb::Add, length: Length::At(11) },
        1 => Sponge { rate_start: 4, absorb: Absorb::Add, length: Length::At(0) },
        _ => Sponge { rate_start: 0, absorb: Absorb::OverwriteAll, length: Length::RemainderAt(8) },
    };
    const IS_DENSE: bool = INSTANCE == 0;
    const SBOX_FIRST: bool = INSTANCE != 2;
    const CONSTANTS: &[[F; WIDTH]; HALF_ROUNDS] = &F::table(if INSTANCE == 2 { RPO } else { WINTERFELL });
    const MATRIX: &[[F; WIDTH]; WIDTH] = &F::table(if Self::IS_DENSE { DENSE_MDS } else { circulant_matrix() });

    /// The digest of `message` under a permutation that equals this one.
    #[inline(always)]
    pub fn hash_with(message: &(impl Message + ?Sized), permute: impl Fn(&mut [F; WIDTH])) -> [u32; 8] {
        Self::SPONGE.hash::<F, [u32; 16], WIDTH>(message, permute)
    }

    /// The permutation, given what applies the S-box of a half round to the state.
    #[inline(always)]
    pub fn permute_with(state: &mut [F; WIDTH], sbox_layer: impl Fn(&mut [F; WIDTH], usize)) {
        // Where the matrix comes first, the same loop runs half a turn out of step.
        let lead = usize::from(!Self::SBOX_FIRST);
        for iteration in rolled(0..HALF_ROUNDS + lead) {
            if iteration >= lead {
                sbox_layer(state, iteration - lead);
            }
            if Self::SBOX_FIRST || iteration < HALF_ROUNDS {
                *state = Self::linear_layer(state, &Self::CONSTANTS[iteration]);
            }
        }
    }

    /// The matrix, then the constants of one half round.
    #[inline(always)]
    fn linear_layer(state: &[F; WIDTH], constants: &[F; WIDTH]) -> [F; WIDTH] {
        if !Self::IS_DENSE {
            let sums = F::map_limbs(state, circulant);
            return from_fn(|i| F::reduce(sums[i] + constants[i].widen()));
        }

        let lane = |i: usize| F::reduce(F::dot(&Self::MATRIX[i], state) + constants[i].widen());

        let mut next = *state;
        for group in rolled(0..WIDTH / ROWS) {
            next = rotate_in::<ROWS>(&next, from_fn(|i| lane(ROWS * group + i)));
        }
        next
    }
}

/// A merge spread over twelve threads, a lane each. It is more work, but sooner done.
pub trait Lanes {
    /// The first lane of the rate, and of the digest.
    const RATE_START: usize;

    /// One lane before the first linear layer. `element` is its part of the children, if it is in the rate.
    fn start_lane(lane: usize, element: Option<F>) -> F;

    /// One lane after the linear layer of `half_round` and any S-box that follows it.
    fn step_lane(half_round: usize, lane: usize, state: &[F; WIDTH]) -> F;
}

impl<const INSTANCE: u8> Lanes for Rescue<INSTANCE> {
    const RATE_START: usize = Self::SPONGE.rate_start;

    #[inline(always)]
    fn start_lane(lane: usize, element: Option<F>) -> F {
        let capacity = Self::SPONGE.start::<F, WIDTH>(8, 8);
        let x = element.unwrap_or((0..WIDTH).fold(F::zeroed(), |x, i| if i == lane { capacity[i] } else { x }));
        if Self::SBOX_FIRST { sbox([x], 0)[0] } else { x }
    }

    #[inline(always)]
    fn step_lane(half_round: usize, lane: usize, state: &[F; WIDTH]) -> F {
        // The minimums only remove the bounds checks.
        let half_round = half_round.min(HALF_ROUNDS - 1);
        let lane = lane.min(WIDTH - 1);
        let x = F::reduce(F::dot(&Self::MATRIX[lane], state) + Self::CONSTANTS[half_round][lane].widen());
        let next = half_round + usize::from(Self::SBOX_FIRST);
        if next < HALF_ROUNDS { sbox([x], next)[0] } else { x }
    }
}

impl<const INSTANCE: u8> Hash for Rescue<INSTANCE> {
    type Digest = [u32; 8];
    const FIELD: Option<FieldId> = Some(F::ID);
    /// With these registers five warps share a scheduler, which gains 3% on an H200. With 64, a full card would gain 3%
    /// more, but a few thousand rows would take half as long again.
    const TUNING: Tuning = Tuning { last_tile: 0, rows_registers: 96, ..Tuning::heavy(9_000.0, 85_000.0) };

    fn standard() -> Self {
        Self
    }

    #[inline(always)]
    fn hash(&self, message: &(impl Message + ?Sized)) -> [u32; 8] {
        Self::hash_with(message, |state| self.permute(state))
    }

    #[inline(always)]
    fn merge(&self, left: [u32; 8], right: [u32; 8]) -> [u32; 8] {
        // Where an S-box comes last, only the digest's lanes need it.
        let lanes = |half_round| if Self::SBOX_FIRST || half_round + 1 < HALF_ROUNDS { WIDTH } else { 4 };
        let layer = |state: &mut _, half_round| sbox_layer(state, half_round, lanes(half_round));
        Self::hash_with(&Pair(left, right), |state| Self::permute_with(state, layer))
    }
}

impl<const INSTANCE: u8> FieldHash for Rescue<INSTANCE> {
    type Field = F;
    type State = [F; WIDTH];

    #[inline(always)]
    fn permute(&self, state: &mut [F; WIDTH]) {
        Self::permute_with(state, |state, half_round| sbox_layer(state, half_round, WIDTH));
    }
}

/// The S-box on the first `lanes` at least. The state rotates through one copy of the code, a group at a time.
#[inline(always)]
fn sbox_layer(state: &mut [F; WIDTH], half_round: usize, lanes: usize) {
    for i in rolled(0..WIDTH / GROUP) {
        let group: [F; GROUP] = from_fn(|i| state[i]);
        *state = rotate_in(state, if lanes == WIDTH || i * GROUP < lanes { sbox(group, half_round) } else { group });
    }
}

/// `state` without its first lanes, and with `last` after the rest.
#[inline(always)]
fn rotate_in<const N: usize>(state: &[F; WIDTH], last: [F; N]) -> [F; WIDTH] {
    from_fn(|i| if i + N < WIDTH { state[i + N] } else { last[i + N - WIDTH] })
}

/// What the S-box can raise to a power: an element, or a vector of them.
pub trait Power: Copy + Mul<Output = Self> {
    /// `self * self`.
    fn square(self) -> Self;
}

impl Power for F {
    #[inline(always)]
    fn square(self) -> Self {
        Ring::square(self)
    }
}

/// `x^7` in even half rounds, and its inverse in odd ones.
#[inline(always)]
pub fn sbox<T: Power, const N: usize>(x: [T; N], half_round: usize) -> [T; N] {
    if half_round.is_multiple_of(2) {
        let x2 = square(x);
        return multiply(multiply(x2, x), square(x2));
    }
    // 1/7 mod p - 1 is 0o1111111111066666666667: 63 squarings and 8 products. `ones_n` is x to the
    // power 0o11..1, of n digits, and the exponent is 2^36 ones_10 + 6 ones_11 + 1.
    let ones_2 = multiply(eighth_powers(x, 1), x);
    let ones_4 = multiply(eighth_powers(ones_2, 2), ones_2);
    let ones_8 = multiply(eighth_powers(ones_4, 4), ones_4);
    let shifted = eighth_powers(multiply(eighth_powers(ones_8, 2), ones_2), 1);
    let ones_11 = multiply(shifted, x);
    let high = square(eighth_powers(shifted, 10));
    multiply(square(multiply(square(multiply(high, ones_11)), ones_11)), x)
}

#[inline(always)]
fn square<T: Power, const N: usize>(mut x: [T; N]) -> [T; N] {
    for i in 0..N {
        x[i] = x[i].square();
    }
    x
}

#[inline(always)]
fn multiply<T: Power, const N: usize>(mut a: [T; N], b: [T; N]) -> [T; N] {
    for i in 0..N {
        a[i] = a[i] * b[i];
    }
    a
}

/// `x^(8^count)`.
#[inline(always)]
fn eighth_powers<T: Power, const N: usize>(mut x: [T; N], count: usize) -> [T; N] {
    if count == 1 {
        return square(square(square(x)));
    }
    for _ in rolled(0..count) {
        x = square(square(square(x)));
    }
    x
}

const fn circulant_matrix() -> [[u64; WIDTH]; WIDTH] {
    let mut matrix = [[0; WIDTH]; WIDTH];
    let mut i = 0;
    while i < WIDTH * WIDTH {
        matrix[i / WIDTH][i % WIDTH] = CIRCULANT[(i % WIDTH + WIDTH - i / WIDTH) % WIDTH] as u64;
        i += 1;
    }
    matrix
}

/// The circulant matrix times `x`, in 54 products: `z^12 - 1 = (z^6 + 1)(z^3 + 1)(z^3 - 1)`.
#[inline(always)]
fn circulant(x: [i32; WIDTH]) -> [i32; WIDTH] {
    let (row_6, signed_row_6) = fold::<12, 6>(CIRCULANT);
    let (row_3, signed_row_3) = fold::<6, 3>(row_6);
    let (x_6, signed_x_6) = fold::<12, 6>(x);
    let (x_3, signed_x_3) = fold::<6, 3>(x_6);
    let y_6 =
        unfold::<3, 6>(correlate(row_3.map(|c| c / 4), x_3, 1), correlate(signed_row_3.map(|c| c / 4), signed_x_3, -1));
    unfold(y_6, correlate(signed_row_6.map(|c| c / 2), signed_x_6, -1))
}

/// The sum and the difference of the halves of `x`.
#[inline(always)]
fn fold<const N: usize, const HALF: usize>(x: [i32; N]) -> ([i32; HALF], [i32; HALF]) {
    (from_fn(|i| x[i] + x[i + HALF]), from_fn(|i| x[i] - x[i + HALF]))
}

#[inline(always)]
fn unfold<const HALF: usize, const N: usize>(sum: [i32; HALF], difference: [i32; HALF]) -> [i32; N] {
    from_fn(|i| sum[i % HALF] + if i < HALF { difference[i] } else { -difference[i - HALF] })
}

/// `y[i]` is the sum of `row[k] x[i + k]`, where `x` repeats with the factor `sign`.
#[inline(always)]
fn correlate<const N: usize>(row: [i32; N], x: [i32; N], sign: i32) -> [i32; N] {
    from_fn(|i| (0..N).map(|k| row[k] * if i + k < N { x[i + k] } else { sign * x[i + k - N] }).sum())
}
