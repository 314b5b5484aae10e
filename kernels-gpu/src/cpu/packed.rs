//! Vectors of field elements, with the Montgomery words and the formulas of [`crate::field`].

use core::marker::PhantomData;
use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::vector::Vector;
use crate::field::goldilocks::P as GOLDILOCKS;
use crate::field::monty31::{Monty31, Prime};
use crate::field::{Field, Goldilocks};
use crate::hash::arithmetic::{Arithmetic, Dyadic};
use crate::hash::poseidon2::FullRounds;

/// The arithmetic of a field on vectors of its words. The words are below p, unless a function says otherwise.
pub trait Packable: Field + Arithmetic {
    fn splat<V: Vector>(word: u64) -> V;
    fn add_vectors<V: Vector>(a: V, b: V) -> V;
    fn sub_vectors<V: Vector>(a: V, b: V) -> V;
    /// The Montgomery product. `a` may be any word.
    fn mul_vectors<V: Vector>(a: V, b: V) -> V;
    /// `x >> k` and `(x mod 2^k) (p - 1) / 2^k`, whose difference is `x / 2^k`.
    fn split<V: Vector>(x: V, k: u32) -> (V, V);
    /// `(a + b)^DEGREE`, for a degree of 3 or 7.
    fn power_of_sum<V: Vector, const DEGREE: u32>(a: V, b: V) -> V;
}

/// As many elements as fill a vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Packed<F, V>(V, PhantomData<F>);

impl<F: Packable, V: Vector> Packed<F, V> {
    /// The number of elements in a vector.
    pub const LANES: usize = size_of::<V>() / size_of::<F>();

