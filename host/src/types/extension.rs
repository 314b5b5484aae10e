//! The extension fields that challenges are drawn from.

use std::fmt;

use hashgrove_kernels::field::{self, ExtensionId, Field as _, Ring as _};

use super::error::require;
use crate::{Field, Result};

macro_rules! extensions {
    ([] $($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        /// An extension of a prime field. Provers choose different polynomials, so a degree alone would not name one.
        ///
        /// An element is its [`degree`](Self::degree) coefficients, the constant term first. In a matrix they are
        /// adjacent columns, and in an argument or a result they are canonical numbers.
        ///
        /// ```
        /// use hashgrove::{Extension, Field};
        ///
        /// assert_eq!((Extension::KoalaBear5.field(), Extension::KoalaBear5.degree()), (Field::KoalaBear, 5));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Extension {
            $($(#[$doc])* $name,)*
        }

        impl Extension {
            pub(crate) const ALL: [Self; ExtensionId::ALL.len()] = [$(Self::$name),*];

            pub(crate) const fn id(self) -> ExtensionId {
                ExtensionId::ALL[self as usize]
            }

            pub(crate) const fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }
        }
    };
}
hashgrove_kernels::list_extensions!([extensions] []);

impl Extension {
    /// The field of the coefficients.
    pub const fn field(self) -> Field {
        Field::of(self.id().base())
    }

    /// The number of coefficients in an element.
    pub const fn degree(self) -> usize {
        self.id().degree()
    }

    /// Refuses `numbers` unless they are the canonical coefficients of `count` elements. `what` names them.
    pub(crate) fn check_elements(self, what: &str, numbers: &[u64], count: usize) -> Result<()> {
        let len = numbers.len();
        let degree = self.degree();
        require!(
            Some(len) == count.checked_mul(degree),
            "{what}: there are {len} numbers, but {count} elements of {self} have {degree} each"
        );
        numbers.iter().try_for_each(|&number| self.field().check_element(what, number))
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// `X^power`.
pub fn monomial<E: field::Extension>(power: usize) -> E {
    E::from_fn(|i| E::Base::new((i == power).into()))
}

/// The element with these coefficients, which have passed their check.
pub fn element<E: field::Extension>(coefficients: &[u64]) -> E {
    E::from_fn(|i| E::Base::new(coefficients[i]))
}

/// The sum of each weight times its base element, with one reduction.
pub fn dot<E: field::Extension>(weights: &[E], elements: impl Iterator<Item = E::Base>) -> E {
    let terms = weights.iter().zip(elements);
    E::dot_value(terms.fold(E::EMPTY_DOT, |sum, (&weight, element)| E::dot_add(sum, weight, element)))
}

/// The sum of each weight times its value. `values` has the coefficients of each, which have passed their check.
pub fn weighted_sum<E: field::Extension>(weights: &[E], values: &[u64]) -> E {
    // A number that is read as a Montgomery word is too small by the radix. One product at the end makes up for that.
    let radix = E::Base::new(E::Base::ONE.raw());
    let share = |power: usize| {
        let coefficients = values.chunks_exact(E::DEGREE).map(|value| E::Base::from_raw(value[power]));
        dot(weights, coefficients) * monomial::<E>(power)
    };
    (0..E::DEGREE).map(share).fold(E::ZERO, |sum, share| sum + share) * radix
}
