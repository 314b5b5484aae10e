//! Challenges, weights and opened values.

use hashgrove_kernels::field::{self, Field as _};
use hashgrove_kernels::with_extension;

use crate::Extension;
use crate::types::extension::element;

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
        fn numbers<E: field::Extension>(scalars: &Scalars, count: u32) -> Vec<u64> {
            let powers = scalars.elements::<E>().map(|element| element.pow(1 << count));
            powers.flat_map(|power| (0..E::DEGREE).map(move |index| power.coefficient(index).canonical())).collect()
        }
        match count {
            0 => self.clone(),
            _ => Self::new(self.extension, with_extension!(self.extension.id(), |E| numbers::<E>(self, count))),
        }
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