    #[cfg_attr(optimised, inline(always))]
    pub fn new(words: V) -> Self {
        Self(words, PhantomData)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn words(self) -> V {
        self.0
    }

    /// This Montgomery word in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn of_word(word: u64) -> Self {
        Self::new(F::splat(word))
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn splat(element: F) -> Self {
        Self::of_word(element.raw())
    }

    #[cfg_attr(optimised, inline(always))]
    fn times(self, n: u32) -> Self {
        let twice = self + self;
        match n {
            1 => self,
            2 => twice,
            3 | 4 => twice + if n == 3 { self } else { twice },
            _ => self * Self::splat(F::new(n.into())),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn over_two_to_the(self, k: u32) -> Self {
        let (high, low) = F::split(self.0, k);
        Self::new(high) - Self::new(low)
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident = $function:ident),*) => {$(
        impl<F: Packable, V: Vector> $trait for Packed<F, V> {
            type Output = Self;

            #[cfg_attr(optimised, inline(always))]
            fn $method(self, other: Self) -> Self {
                Self::new(F::$function(self.0, other.0))
            }
        }
    )*};
}
operators!(Add::add = add_vectors, Sub::sub = sub_vectors, Mul::mul = mul_vectors);

impl<F: Packable, V: Vector> Arithmetic for Packed<F, V> {
    type Sum = Self;

    #[cfg_attr(optimised, inline(always))]
    fn widen(self) -> Self {
        self
    }

    #[cfg_attr(optimised, inline(always))]
    fn reduce(sum: Self) -> Self {
        sum
    }

    /// Backwards, because the first element is the last to be ready: it comes from the S-box.
    #[cfg_attr(optimised, inline(always))]
    fn total(elements: &[Self]) -> Self {
        let mut sum = elements[elements.len() - 1];
        for i in (0..elements.len() - 1).rev() {
            sum = sum + elements[i];
        }
        sum
    }

    /// The compiler copies all of this over a hundred times into each permutation, and only then drops the unused arms. So each
    /// operation appears once, which shortens the build.
    #[cfg_attr(optimised, inline(always))]
    fn scale_onto(self, factor: Dyadic, sum: Self) -> Self {
        let term = match factor {
            Dyadic::Times(n) => self.times(n.unsigned_abs()),
            Dyadic::Over(k) | Dyadic::MinusOver(k) => self.over_two_to_the(k),
        };
        if matches!(factor, Dyadic::Times(..0) | Dyadic::MinusOver(_)) { sum - term } else { sum + term }
    }

    #[cfg_attr(optimised, inline(always))]
    fn sbox<const DEGREE: u32>(sum: Self, constant: Self) -> Self {
        Self::new(F::power_of_sum::<V, DEGREE>(sum.0, constant.0))
    }
}

impl<F: Packable, V: Vector> FullRounds for Packed<F, V> {}

/// A product takes a whole long, so the even words and the odd ones are multiplied apart.
impl<const P: u32> Packable for Monty31<P>
where
    Self: Prime,
{
    #[cfg_attr(optimised, inline(always))]
    fn splat<V: Vector>(word: u64) -> V {
        V::splat32(word as u32)
    }

    #[cfg_attr(optimised, inline(always))]
    fn add_vectors<V: Vector>(a: V, b: V) -> V {
        let sum = a.add32(b);
        sum.min32(sum.sub32(V::splat32(P)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn sub_vectors<V: Vector>(a: V, b: V) -> V {
        from_signed::<V, P>(a.sub32(b))
    }

    #[cfg_attr(optimised, inline(always))]
    fn mul_vectors<V: Vector>(a: V, b: V) -> V {
        let even = unsigned_product::<V, P>(a, b);
        let odd = unsigned_product::<V, P>(a.high_words(), b.high_words());
        from_signed::<V, P>(even.high_words_with(odd))
    }

    #[cfg_attr(optimised, inline(always))]
    fn split<V: Vector>(x: V, k: u32) -> (V, V) {
        (x.shr32(k), x.and(V::splat32((1 << k) - 1)).mul32(V::splat32((P - 1) >> k)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn power_of_sum<V: Vector, const DEGREE: u32>(a: V, b: V) -> V {
        let x = a.add32(b.sub32(V::splat32(P)));
        let even = signed_power::<V, P, DEGREE>(x);
        let odd = signed_power::<V, P, DEGREE>(x.high_words());
        from_signed::<V, P>(even.high_words_with(odd))
    }
}

/// `x mod p`, for `x` in `-p..p`.
#[cfg_attr(optimised, inline(always))]
fn from_signed<V: Vector, const P: u32>(x: V) -> V {
    x.min32(x.add32(V::splat32(P)))
}

/// `a b / 2^32`, in `-p..p`, from the low word of each long to the high one. The low one becomes zero.
#[cfg_attr(optimised, inline(always))]
fn unsigned_product<V: Vector, const P: u32>(a: V, b: V) -> V {
    let wide = a.unsigned_product(b);
    wide.sub64(wide.unsigned_product(V::splat32(2u32.wrapping_sub(P))).unsigned_product(V::splat32(P)))
}

/// The same for factors in `-p..p`, so that products chain with no correction between.
#[cfg_attr(optimised, inline(always))]
fn signed_product<V: Vector, const P: u32>(a: V, b: V) -> V {
    let wide = a.signed_product(b);
    wide.sub64(wide.unsigned_product(V::splat32(2u32.wrapping_sub(P))).signed_product(V::splat32(P)))
}

/// `x^DEGREE`, likewise.
#[cfg_attr(optimised, inline(always))]
fn signed_power<V: Vector, const P: u32, const DEGREE: u32>(x: V) -> V {
    let square = signed_product::<V, P>(x, x).high_words();
    let cube = signed_product::<V, P>(square, x);
    if DEGREE == 3 {
        return cube;
    }
    signed_product::<V, P>(signed_product::<V, P>(square, square).high_words(), cube.high_words())
}

impl Packable for Goldilocks {
    #[cfg_attr(optimised, inline(always))]
    fn splat<V: Vector>(word: u64) -> V {
        V::splat64(word)
    }

    #[cfg_attr(optimised, inline(always))]
    fn add_vectors<V: Vector>(a: V, b: V) -> V {
        Self::sub_vectors(a, V::splat64(GOLDILOCKS).sub64(b))
    }

    /// Here `b` may also be p.
    #[cfg_attr(optimised, inline(always))]
    fn sub_vectors<V: Vector>(a: V, b: V) -> V {
        a.sub64(b).add64(is_below(a, b).and(V::splat64(GOLDILOCKS)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn mul_vectors<V: Vector>(a: V, b: V) -> V {
        let a1 = a.high_words();
        let b1 = b.high_words();
        let half = V::splat64(0xffff_ffff);
        let low = a.unsigned_product(b);
        let first = a.unsigned_product(b1).add64(low.shr64(32));
        let second = a1.unsigned_product(b).add64(first.and(half));
        let high = a1.unsigned_product(b1).add64(first.shr64(32)).add64(second.shr64(32));
        goldilocks_divide(low.and(half).or(second.shl64(32)), high)
    }

    #[cfg_attr(optimised, inline(always))]
    fn split<V: Vector>(x: V, k: u32) -> (V, V) {
        // (p - 1) / 2^k = 2^(64 - k) - 2^(32 - k)
        let top = x.shl64(64 - k);
        (x.shr64(k), top.sub64(top.shr64(32)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn power_of_sum<V: Vector, const DEGREE: u32>(a: V, b: V) -> V {
        let x = Self::add_vectors(a, b);
        let square = goldilocks_square(x);
        let cube = Self::mul_vectors(square, x);
        if DEGREE == 3 { cube } else { Self::mul_vectors(goldilocks_square(square), cube) }
    }
}

/// Ones where `a` is less than `b` as an unsigned long, and otherwise zeros.
#[cfg_attr(optimised, inline(always))]
fn is_below<V: Vector>(a: V, b: V) -> V {
    let sign = V::splat64(1 << 63);
    b.xor(sign).greater64(a.xor(sign))
}

/// The Montgomery square, from three products of halves.
#[cfg_attr(optimised, inline(always))]
pub fn goldilocks_square<V: Vector>(a: V) -> V {
    let a1 = a.high_words();
    let low = a.unsigned_product(a);
    let cross = a.unsigned_product(a1);
    let high = a1.unsigned_product(a1).add64(cross.add64(low.shr64(33)).shr64(31));
    goldilocks_divide(low.add64(cross.shl64(33)), high)
}

/// `(high:low) / 2^64 mod p`, for `high` below p.
#[cfg_attr(optimised, inline(always))]
fn goldilocks_divide<V: Vector>(low: V, high: V) -> V {
    let t = low.add64(low.shl64(32));
    Goldilocks::sub_vectors(high, t.sub64(t.shr64(32)).add64(is_below(t, low)))
}
