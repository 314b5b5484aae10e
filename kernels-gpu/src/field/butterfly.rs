//! The butterfly of a number-theoretic transform, with lazy reduction.
//!
//! A transform is linear, so it works on the words of a matrix as they are: canonical or in Montgomery form.

use super::monty31::{Monty31, Prime};
use super::{Field, Goldilocks, Ring};
use crate::word::{Words, add32_on_alu, high_product, join};

/// A factor in the form that is quickest to multiply by.
pub type Twiddle = [u32; 2];

/// A field's arithmetic on *lazy* words, which are congruent to an element but may exceed the modulus. A word
/// that is below the modulus is lazy too.
pub trait Butterfly: Field {
    /// This element as a factor.
    fn twiddle(self) -> Twiddle;

    /// `x * factor`, below the modulus.
    fn scale(x: Self::Words, factor: Twiddle) -> Self::Words;

    /// `x + y * factor` and `x - y * factor`, both lazy.
    fn butterfly(x: Self::Words, y: Self::Words, factor: Twiddle) -> (Self::Words, Self::Words);

    /// `x`, below the modulus.
    fn settle(x: Self::Words) -> Self::Words;
}

/// A lazy word is below `2p`. A factor `w` comes with `floor(w 2^32 / p)`, for Shoup's product: on an H100 that runs
/// half again as many butterflies a second as Montgomery's.
impl<const P: u32> Butterfly for Monty31<P>
where
    Self: Prime,
{
    #[inline(always)]
    fn twiddle(self) -> Twiddle {
        // `w 2^32` is the quotient times p plus the Montgomery word, and `-1 / p mod 2^32` is `p - 2`.
        [self.canonical() as u32, self.0.wrapping_mul(P - 2)]
    }

    #[inline(always)]
    fn scale([x]: [u32; 1], [factor, quotient]: Twiddle) -> [u32; 1] {
        // The estimate of `x w / p` is at most 1 too small, so the difference is below 2p.
        let estimate = high_product(x, quotient);
        Self::settle([x.wrapping_mul(factor).wrapping_add(estimate.wrapping_mul(P.wrapping_neg()))])
    }

    #[inline(always)]
    fn butterfly(x: [u32; 1], y: [u32; 1], factor: Twiddle) -> ([u32; 1], [u32; 1]) {
        let [x] = Self::settle(x);
        let [product] = Self::scale(y, factor);
        ([add32_on_alu(x, product)], [x + P - product])
    }

    #[inline(always)]
    fn settle([x]: [u32; 1]) -> [u32; 1] {
        Self::below_twice(x).to_words()
    }
}

/// Any word is lazy. A factor is its Montgomery word.
impl Butterfly for Goldilocks {
    #[inline(always)]
    fn twiddle(self) -> Twiddle {
        self.to_words()
    }

    #[inline(always)]
    fn scale(x: [u32; 2], factor: Twiddle) -> [u32; 2] {
        // The product needs only one of its factors to be below the modulus.
        (Self::from_words(x) * Self::from_words(factor)).to_words()
    }

    #[inline(always)]
    fn butterfly(x: [u32; 2], y: [u32; 2], factor: Twiddle) -> ([u32; 2], [u32; 2]) {
        let x = Self::from_words(Self::settle(x));
        let product = Self::from_words(Self::scale(y, factor));
        ((x + product).to_words(), (x - product).to_words())
    }

    #[inline(always)]
    fn settle(x: [u32; 2]) -> [u32; 2] {
        let x = join(x[0], x[1]);
        Words::from_longs(|_| x.checked_sub(Self::MODULUS).unwrap_or(x))
    }
}
