//! The prime fields and their extensions. Elements are held in Montgomery form, always below the modulus.
//!
//! Kernels are generic over [`Field`] or `Extension`. The host names one by its ID, and gets the type back with
//! [`with_field!`](crate::with_field) or `with_extension!`.
//!
//! The GPU inlines everything. On the host, powers, inverses and an extension's products are calls: a copy in each caller
//! would gain nothing, and be compiled for every field.

use core::fmt::Debug;
use core::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::Pod;

use crate::message::Encoding;
use crate::word::{Words, rolled};

pub mod butterfly;
pub mod extension;
pub mod goldilocks;
mod id;
pub mod monty31;

pub use extension::*;
pub use goldilocks::Goldilocks;
pub use id::FieldId;
pub use monty31::{BabyBear, KoalaBear};

/// What prime fields and their extensions have in common.
pub trait Ring:
    Pod
    + Debug
    + Eq
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + Mul<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// 0, whose words are all zero.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// An element as it lies in memory, for a block's loads and stores.
    type Words: Words;

    /// The element that lies in these words. Nothing is converted, so its Montgomery words must be below the modulus.
    #[inline(always)]
    fn from_words(words: Self::Words) -> Self {
        bytemuck::must_cast(words)
    }

    /// The inverse of [`Self::from_words`].
    #[inline(always)]
    fn to_words(self) -> Self::Words {
        bytemuck::must_cast(self)
    }

    /// `self * self`.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// `self / 2`.
    fn halve(self) -> Self;

    /// `self^exponent`, where `0^0` is 1. On the GPU it stays a loop.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    fn pow(self, exponent: u64) -> Self {
        let mut power = Self::ONE;
        let mut square = self;
        let mut rest = exponent;
        for _ in rolled(0..(exponent | 1).ilog2() as usize + 1) {
            if rest & 1 == 1 {
                power *= square;
            }
            square = square.square();
            rest >>= 1;
        }
        power
    }

    /// `1 / self`, or 0 for 0.
    fn inverse(self) -> Self;
}

/// A prime field whose elements fill one or two words.
pub trait Field: Ring {
    /// This field, as a value.
    const ID: FieldId;
    /// The prime.
    const MODULUS: u64;
    /// The largest `k` such that `2^k` divides `p - 1`.
    const TWO_ADICITY: u32 = (Self::MODULUS - 1).trailing_zeros();
    /// The number that generates the multiplicative group.
    const GENERATOR: u64;
    /// Plonky3's root of unity of order `2^TWO_ADICITY`.
    const TWO_ADIC_ROOT: Self;

    /// The element `value mod p`.
    fn new(value: u64) -> Self;

    /// The element whose Montgomery word is `word`, which must be below the modulus.
    fn from_raw(word: u64) -> Self;

    /// The Montgomery word.
    fn raw(self) -> u64;

    /// The element that `word` stands for. Any word of the field's size is accepted.
    fn decode(word: u64, encoding: Encoding) -> Self;

    /// The element as a number below the modulus.
    fn canonical(self) -> u64;

    /// Element `index` of `words`.
    #[inline(always)]
    fn read(words: &impl Words, index: usize, encoding: Encoding) -> Self {
        Self::decode(Self::ID.word(words, index), encoding)
    }

    /// The first of `elements`, as canonical words.
    #[inline(always)]
    fn write<W: Words>(elements: &[Self]) -> W {
        match size_of::<Self>() {
            4 => W::from_fn(|i| elements[i].canonical() as u32),
            _ => W::from_longs(|i| elements[i].canonical()),
        }
    }

    /// `self * factor`, which for a small constant is cheaper than a product of elements.
    fn times(self, factor: u16) -> Self;

    /// A sum of up to 2^31 products, which is reduced only at the end.
    type Dot: Copy + Send + Sync;
    /// The sum of no products.
    const EMPTY_DOT: Self::Dot;

    /// `sum + a * b`.
    fn dot_add(sum: Self::Dot, a: Self, b: Self) -> Self::Dot;

    /// The value of a sum.
    fn dot_value(sum: Self::Dot) -> Self;

    /// The sum of each `a[i] * b[i]`. A known number of terms can save some of the steps of [`Self::dot_add`].
    #[inline(always)]
    fn sum_of_products<const N: usize>(a: [Self; N], b: [Self; N]) -> Self {
        Self::dot_value((0..N).fold(Self::EMPTY_DOT, |sum, i| Self::dot_add(sum, a[i], b[i])))
    }
}

/// `x^(2^count)`.
#[inline(always)]
fn square_repeatedly<R: Ring>(x: R, count: u32) -> R {
    match count {
        0..=3 => (0..count).fold(x, |x, _| x.square()),
        _ => rolled(0..count as usize).fold(x, |x, _| x.square()),
    }
}

/// `x^(p - 2)`. Each prime here is `2^n - 2^k + 1`, so in binary the exponent is `n - k - 1` ones, a zero, and
/// `k` ones. The second run of ones is built from copies of the first.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
fn fermat_inverse<F: Field>(x: F) -> F {
    let run = const {
        let high_ones = F::MODULUS >> F::TWO_ADICITY;
        assert!((high_ones + 1).is_power_of_two());
        high_ones.ilog2()
    };
    let append_one = |power: F| power.square() * x;
    // `ones` is `x^(2^len - 1)`, where `len` is the leading bits of `run`.
    let mut ones = x;
    for bit in (0..run.ilog2()).rev() {
        ones *= square_repeatedly(ones, run >> (bit + 1));
        if run >> bit & 1 == 1 {
            ones = append_one(ones);
        }
    }
    let copies = rolled(0..(F::TWO_ADICITY / run) as usize);
    let power = copies.fold(ones.square(), |power, _| square_repeatedly(power, run) * ones);
    (0..F::TWO_ADICITY % run).fold(power, |power, _| append_one(power))
}

/// Implements negation and the assigning operators of a [`Ring`] through `+`, `-` and `*`.
macro_rules! derived_operators {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> core::ops::Neg for $type {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                <Self as bytemuck::Zeroable>::zeroed() - self
            }
        }
        derived_operators!([$($generics)*] $type, AddAssign add_assign +);
        derived_operators!([$($generics)*] $type, SubAssign sub_assign -);
        derived_operators!([$($generics)*] $type, MulAssign mul_assign *);
    };
    ([$($generics:tt)*] $type:ty, $trait:ident $method:ident $operator:tt) => {
        impl<$($generics)*> core::ops::$trait for $type {
            #[inline(always)]
            fn $method(&mut self, other: Self) {
                *self = *self $operator other;
            }
        }
    };
}
use derived_operators;
