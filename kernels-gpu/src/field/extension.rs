//! Extension fields: polynomials over a prime field, modulo an irreducible one.
//!
//! A product is the sum of `a[i] * (b X^i)`. Each `b X^i` takes only additions and small factors, so each
//! coefficient of the product is one lazily reduced dot product. A loop that keeps multiplying by one element
//! should put it on the right, where the compiler can hoist each `b X^i`.

use core::array::from_fn;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::id::define_id;
use super::{BabyBear, Field, FieldId, Goldilocks, KoalaBear, Ring, derived_operators};
use crate::word::Words;

/// An extension of a prime field. In memory an element is its coefficients, the constant term first.
pub trait Extension:
    Ring
    + Add<Self::Base, Output = Self>
    + Sub<Self::Base, Output = Self>
    + Mul<Self::Base, Output = Self>
    + From<Self::Base>
{
    /// The prime field.
    type Base: Field;
    /// The number of coefficients.
    const DEGREE: usize;
    /// This extension, as a value.
    const ID: ExtensionId;

    /// The element whose coefficient of `X^i` is `coefficient(i)`.
    fn from_fn(coefficient: impl FnMut(usize) -> Self::Base) -> Self;

    /// The coefficient of `X^i`. On the GPU, `i` must be a constant once loops are unrolled.
    ///
    /// # Panics
    ///
    /// If `i` is not below the degree.
    fn coefficient(self, i: usize) -> Self::Base;

    /// A sum of up to 2^31 products with base elements, which is reduced only at the end.
    type Dot: Copy + Send + Sync;
    /// The sum of no products.
    const EMPTY_DOT: Self::Dot;

    /// `sum + a * b`.
    fn dot_add(sum: Self::Dot, a: Self, b: Self::Base) -> Self::Dot;

    /// The value of a sum.
    fn dot_value(sum: Self::Dot) -> Self;
}

/// Calls a macro with its own arguments and then every extension, as `Type = code,`. No field has one of these codes.
#[macro_export]
macro_rules! list_extensions {
    ([$($then:tt)*] $arguments:tt) => {
        $($then)*! {
            $arguments
            /// Plonky3's `X^4 - 11` over BabyBear.
            BabyBear4 = 16,
            /// Plonky3's `X^5 - 2` over BabyBear.
            BabyBear5 = 17,
            /// Plonky3's `X^4 - 3` over KoalaBear.
            KoalaBear4 = 18,
            /// Plonky3's `X^5 + X^2 - 1` over KoalaBear.
            KoalaBear5 = 19,
            /// Plonky3's `X^2 - 7` over Goldilocks.
            Goldilocks2 = 20,
            /// Winterfell's `X^2 - X + 2` over Goldilocks.
            WinterfellQuadratic = 21,
            /// Winterfell's `X^3 - X - 1` over Goldilocks.
            WinterfellCubic = 22,
        }
    };
}

/// Evaluates an expression with the type that an [`ExtensionId`] names: `with_extension!(id, |E| E::DEGREE)`.
#[macro_export]
macro_rules! with_extension {
    ($id:expr, |$alias:ident| $body:expr) => {
        $crate::list_extensions!([$crate::match_id] [ExtensionId, $id, $alias, $body])
    };
}

list_extensions!([define_id] [ExtensionId "Names an extension field at run time."]);

impl ExtensionId {
    /// The number of coefficients of an element.
    #[inline(always)]
    pub const fn degree(self) -> usize {
        with_extension!(self, |E| E::DEGREE)
    }

    /// The prime field.
    #[inline(always)]
    pub const fn base(self) -> FieldId {
        with_extension!(self, |E| <E as Extension>::Base::ID)
    }
}

/// A monic irreducible polynomial of degree `D`.
pub trait Polynomial<const D: usize>: Pod + Eq + Send + Sync {
    /// The extension that it defines.
    const ID: ExtensionId;
    /// The remainder of `X^D`, the constant term first.
    const REMAINDER: [i16; D];
    /// See [`Ring::Words`].
    type Words: Words;
}

