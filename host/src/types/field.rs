//! The prime fields, and how their elements lie in memory.

use std::fmt;

use hashgrove_kernels::field::{Field as _, FieldId};
use hashgrove_kernels::{message, with_field};

use super::error::require;
use crate::Result;

/// A prime field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Field {
    /// `2^64 - 2^32 + 1`, in little-endian words of 8 bytes.
    Goldilocks,
    /// `2^31 - 2^27 + 1`, in little-endian words of 4 bytes.
    BabyBear,
    /// `2^31 - 2^24 + 1`, in little-endian words of 4 bytes.
    KoalaBear,
}

impl Field {
    pub(crate) const ALL: [Self; 3] = [Self::Goldilocks, Self::BabyBear, Self::KoalaBear];

    /// The prime.
    pub const fn modulus(self) -> u64 {
        self.id().modulus()
    }

    /// The size of an element in bytes.
    pub const fn element_len(self) -> usize {
        self.id().element_bytes()
    }

    pub(crate) const fn id(self) -> FieldId {
        match self {
            Self::Goldilocks => FieldId::Goldilocks,
            Self::BabyBear => FieldId::BabyBear,
            Self::KoalaBear => FieldId::KoalaBear,
        }
    }

    pub(crate) const fn of(id: FieldId) -> Self {
        match id {
            FieldId::Goldilocks => Self::Goldilocks,
            FieldId::BabyBear => Self::BabyBear,
            FieldId::KoalaBear => Self::KoalaBear,
        }
    }

    /// The base-2 logarithm of the largest domain.
    pub(crate) const fn two_adicity(self) -> u32 {
        (self.modulus() - 1).trailing_zeros()
    }

    /// Refuses a number that is not below the modulus. `what` names it.
    pub(crate) fn check_element(self, what: &str, number: u64) -> Result<()> {
        let modulus = self.modulus();
        require!(number < modulus, "{what}: {number} is no {self} element; reduce it modulo {modulus}");
        Ok(())
    }

    /// The factor that turns words in one encoding into words in another.
    pub(crate) fn recoding(self, from: Encoding, to: Encoding) -> u64 {
        let one = if to == Encoding::Montgomery { self.id().montgomery(1) } else { 1 };
        self.id().canonical(one, from.id())
    }

    /// The product of two numbers, for the few that the host needs to set up a kernel.
    pub(crate) const fn multiply(self, a: u64, b: u64) -> u64 {
        (a as u128 * b as u128 % self.modulus() as u128) as u64
    }

    pub(crate) fn power(self, base: u64, exponent: u64) -> u64 {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            self.multiply(self.multiply(power, power), if exponent >> bit & 1 == 1 { base } else { 1 })
        })
    }

    /// The number of the first element in `bytes` that is not below the modulus.
    pub(crate) fn first_out_of_range(self, bytes: &[u8]) -> Option<usize> {
        match self.element_len() {
            8 => bytes.as_chunks().0.iter().position(|&word| u64::from_le_bytes(word) >= self.modulus()),
            _ => bytes.as_chunks().0.iter().position(|&word| u64::from(u32::from_le_bytes(word)) >= self.modulus()),
        }
    }

    /// The canonical numbers that `bytes` stand for.
    pub(crate) fn numbers(self, bytes: &[u8], encoding: Encoding) -> Vec<u64> {
        // Within each arm the field is a constant, which lets the compiler use vectors.
        with_field!(self.id(), |F| {
            let canonical = |word| F::ID.canonical(word, encoding.id());
            match size_of::<F>() {
                8 => bytes.as_chunks().0.iter().map(|&word| canonical(u64::from_le_bytes(word))).collect(),
                _ => bytes.as_chunks().0.iter().map(|&word| canonical(u32::from_le_bytes(word).into())).collect(),
            }
        })
    }

    /// Turns elements in `encoding` into canonical ones.
    pub(crate) fn make_canonical(self, bytes: &mut [u8], encoding: Encoding) {
        with_field!(self.id(), |F| {
            let canonical = |word| F::ID.canonical(word, encoding.id());
            match size_of::<F>() {
                8 => {
                    for word in bytes.as_chunks_mut().0 {
                        *word = canonical(u64::from_le_bytes(*word)).to_le_bytes();
                    }
                }
                _ => {
                    for word in bytes.as_chunks_mut().0 {
                        *word = (canonical(u32::from_le_bytes(*word).into()) as u32).to_le_bytes();
                    }
                }
            }
        });
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How the words of a matrix stand for field elements. Digests are always canonical.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// The element itself. A field hash refuses a word that is not below the modulus; a byte hash
    /// takes the words as they lie.
    #[default]
    Canonical,
    /// The element times 2^32 or 2^64, whichever is the size of a word. A byte hash is given the
    /// canonical words.
    Montgomery,
    /// Any word congruent to the element. A byte hash is given the canonical words.
    Unreduced,
}

impl Encoding {
    pub(crate) const fn id(self) -> message::Encoding {
        match self {
            Self::Canonical => message::Encoding::Canonical,
            Self::Montgomery => message::Encoding::Montgomery,
            Self::Unreduced => message::Encoding::Unreduced,
        }
    }
}
