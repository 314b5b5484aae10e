//! A filler's element, as one of Plonky3's rings.

use std::fmt;
use std::iter::{Product, Sum};
use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use hashgrove::fill::{Builder, Felt};

use super::Element;
use super::p3::field::PrimeCharacteristicRing;

/// A [`Felt`] of a filler over `F`, for code that is generic over `PrimeCharacteristicRing`. Each converts into the other.
pub struct Ring<F, B: Builder>(Felt<B>, PhantomData<F>);

impl<F, B: Builder> Ring<F, B> {
    const fn of(element: Felt<B>) -> Self {
        Self(element, PhantomData)
    }
}

impl<F: Element, B: Builder> PrimeCharacteristicRing for Ring<F, B> {
    type PrimeSubfield = F;

    const ZERO: Self = Self::of(Felt::constant(0));
    const ONE: Self = Self::of(Felt::constant(1));
    const TWO: Self = Self::of(Felt::constant(2));
    const NEG_ONE: Self = Self::of(Felt::constant(F::ORDER_U64 - 1));

    #[inline]
    fn from_prime_subfield(element: F) -> Self {
        Self::of(element.as_canonical_u64().into())
    }
}

impl<F, B: Builder> From<Felt<B>> for Ring<F, B> {
    #[inline]
    fn from(element: Felt<B>) -> Self {
        Self::of(element)
    }
}

impl<F, B: Builder> From<Ring<F, B>> for Felt<B> {
    #[inline]
    fn from(ring: Ring<F, B>) -> Self {
        ring.0
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident, $assigning:ident $assign:ident;)*) => {$(
        impl<F, B: Builder> $trait for Ring<F, B> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self::of(self.0.$method(other.0))
            }
        }

        impl<F, B: Builder> $assigning for Ring<F, B> {
            #[inline]
            fn $assign(&mut self, other: Self) {
                self.0.$assign(other.0);
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign;
    Sub sub, SubAssign sub_assign;
    Mul mul, MulAssign mul_assign;
}

impl<F, B: Builder> Neg for Ring<F, B> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::of(-self.0)
    }
}

impl<F: Element, B: Builder> Sum for Ring<F, B> {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(Add::add).unwrap_or(Self::ZERO)
    }
}

impl<F: Element, B: Builder> Product for Ring<F, B> {
    #[inline]
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.reduce(Mul::mul).unwrap_or(Self::ONE)
    }
}

impl<F: Element, B: Builder> Default for Ring<F, B> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<F, B: Builder> Clone for Ring<F, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, B: Builder> Copy for Ring<F, B> {}

impl<F, B: Builder> fmt::Debug for Ring<F, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
