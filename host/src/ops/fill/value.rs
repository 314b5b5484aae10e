//! The values that a filler computes with. Each operator is a call of one or more of the kernel crate's functions.

use std::fmt;
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign, Mul, MulAssign,
    Neg, Not, Rem, RemAssign, Shl, Shr, Sub, SubAssign,
};

use hashgrove_kernels::abi::Function;
use hashgrove_kernels::field::Field;

use super::Builder;
use super::builder::{Typed, Word};

/// A [`Felt`], a [`U32`], a [`U64`] or a [`Bool`].
///
/// A filler cannot branch on a value, because it is recorded only once for all rows. It uses [`Bool::select`] instead. On the
/// CPU, `{:?}` prints the number.
pub trait Value<B: Builder>: Typed<B> + fmt::Debug {}

/// An element of the filler's field. An integer converts into the element that it is congruent to.
pub struct Felt<B: Builder>(pub(super) Word<B>);

/// An integer of 32 bits. Its operators wrap. As in RISC-V, `x / 0` is all ones and `x % 0` is `x`. A shift by 32 or more gives 0.
pub struct U32<B: Builder>(pub(super) Word<B>);

/// An integer of 64 bits, with the rules of [`U32`].
pub struct U64<B: Builder>(pub(super) Word<B>);

/// The result of a comparison. It converts into 0 or 1 of any other type.
pub struct Bool<B: Builder>(pub(super) Word<B>);

/// Makes a type a [`Value`]. The closure gives the word to print.
macro_rules! value {
    ($type:ident, |$own:ident| $printed:expr) => {
        impl<B: Builder> Value<B> for $type<B> {}

        impl<B: Builder> Typed<B> for $type<B> {
            #[inline]
            fn of(word: Word<B>) -> Self {
                Self(word)
            }

            #[inline]
            fn word(self) -> Word<B> {
                self.0
            }
        }

        impl<B: Builder> Clone for $type<B> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<B: Builder> Copy for $type<B> {}

        impl<B: Builder> fmt::Debug for $type<B> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $own = *self;
                $printed.fmt(f)
            }
        }
    };
}

/// Implements operators and their assigning forms. The right side may be anything that converts, such as a constant.
macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident, $assigning:ident $assign:ident = |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl<B: Builder, T: Into<Self>> $trait<T> for $type<B> {
            type Output = Self;

            #[inline]
            fn $method(self, other: T) -> Self {
                let $a = self;
                let $b: Self = other.into();
                $result
            }
        }

        impl<B: Builder, T: Into<Self>> $assigning<T> for $type<B> {
            #[inline]
            fn $assign(&mut self, other: T) {
                *self = self.$method(other);
            }
        }
    )*};
}

macro_rules! conversions {
    ($($from:ty => $type:ident: |$value:ident| $result:expr;)*) => {$(
        impl<B: Builder> From<$from> for $type<B> {
            #[inline]
            fn from($value: $from) -> Self {
                $result
            }
        }
    )*};
}

macro_rules! bitwise {
    ($type:ident, $ones:expr) => {
        operators! { $type:
            BitAnd bitand, BitAndAssign bitand_assign = |a, b| Self(Word::call(Function::And, [a.0, b.0]));
            BitOr bitor, BitOrAssign bitor_assign = |a, b| Self(Word::call(Function::Or, [a.0, b.0]));
            BitXor bitxor, BitXorAssign bitxor_assign = |a, b| Self(Word::call(Function::Xor, [a.0, b.0]));
        }

        impl<B: Builder> Not for $type<B> {
            type Output = Self;

            #[inline]
            fn not(self) -> Self {
                self ^ $ones
            }
        }
    };
}