macro_rules! extensions {
    ($($name:ident: $base:ty, X^$degree:literal = $remainder:expr;)*) => {
        /// The polynomial of each extension.
        pub mod polynomial {$(
            #[doc = concat!("See [`ExtensionId::", stringify!($name), "`](super::ExtensionId).")]
            #[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $name;
        )*}

        $(
            #[doc = concat!("See [`ExtensionId::", stringify!($name), "`].")]
            pub type $name = Residue<$base, polynomial::$name, $degree>;

            impl Polynomial<$degree> for polynomial::$name {
                const ID: ExtensionId = ExtensionId::$name;
                const REMAINDER: [i16; $degree] = $remainder;
                type Words = [u32; $degree * size_of::<$base>() / 4];
            }
        )*
    };
}

extensions! {
    BabyBear4: BabyBear, X^4 = [11, 0, 0, 0];
    BabyBear5: BabyBear, X^5 = [2, 0, 0, 0, 0];
    KoalaBear4: KoalaBear, X^4 = [3, 0, 0, 0];
    KoalaBear5: KoalaBear, X^5 = [1, 0, -1, 0, 0];
    Goldilocks2: Goldilocks, X^2 = [7, 0];
    WinterfellQuadratic: Goldilocks, X^2 = [-2, 1];
    WinterfellCubic: Goldilocks, X^3 = [1, 1, 0];
}

/// A polynomial over `F`, modulo `P`.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Residue<F, P, const D: usize>([F; D], PhantomData<P>);

impl<F: Field, P: Polynomial<D>, const D: usize> Residue<F, P, D> {
    /// The Montgomery words of the linear map `a -> a^p`. Column `i` is `X^(i p)`.
    const FROBENIUS: [[u64; D]; D] = frobenius_matrix(F::ID, P::REMAINDER);

    /// `self * X`.
    #[inline(always)]
    fn shift(self) -> Self {
        Self::from_fn(|i| {
            let factor = P::REMAINDER[i];
            let overflow = self.0[D - 1].times(P::REMAINDER[i].unsigned_abs());
            match (i, factor) {
                (0, 0..) => overflow,
                (0, _) => -overflow,
                (_, 0) => self.0[i - 1],
                (_, 1..) => self.0[i - 1] + overflow,
                (_, _) => self.0[i - 1] - overflow,
            }
        })
    }

    /// `self^p`. Modulo a binomial the matrix is diagonal, so its zeros are skipped.
    #[inline(always)]
    fn frobenius(self) -> Self {
        Self::from_fn(|row| {
            let terms = (0..D).filter(|&i| Self::FROBENIUS[row][i] != 0);
            F::dot_value(
                terms.fold(F::EMPTY_DOT, |sum, i| F::dot_add(sum, self.0[i], F::from_raw(Self::FROBENIUS[row][i]))),
            )
        })
    }
}

impl<F: Field, P: Polynomial<D>, const D: usize> Ring for Residue<F, P, D> {
    const ZERO: Self = Self([F::ZERO; D], PhantomData);
    const ONE: Self = {
        let mut one = Self::ZERO;
        one.0[0] = F::ONE;
        one
    };
    type Words = P::Words;

    #[inline(always)]
    fn halve(self) -> Self {
        Self::from_fn(|i| self.0[i].halve())
    }

    /// The element times its other conjugates is its norm, which is in the prime field.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    fn inverse(self) -> Self {
        let conjugates = (2..D).fold(self.frobenius(), |product, _| (product * self).frobenius());
        conjugates * (conjugates * self).0[0].inverse()
    }
}

impl<F: Field, P: Polynomial<D>, const D: usize> Extension for Residue<F, P, D> {
    type Base = F;
    const DEGREE: usize = D;
    const ID: ExtensionId = P::ID;

    #[inline(always)]
    fn from_fn(coefficient: impl FnMut(usize) -> F) -> Self {
        Self(from_fn(coefficient), PhantomData)
    }

    #[inline(always)]
    fn coefficient(self, i: usize) -> F {
        self.0[i]
    }

