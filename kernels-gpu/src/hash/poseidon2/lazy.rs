//! The 31-bit fields on a card with a fast double-precision pipe.
//!
//! A wide integer product holds up a scheduler for four cycles, and Montgomery's product needs two. Here the
//! double-precision pipe finds the quotient `q` of `a b / p`, so `a b - q p` takes only the low words of two products.
//! That pipe also does the linear layers, whose sums need no reduction.

use bytemuck::{Pod, Zeroable};

use super::FullRounds;
use crate::field::Field;
use crate::field::monty31::Monty31;
use crate::hash::arithmetic::{Arithmetic, Dyadic};
use crate::hash::sponge::Lane;
use crate::message::Encoding;
use crate::word::double::{Whole, word_times};
use crate::word::{Words, multiply_add};

/// A word that is congruent to an element. It is not in Montgomery form, and may exceed `P`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Lazy<const P: u32>(Whole);

impl<const P: u32> Lazy<P> {
    /// `1 / p`, lowered by more than three roundings can raise it. So no quotient is too large, and a remainder
    /// exceeds p by at most 2^-49 of the product.
    const RECIPROCAL: f64 = (1.0 - 4.0 * f64::EPSILON) / P as f64;

    /// A canonical round constant.
    #[inline(always)]
    pub(super) fn constant(number: u64) -> Self {
        Self(Whole::new(number))
    }

    #[inline(always)]
    fn new(word: u32) -> Self {
        Self(Whole::new(word.into()))
    }

    /// `x y + addend`, where `ratio` is `y / p` and `factor` is the low word of `y`. It exceeds `p + addend` by less than
    /// 2^-49 of `x y`.
    #[inline(always)]
    fn product(x: Whole, factor: u32, ratio: f64, addend: u32) -> Self {
        let quotient = x.floor_times(ratio).low();
        Self::new(multiply_add(quotient, P.wrapping_neg(), multiply_add(x.low(), factor, addend)))
    }

    /// `x * factor + addend`, for a constant factor below p.
    #[inline(always)]
    fn times(self, factor: u32, addend: u32) -> Self {
        Self::product(self.0, factor, f64::from(factor) * Self::RECIPROCAL, addend)
    }

    /// `x^DEGREE + addend`, for a degree of 3 or 7, a sum `x` below 2^38, and an addend below p.
    ///
    /// A row of the linear layer sums to at most 49, so any words give such a sum. The square is below `p + 2^27`. Later
    /// products are below `p + 2^21`, so the addend fits.
    #[inline(always)]
    fn power_plus<const DEGREE: u32>(x: Whole, addend: u32) -> Self {
        const { assert!(P < (1 << 31) - (1 << 20)) };
        let ratio = x.times(Self::RECIPROCAL);
        let square = Self::product(x, x.low(), ratio, 0).0;
        if DEGREE == 3 {
            return Self::product(square, x.low(), ratio, addend);
        }
        let ratio = word_times(square.low(), Self::RECIPROCAL);
        let times_square = |y: Whole, addend: u32| Self::product(y, square.low(), ratio, addend);
        times_square(times_square(times_square(x, 0).0, 0).0, addend)
    }
}

impl<const P: u32> Arithmetic for Lazy<P> {
    type Sum = Whole;

    #[inline(always)]
    fn widen(self) -> Whole {
        self.0
    }

    /// The result is at most p.
    #[inline(always)]
    fn reduce(sum: Whole) -> Self {
        Self::product(sum, 1, Self::RECIPROCAL, 0)
    }

    /// The first element comes last, since it waits for the S-box.
    #[inline(always)]
    fn total(elements: &[Self]) -> Whole {
        (0..elements.len() - 1).rfold(elements[elements.len() - 1].0, |sum, i| sum + elements[i].0)
    }

    #[inline(always)]
    fn scale_onto(self, factor: Dyadic, sum: Whole) -> Self {
        self.times(factor.number(P.into()) as u32, Self::reduce(sum).0.low())
    }

    #[inline(always)]
    fn sbox<const DEGREE: u32>(sum: Whole, constant: Self) -> Self {
        Self::power_plus::<DEGREE>(sum + constant.0, 0)
    }
}

/// As in Montgomery form, the last product of an S-box adds the next round's constant.
impl<const P: u32> FullRounds for Lazy<P> {
    #[inline(always)]
    fn enter(sum: Whole, constant: Self) -> Whole {
        sum + constant.0
    }

    #[inline(always)]
    fn step<const DEGREE: u32>(input: Whole, _: Self, carried: u64) -> Self {
        Self::power_plus::<DEGREE>(input, carried as u32)
    }

    #[inline(always)]
    fn add_twice(a: Whole, b: Whole) -> Whole {
        b.twice_plus(a)
    }
}

impl<const P: u32> Lane for Lazy<P>
where
    Monty31<P>: Field,
{
    type Field = Monty31<P>;

    #[inline(always)]
    fn take(words: &impl Words, index: usize, encoding: Encoding) -> Self {
        // `(p - 1) / 2^16` is `-1 / 2^16`, so its square is `1 / 2^32`.
        let word = Self::new(words.word(index));
        if encoding == Encoding::Montgomery { word.times((P >> 16).pow(2), 0) } else { word }
    }

    /// The lanes must be at most p, as they are after a permutation.
    #[inline(always)]
    fn give<W: Words>(lanes: &[Self]) -> W {
        W::from_fn(|i| Monty31::<P>::below_twice(lanes[i].0.low()).0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Numbers up to `most`: the ones next to it, to the powers of two and to the multiples of p, and a seeded walk.
    fn edges(p: u64, most: u64) -> impl Iterator<Item = u64> + Clone {
        let centres = (0..=most / p).map(move |k| k * p).chain((0..38).map(|bits| 1 << bits)).chain([most]);
        let walk = (1..2000u64).map(move |i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15) % most);
        centres.flat_map(|centre| centre.saturating_sub(2)..=centre + 2).filter(move |&x| x <= most).chain(walk)
    }

    fn check<const P: u32>() {
        let p = u64::from(P);
        let word = |x: Lazy<P>| u64::from(x.0.low());
        for x in edges(p, (1 << 38) - 1) {
            let power = |degree| (0..degree).fold(1, |power, _| power * (x % p) % p);
            let sum = Whole::new(x);
            for addend in [0, P - 1] {
                assert_eq!(word(Lazy::power_plus::<3>(sum, addend)) % p, (power(3) + u64::from(addend)) % p, "{x}");
                assert_eq!(word(Lazy::power_plus::<7>(sum, addend)) % p, (power(7) + u64::from(addend)) % p, "{x}");
            }
            let reduced = word(Lazy::reduce(sum));
            assert!(reduced <= p && reduced % p == x % p, "{x}");
        }
        for x in edges(p, u32::MAX.into()) {
            for (factor, addend) in [1, 2, 225, P / 2, P - 2, P - 1].into_iter().flat_map(|f| [(f, 0), (f, P)]) {
                assert_eq!(word(Lazy::new(x as u32).times(factor, addend)) % p, x * u64::from(factor) % p, "{x}");
            }
        }
    }

    #[test]
    fn every_product_is_right_up_to_its_bounds() {
        check::<0x7800_0001>();
        check::<0x7f00_0001>();
    }
}
