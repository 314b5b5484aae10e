//! Fields as values. Their IDs, their codes and the dispatch to their types all come from one list.

use super::{BabyBear, Field, Goldilocks, KoalaBear, goldilocks};
use crate::message::Encoding;
use crate::word::Words;

/// Calls a macro with its own arguments and then every field, as `Type = code,`.
#[macro_export]
macro_rules! list_fields {
    ([$($then:tt)*] $arguments:tt) => {
        $($then)*! {
            $arguments
            /// `2^64 - 2^32 + 1`.
            Goldilocks = 1,
            /// `2^31 - 2^27 + 1`.
            BabyBear = 2,
            /// `2^31 - 2^24 + 1`.
            KoalaBear = 3,
        }
    };
}

/// Evaluates an expression with the type that a [`FieldId`] names: `with_field!(id, |F| F::TWO_ADICITY)`.
#[macro_export]
macro_rules! with_field {
    ($id:expr, |$alias:ident| $body:expr) => {
        $crate::list_fields!([$crate::match_id] [FieldId, $id, $alias, $body])
    };
}

/// Matches an ID against a list. In each arm, `$alias` is the type that has the variant's name.
#[macro_export]
macro_rules! match_id {
    ([$enum:ident, $id:expr, $alias:ident, $body:expr] $($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        match $id {$(
            $crate::field::$enum::$name => {
                type $alias = $crate::field::$name;
                $body
            }
        )*}
    };
}

/// Defines the enum of a list.
macro_rules! define_id {
    ([$enum:ident $about:literal] $($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        #[doc = $about]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $enum {
            $($(#[$doc])* $name = $code,)*
        }

        impl $enum {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The number that stands for it in a kernel's arguments. It is never 0.
            #[inline(always)]
            pub const fn code(self) -> u64 {
                self as u64
            }

            /// The one that has this code, if any does.
            #[inline(always)]
            pub const fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use define_id;

list_fields!([define_id] [FieldId "Names a prime field at run time."]);

impl FieldId {
    /// The prime.
    #[inline(always)]
    pub const fn modulus(self) -> u64 {
        with_field!(self, |F| F::MODULUS)
    }

    /// The size of an element.
    #[inline(always)]
    pub const fn element_bytes(self) -> usize {
        with_field!(self, |F| size_of::<F>())
    }

    /// The word of element `index` in `words`.
    #[inline(always)]
    pub fn word(self, words: &impl Words, index: usize) -> u64 {
        if self.element_bytes() == 8 { words.long(index) } else { words.word(index).into() }
    }

    /// Whether every element in `words` is below the modulus.
    #[inline(always)]
    pub fn holds<W: Words>(self, words: &W) -> bool {
        match self.element_bytes() {
            4 => words.as_ref().iter().fold(0, |max, &word| word.max(max)) < self.modulus() as u32,
            _ => (0..W::COUNT / 2).fold(true, |all, i| all & (words.long(i) < self.modulus())),
        }
    }

    /// The canonical value of `word`.
    #[inline(always)]
    pub fn canonical(self, word: u64, encoding: Encoding) -> u64 {
        match (self, encoding) {
            (Self::Goldilocks, Encoding::Montgomery) => Goldilocks::leave_montgomery(word),
            (Self::Goldilocks, _) => word.checked_sub(goldilocks::P).unwrap_or(word),
            (Self::BabyBear, _) => BabyBear::decode(word, encoding).canonical(),
            (Self::KoalaBear, _) => KoalaBear::decode(word, encoding).canonical(),
        }
    }

    /// The Montgomery form of `value`.
    #[inline(always)]
    pub fn montgomery(self, value: u64) -> u64 {
        with_field!(self, |F| F::decode(value, Encoding::Unreduced).raw())
    }
}