macro_rules! integer {
    ($type:ident, $native:ident) => {
        value!($type, |own| own.0);
        bitwise!($type, $native::MAX);
        conversions! {
            $native => $type: |number| Self(Word::known(number.into()));
            Bool<B> => $type: |bit| Self(bit.0);
        }
        operators! { $type:
            Add add, AddAssign add_assign = |a, b| Self::wrapping(Function::WordAdd, a.0, b.0);
            Sub sub, SubAssign sub_assign = |a, b| Self::wrapping(Function::WordSub, a.0, b.0);
            Mul mul, MulAssign mul_assign = |a, b| Self::wrapping(Function::WordMul, a.0, b.0);
            Div div, DivAssign div_assign = |a, b| Self::wrapping(Function::WordDiv, a.0, b.0);
            Rem rem, RemAssign rem_assign = |a, b| a - a / b * b;
        }

        impl<B: Builder, T: Into<U32<B>>> Shl<T> for $type<B> {
            type Output = Self;

            #[inline]
            fn shl(self, bits: T) -> Self {
                Self::wrapping(Function::ShiftLeft, self.0, bits.into().0)
            }
        }

        impl<B: Builder, T: Into<U32<B>>> Shr<T> for $type<B> {
            type Output = Self;

            #[inline]
            fn shr(self, bits: T) -> Self {
                Self(Word::call(Function::ShiftRight, [self.0, bits.into().0]))
            }
        }

        impl<B: Builder> $type<B> {
            /// Rotates the bits towards the most significant.
            #[inline]
            #[must_use]
            pub fn rotate_left(self, bits: impl Into<U32<B>>) -> Self {
                let bits = bits.into() & ($native::BITS - 1);
                self << bits | self >> (U32::from($native::BITS) - bits)
            }

            /// Rotates the bits towards the least significant.
            #[inline]
            #[must_use]
            pub fn rotate_right(self, bits: impl Into<U32<B>>) -> Self {
                self.rotate_left(U32::from($native::BITS) - bits)
            }

            /// Whether bit `index` is set, where 0 is the least significant.
            #[inline]
            pub fn bit(self, index: impl Into<U32<B>>) -> Bool<B> {
                Bool((self >> index & 1).0)
            }

            /// `self == other`.
            #[inline]
            pub fn equals(self, other: impl Into<Self>) -> Bool<B> {
                Bool(Word::call(Function::Equal, [self.0, other.into().0]))
            }

            /// `self < other`.
            #[inline]
            pub fn less_than(self, other: impl Into<Self>) -> Bool<B> {
                Bool(Word::call(Function::Less, [self.0, other.into().0]))
            }

            #[inline]
            fn wrapping(function: Function, a: Word<B>, b: Word<B>) -> Self {
                let wide = Word::call(function, [a, b]);
                Self(if $native::BITS == 64 { wide } else { U64(wide).low().0 })
            }
        }
    };
}

integer!(U32, u32);
integer!(U64, u64);
value!(Bool, |own| own.0);
bitwise!(Bool, true);
value!(Felt, |own| own.number().0);

conversions! {
    bool => Bool: |bit| Self(Word::known(bit.into()));
    U32<B> => U64: |number| Self(number.0);
    u64 => Felt: |number| Self(Word::known(B::Field::new(number).raw()));
    Bool<B> => Felt: |bit| Self(Word::call(Function::Bit, [bit.0, Word::known(0)]));
    U32<B> => Felt: |number| Self(Word::call(Function::Decode, [number.0]));
    U64<B> => Felt: |number| match size_of::<B::Field>() {
        8 => Self(Word::call(Function::Decode, [number.0])),
        _ => Self::from(number.high()) * const { Self::constant(1 << 32) } + number.low(),
    };
}

operators! { Felt:
    Add add, AddAssign add_assign = |a, b| Self(Word::call(Function::Add, [a.0, b.0]));
    Sub sub, SubAssign sub_assign = |a, b| Self(Word::call(Function::Sub, [a.0, b.0]));
    Mul mul, MulAssign mul_assign = |a, b| Self(Word::call(Function::Mul, [a.0, b.0]));
}

impl<B: Builder> Neg for Felt<B> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::constant(0) - self
    }
}

impl<B: Builder> Felt<B> {
    /// As `from`, for a `const`.
    pub const fn constant(number: u64) -> Self {
        let montgomery = (number as u128) << (8 * size_of::<B::Field>());
        Self(Word::known((montgomery % B::Field::MODULUS as u128) as u64))
    }

    /// `self` to the power `exponent`, where `0^0` is 1.
    #[must_use]
    pub fn pow(self, exponent: u64) -> Self {
        let Some(top) = exponent.checked_ilog2() else { return Self::constant(1) };
        (0..top)
            .rev()
            .fold(self, |power, bit| if exponent >> bit & 1 == 1 { power * power * self } else { power * power })
    }

    /// `1 / self`, or 0 for 0.
    #[must_use]
    pub fn inverse(self) -> Self {
        self.pow(B::Field::MODULUS - 2)
    }

    /// The element as a number below the modulus.
    #[inline]
    pub fn number(self) -> U64<B> {
        U64(Word::call(Function::Canonical, [self.0]))
    }

    /// `self == other`.
    #[inline]
    pub fn equals(self, other: impl Into<Self>) -> Bool<B> {
        Bool(Word::call(Function::Equal, [self.0, other.into().0]))
    }
}

impl<B: Builder> U64<B> {
    /// The low 32 bits.
    #[inline]
    pub fn low(self) -> U32<B> {
        U32((self & u64::from(u32::MAX)).0)
    }

    /// The high 32 bits.
    #[inline]
    pub fn high(self) -> U32<B> {
        U32((self >> 32).0)
    }
}

impl<B: Builder> Bool<B> {
    /// `if self { chosen } else { other }`. Both have been computed.
    #[inline]
    pub fn select<T: Value<B>>(self, chosen: T, other: T) -> T {
        T::of(self.0.select(chosen.word(), other.word()))
    }
}