    type Dot = [F::Dot; D];
    const EMPTY_DOT: Self::Dot = [F::EMPTY_DOT; D];

    #[inline(always)]
    fn dot_add(sum: Self::Dot, a: Self, b: F) -> Self::Dot {
        from_fn(|i| F::dot_add(sum[i], a.0[i], b))
    }

    #[inline(always)]
    fn dot_value(sum: Self::Dot) -> Self {
        Self::from_fn(|i| F::dot_value(sum[i]))
    }
}

macro_rules! operators {
    ($($trait:ident<$other:ty>::$method:ident = |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<F: Field, P: Polynomial<D>, const D: usize> $trait<$other> for Residue<F, P, D> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: $other) -> Self {
                let $a = self.0;
                $body
            }
        }
    )*};
}

operators! {
    Add<Self>::add = |a, b| Self::from_fn(|i| a[i] + b.0[i]);
    Sub<Self>::sub = |a, b| Self::from_fn(|i| a[i] - b.0[i]);
    Add<F>::add = |a, b| Self::from_fn(|i| if i == 0 { a[i] + b } else { a[i] });
    Sub<F>::sub = |a, b| Self::from_fn(|i| if i == 0 { a[i] - b } else { a[i] });
    Mul<F>::mul = |a, b| Self::from_fn(|i| a[i] * b);
}
derived_operators!([F: Field, P: Polynomial<D>, const D: usize] Residue<F, P, D>);

impl<F: Field, P: Polynomial<D>, const D: usize> Mul for Residue<F, P, D> {
    type Output = Self;

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[allow(clippy::suspicious_arithmetic_impl, reason = "the subtraction is of an index")]
    fn mul(self, b: Self) -> Self {
        let a = self.0;
        let mut shifted = [b; D];
        for i in 1..D {
            shifted[i] = shifted[i - 1].shift();
        }
        Self::from_fn(|k| F::sum_of_products(a, from_fn(|i| shifted[i].0[k])))
    }
}

impl<F: Field, P: Polynomial<D>, const D: usize> From<F> for Residue<F, P, D> {
    #[inline(always)]
    fn from(constant: F) -> Self {
        Self::from_fn(|i| if i == 0 { constant } else { F::ZERO })
    }
}

impl<F: Field, P, const D: usize> fmt::Debug for Residue<F, P, D> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// See [`Residue::FROBENIUS`]. It runs at compile time, on plain numbers.
const fn frobenius_matrix<const D: usize>(field: FieldId, remainder: [i16; D]) -> [[u64; D]; D] {
    let p = field.modulus() as u128;
    let mut one = [0; D];
    let mut x = [0; D];
    one[0] = 1;
    x[1] = 1;
    let mut x_to_the_p = one;
    let mut bit = p.ilog2() + 1;
    while bit > 0 {
        bit -= 1;
        x_to_the_p = plain_product(x_to_the_p, x_to_the_p, remainder, p);
        if p >> bit & 1 == 1 {
            x_to_the_p = plain_product(x_to_the_p, x, remainder, p);
        }
    }
    let mut matrix = [[0; D]; D];
    let mut column = one;
    let mut i = 0;
    while i < D * D {
        matrix[i % D][i / D] = ((column[i % D] << (8 * field.element_bytes())) % p) as u64;
        i += 1;
        if i % D == 0 {
            column = plain_product(column, x_to_the_p, remainder, p);
        }
    }
    matrix
}

/// `a * b` by Horner's rule, for coefficients below `p`.
const fn plain_product<const D: usize>(a: [u128; D], b: [u128; D], remainder: [i16; D], p: u128) -> [u128; D] {
    let mut product = [0; D];
    let mut i = D;
    while i > 0 {
        i -= 1;
        let before = product;
        let mut k = 0;
        while k < D {
            let overflow = (before[D - 1] as i128 * remainder[k] as i128).rem_euclid(p as i128) as u128;
            product[k] = (a[i] * b[k] + overflow + if k > 0 { before[k - 1] } else { 0 }) % p;
            k += 1;
        }
    }
    product
}
