//! The partial rounds, in which each lane becomes the sum of all lanes plus itself times its entry of a diagonal.
//!
//! Most entries come in pairs, `d` and `-d`. Only the sum `u` of such a pair's lanes enters the sum `s` of all lanes,
//! and `u[n + 1] = 2 s[n] + d^2 u[n - 1]`. So a pair needs one product a round in place of two.

use crate::field::{BabyBear, Field, Goldilocks, KoalaBear};
use crate::hash::arithmetic::Arithmetic;
use crate::hash::arithmetic::Dyadic::{self, MinusOver, Over, Times};
use crate::word::rolled;

pub const BABY_BEAR_16: Diagonal<16> = Diagonal::new::<BabyBear>(&[8, 2, 3, 27, -8, -4, -27]);
pub const BABY_BEAR_24: Diagonal<24> =
    Diagonal::new::<BabyBear>(&[8, 2, 3, 4, 7, 9, 27, -8, -2, -3, -4, -5, -6, -7, -27]);
pub const KOALA_BEAR_16: Diagonal<16> = Diagonal::new::<KoalaBear>(&[8, 3, 24, -8, -3, -4, -24]);
pub const KOALA_BEAR_24: Diagonal<24> =
    Diagonal::new::<KoalaBear>(&[8, 2, 3, 4, 5, 6, 24, -8, -3, -4, -5, -6, -7, -9, -24]);
pub const GOLDILOCKS_8: Diagonal<8> =
    Diagonal::of::<Goldilocks>([Times(-2), Times(1), Times(2), Over(1), Times(3), MinusOver(1), Times(-3), Times(-4)]);
pub const GOLDILOCKS_12: Diagonal<12> = Diagonal::new::<Goldilocks>(&[2, -2, 3]);

/// Runs `$body` for each `$i` in `$start..$end`, which is within `0..N`. It is spelled out, because a CPU build would
/// keep the loop and look each factor up.
macro_rules! unrolled {
    ($i:ident in $start:expr, $end:expr => $body:block) => {
        unrolled!(@each $i, $start, $end, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23)
    };
    (@each $i:ident, $start:expr, $end:expr, $body:block, $($n:literal)*) => {$(
        if const { $n < N } && ($start..$end).contains(&$n) {
            let $i = $n % N;
            $body
        }
    )*};
}

/// A diagonal, and an order of its lanes: the single ones, the `d` of each pair, and then each `-d`.
pub struct Diagonal<const N: usize> {
    /// Each lane's entry, as a number.
    pub numbers: [u64; N],
    pair_count: usize,
    order: [usize; N],
    /// The entries in that order, and the same with `d^2` in place of each `d`.
    factors: [Dyadic; N],
    squared: [Dyadic; N],
}

impl<const N: usize> Diagonal<N> {
    /// The diagonal that starts as most of Plonky3's do, and goes on with `1 / 2^k` for each positive `k` in `rest` and
    /// `-1 / 2^-k` for each negative one.
    const fn new<F: Field>(rest: &[i32]) -> Self {
        let first = [Times(-2), Times(1), Times(2), Over(1), Times(3), Times(4), MinusOver(1), Times(-3), Times(-4)];
        assert!(first.len() + rest.len() == N);
        let mut entries = [Times(1); N];
        let mut i = 0;
        while i < N {
            entries[i] = match i.checked_sub(first.len()) {
                None => first[i],
                Some(at) if rest[at] > 0 => Over(rest[at].unsigned_abs()),
                Some(at) => MinusOver(rest[at].unsigned_abs()),
            };
            i += 1;
        }
        Self::of::<F>(entries)
    }

    const fn of<F: Field>(entries: [Dyadic; N]) -> Self {
        const { assert!(N <= 24) };
        let mut numbers = [0; N];
        let mut partners = [None; N];
        let mut pair_count = 0;
        let mut i = 0;
        while i < N {
            numbers[i] = entries[i].number(F::MODULUS);
            // Lane 0 goes through the S-box, so it has no partner.
            let mut j = 1;
            while j < i {
                if numbers[j] == F::MODULUS - numbers[i] {
                    partners[i] = Some(j);
                    partners[j] = Some(i);
                    pair_count += 1;
                }
                j += 1;
            }
            i += 1;
        }
        let mut diagonal = Self { numbers, pair_count, order: [0; N], factors: entries, squared: entries };
        let mut single = 0;
        let mut pair = N - 2 * pair_count;
        let mut i = 0;
        while i < N {
            match partners[i] {
                None => {
                    diagonal.order[single] = i;
                    diagonal.factors[single] = entries[i];
                    diagonal.squared[single] = entries[i];
                    single += 1;
                }
                Some(j) if i < j => {
                    diagonal.order[pair] = i;
                    diagonal.order[pair + pair_count] = j;
                    diagonal.factors[pair] = entries[i];
                    diagonal.squared[pair] = entries[i].square(F::MODULUS);
                    pair += 1;
                }
                Some(_) => {}
            }
            i += 1;
        }
        diagonal
    }

    /// Runs `ROUNDS` rounds, at least three. `sbox` is given the number of the round and lane 0.
    #[inline(always)]
    pub fn rounds<V: Arithmetic, const ROUNDS: usize>(&self, state: &mut [V; N], sbox: impl Fn(usize, V) -> V) {
        let pairs = self.pair_count;
        let mut x = *state;
        unrolled!(i in 0, N => { x[i] = state[self.order[i]] });
        // The difference of a pair stands in for `d u[-1]`.
        unrolled!(i in N - 2 * pairs, N - pairs => {
            let a = x[i];
            let b = x[i + pairs];
            (x[i], x[i + pairs]) = (V::reduce(a.widen() + b.widen()), b.scale_onto(Times(-1), a.widen()));
        });
        x[0] = sbox(0, x[0]);
        self.mix(&mut x, &self.factors);
        // After two rounds each value is back in its register.
        for half in rolled(0..(ROUNDS - 1) / 2) {
            x[0] = sbox(2 * half + 1, x[0]);
            self.mix(&mut x, &self.squared);
            x[0] = sbox(2 * half + 2, x[0]);
            self.mix(&mut x, &self.squared);
        }
        if ROUNDS.is_multiple_of(2) {
            x[0] = sbox(ROUNDS - 1, x[0]);
            self.mix(&mut x, &self.squared);
        }
        unrolled!(i in N - 2 * pairs, N - pairs => {
            let a = x[i + pairs].scale_onto(self.factors[i], x[i].widen()).scale_onto(Over(1), V::zeroed().widen());
            (x[i], x[i + pairs]) = (a, a.scale_onto(Times(-1), x[i].widen()));
        });
        unrolled!(i in 0, N => { state[self.order[i]] = x[i] });
    }

    /// One linear layer. `x` has the single lanes, each pair's `u[n]`, and each pair's `u[n - 1]`.
    #[inline(always)]
    fn mix<V: Arithmetic>(&self, x: &mut [V; N], factors: &[Dyadic; N]) {
        let pairs = self.pair_count;
        let sum = V::total(&x[..N - pairs]);
        unrolled!(i in 0, N - 2 * pairs => { x[i] = x[i].scale_onto(factors[i], sum) });
        let twice = sum + sum;
        unrolled!(i in N - 2 * pairs, N - pairs => {
            (x[i], x[i + pairs]) = (x[i + pairs].scale_onto(factors[i], twice), x[i]);
        });
    }
}
