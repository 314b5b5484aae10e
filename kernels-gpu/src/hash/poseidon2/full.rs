//! The full rounds, in which every lane goes through the S-box, and their linear layer.

use core::array::from_fn;

use crate::field::monty31::Monty31;
use crate::field::{Field, Goldilocks, KoalaBear};
use crate::hash::arithmetic::Arithmetic;
use crate::message::Encoding;
use crate::word::{add3_on_alu, add32, add32_on_alu, rolled};

/// Where a field adds the constants of four full rounds. By default, that is before each S-box.
pub trait FullRounds: Arithmetic {
    /// The input of the first round, whose constant this is.
    #[inline(always)]
    fn enter(sum: Self::Sum, _constant: Self) -> Self::Sum {
        sum
    }

    /// The S-box of a round, given its own constant and the [`carried`] one of the next.
    #[inline(always)]
    fn step<const DEGREE: u32>(input: Self::Sum, constant: Self, _carried: u64) -> Self {
        Self::sbox::<DEGREE>(input, constant)
    }

    /// `a + b`. The GPU's multiply pipe does it if it is `light` and the S-box leaves that pipe room.
    #[inline(always)]
    fn add_sums(a: Self::Sum, b: Self::Sum, _is_light: bool) -> Self::Sum {
        a + b
    }

    /// `a + 2 b`.
    #[inline(always)]
    fn add_twice(a: Self::Sum, b: Self::Sum) -> Self::Sum {
        Self::add_sums(a, Self::add_sums(b, b, true), false)
    }

    /// The last addition of a round, which gives the input of the next.
    #[inline(always)]
    fn add_last(a: Self::Sum, b: Self::Sum) -> Self::Sum {
        a + b
    }

    /// The result of the last round.
    #[inline(always)]
    fn leave(input: Self::Sum) -> Self {
        Self::reduce(input)
    }
}

impl FullRounds for Goldilocks {}

/// The last product of an S-box adds the next round's constant for free. So a round's last addition needs no reduction,
/// and between rounds a word is in `-p..p`.
impl<const P: u32> FullRounds for Monty31<P> {
    #[inline(always)]
    fn enter(sum: Self, constant: Self) -> Self {
        Self::add_last(sum, constant)
    }

    #[inline(always)]
    fn step<const DEGREE: u32>(input: Self, _: Self, carried: u64) -> Self {
        Self::power_plus::<DEGREE>(input.0 as i32, carried)
    }

    #[inline(always)]
    fn add_last(a: Self, b: Self) -> Self {
        Self(add3_on_alu(a.0, b.0, P.wrapping_neg()))
    }

    /// The assembler counts a wide product as one instruction, so left alone it overloads the multiply pipe.
    #[inline(always)]
    fn add_sums(a: Self, b: Self, is_light: bool) -> Self {
        let has_room = u64::from(P) == KoalaBear::MODULUS;
        Self::below_twice(if is_light && has_room { add32(a.0, b.0) } else { add32_on_alu(a.0, b.0) })
    }

    #[inline(always)]
    fn leave(input: Self) -> Self {
        Self::from_signed(input.0 as i32)
    }
}

/// The words to add before the linear layer, in place of `constants` after it. Each is times 2^32, as a product is.
pub fn carried<F: Field, const WIDTH: usize>(constants: &[F; WIDTH]) -> [u64; WIDTH] {
    let column = |i: usize| (i % 4..WIDTH).step_by(4).fold(F::ZERO, |sum, j| sum + constants[j]);
    let share = F::new(WIDTH as u64 / 4 + 1).inverse();
    let mixed: [F; WIDTH] = from_fn(|i| constants[i] - column(i) * share);
    // The inverse of the circulant (2, 3, 1, 1) is the circulant (-4, 3, -11, 17) / 35.
    let row = [-F::new(4), F::new(3), -F::new(11), F::new(17)];
    let scale = F::new(35).inverse();
    from_fn(|i| {
        let sum = (0..4).fold(F::ZERO, |sum, j| sum + row[j] * mixed[i / 4 * 4 + (i + j) % 4]);
        F::decode((sum * scale).raw(), Encoding::Canonical).raw()
    })
}

/// Four rounds. `lift` makes a `V` of a round constant.
///
/// There are only plain loops here: a CPU build does not always inline `map` and `from_fn`, and what it does not inline
/// loses the vector instructions.
#[inline(always)]
pub fn rounds<K: Copy, C: Copy + Into<u64>, V: FullRounds, const WIDTH: usize, const DEGREE: u32>(
    state: &mut [V; WIDTH],
    mut sums: [V::Sum; WIDTH],
    constants: &[[K; WIDTH]; 4],
    carried: &[[C; WIDTH]; 4],
    lift: &impl Fn(K) -> V,
) {
    for i in 0..WIDTH {
        sums[i] = V::enter(sums[i], lift(constants[0][i]));
    }
    for round in rolled(0..4) {
        for i in 0..WIDTH {
            state[i] = V::step::<DEGREE>(sums[i], lift(constants[round][i]), carried[round][i].into());
        }
        sums = linear_layer::<V, WIDTH, true>(state);
    }
    for i in 0..WIDTH {
        state[i] = V::leave(sums[i]);
    }
}

/// The circulant (2, 3, 1, 1) on each four lanes, and then the sum of all the fours added to each.
#[inline(always)]
pub fn linear_layer<V: FullRounds, const WIDTH: usize, const ENDS_ROUND: bool>(state: &[V; WIDTH]) -> [V::Sum; WIDTH] {
    let mut y = widen(state);
    for four in y.as_chunks_mut::<4>().0 {
        let [a, b, c, d] = *four;
        let ab = V::add_sums(a, b, true);
        let cd = V::add_sums(c, d, true);
        let all = V::add_sums(ab, cd, false);
        let all_b = V::add_sums(all, b, true);
        let all_d = V::add_sums(all, d, true);
        four[0] = V::add_sums(all_b, ab, false);
        four[1] = V::add_twice(all_b, c);
        four[2] = V::add_sums(all_d, cd, false);
        four[3] = V::add_twice(all_d, a);
    }
    let mut columns = [y[0], y[1], y[2], y[3]];
    for i in 0..4 {
        for k in 1..WIDTH / 4 {
            columns[i] = V::add_sums(columns[i], y[4 * k + i], false);
        }
    }
    for i in 0..WIDTH {
        y[i] = if ENDS_ROUND { V::add_last(y[i], columns[i % 4]) } else { V::add_sums(y[i], columns[i % 4], true) };
    }
    y
}

#[inline(always)]
pub fn widen<V: Arithmetic, const WIDTH: usize>(state: &[V; WIDTH]) -> [V::Sum; WIDTH] {
    let mut sums = [state[0].widen(); WIDTH];
    for i in 1..WIDTH {
        sums[i] = state[i].widen();
    }
    sums
}
