//! Challenges, weights and opened values.

use hashgrove_kernels::field::{self, Field as _, Ring as _};
use hashgrove_kernels::with_extension;

use crate::Extension;
use crate::types::extension::{element, monomial};

/// A list of elements of an extension field, on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalars {
    extension: Extension,
    numbers: Vec<u64>,
}

impl Scalars {
    /// The elements that have these canonical coefficients, back to back. The step that takes them checks them.
    pub fn new(extension: Extension, numbers: Vec<u64>) -> Self {
        Self { extension, numbers }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.numbers.len() / self.extension.degree()
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// The canonical coefficients, back to back.
    pub fn numbers(&self) -> &[u64] {
        &self.numbers
    }

    /// Each element, squared `count` times.
    pub fn squared(&self, count: u32) -> Self {
        with_extension!(self.extension.id(), |E| {
            self.of(&mut self.elements::<E>().map(|element| (0..count).fold(element, |power, _| power.square())))
        })
    }

    /// The values of columns of the extension, given those of their coefficients' columns, `degree` for each.
    pub fn joined(&self, degree: usize) -> Self {
        fn join<E: field::Extension>(parts: &[E]) -> E {
            parts.iter().rev().fold(E::ZERO, |sum, &part| sum * monomial::<E>(1) + part)
        }
        with_extension!(self.extension.id(), |E| {
            self.of(&mut Vec::from_iter(self.elements::<E>()).chunks(degree).map(join))
        })
    }

    /// The weights of the coefficients' columns, `degree` for each, given those of columns of the extension. So each element
    /// comes times `1, X, X^2...`
    pub fn spread(&self, degree: usize) -> Self {
        with_extension!(self.extension.id(), |E| {
            let spread = |weight: E| (0..degree).map(move |power| weight * monomial::<E>(power));
            self.of(&mut self.elements::<E>().flat_map(spread))
        })
    }

    /// Another list in the same extension, which is `E`.
    fn of<E: field::Extension>(&self, elements: &mut dyn Iterator<Item = E>) -> Self {
        let mut numbers = Vec::new();
        for element in elements {
            numbers.extend((0..E::DEGREE).map(|index| element.coefficient(index).canonical()));
        }
        Self::new(self.extension, numbers)
    }

    /// The coefficients of each element.
    pub(super) fn each(&self) -> impl DoubleEndedIterator<Item = &[u64]> {
        self.numbers.chunks_exact(self.extension.degree())
    }

    /// The elements, for arithmetic on the host. `E` is this list's extension.
    pub(super) fn elements<E: field::Extension>(&self) -> impl DoubleEndedIterator<Item = E> {
        self.each().map(element)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coefficients_are_joined_and_weights_spread_by_the_powers_of_x() {
        // Here X^2 = 7.
        let list = |numbers: &[u64]| Scalars::new(Extension::Goldilocks2, numbers.to_vec());
        assert_eq!(list(&[1, 2, 3, 4, 5, 0, 0, 0]).joined(2), list(&[29, 5, 5, 0]));
        assert_eq!(list(&[1, 2, 3, 4]).spread(2), list(&[1, 2, 14, 1, 3, 4, 28, 3]));
        assert_eq!(list(&[1, 2, 3, 4]).joined(1).spread(1), list(&[1, 2, 3, 4]));
        assert_eq!(list(&[0, 1]).squared(2), list(&[49, 0]));
    }
}
