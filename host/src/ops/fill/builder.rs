//! What a filler runs over: the CPU, or a recorder. Both see only words of 64 bits.

#![expect(unnameable_types, reason = "these traits are sealed")]

use std::fmt;

use hashgrove_kernels::abi::Function;
use hashgrove_kernels::field::Field;

use super::Multiplicities;

/// What a [`Fill`](super::Fill) is generic over. One builder computes on the CPU, and another records for the GPU.
pub trait Builder: Machine {}

/// The steps of a filler that are not arithmetic. Every index that they are given is in range, unless it is a constant.
pub trait Machine: Sized {
    type Field: Field;
    /// Where calls are recorded. The CPU's type has no values, so there every word is just its number.
    type Tape: Copy;

    fn record(tape: Self::Tape, function: Function, operands: &[Word<Self>]) -> Word<Self>;

    fn place(&self) -> Place<Self>;

    /// The number of 32-bit words in an input.
    fn input_words(&self) -> usize;

    fn input(&mut self, index: Word<Self>) -> Word<Self>;

    fn read(&mut self, table: &[u64], index: Word<Self>) -> Word<Self>;

    fn set(&mut self, column: usize, element: Word<Self>);

    /// What the row before carried in this slot, or else `first`. Slots are asked for in order.
    fn state(&mut self, slot: usize, first: Word<Self>) -> Word<Self>;

    fn carry(&mut self, slot: usize, word: Word<Self>);

    fn count(&mut self, column: Multiplicities, index: Word<Self>, amount: Word<Self>);

    /// Unless `is_inside` is 1, reports that `index` is outside the `len` entries of `what`.
    fn check_index(&mut self, is_inside: Word<Self>, index: Word<Self>, len: usize, what: &str);
}

/// Where a row lies in its trace.
pub struct Place<M: Machine> {
    pub row: Word<M>,
    pub height: Word<M>,
    pub input: Word<M>,
    pub input_count: Word<M>,
    /// The row's number among those of its input.
    pub step: Word<M>,
}

/// A number, or with a tape the place of a call on it.
pub struct Word<M: Machine> {
    pub(super) number: u64,
    pub(super) tape: Option<M::Tape>,
}

impl<M: Machine> Word<M> {
    #[inline]
    pub(super) const fn known(number: u64) -> Self {
        Self { number, tape: None }
    }

    /// The number, unless the word is recorded.
    #[inline]
    pub(super) fn value(self) -> Option<u64> {
        self.tape.is_none().then_some(self.number)
    }

    /// Computes a function of known words, and records any other.
    #[inline]
    pub(super) fn call<const N: usize>(function: Function, operands: [Self; N]) -> Self {
        let mut numbers = [0; N];
        for (number, operand) in numbers.iter_mut().zip(&operands) {
            if let Some(tape) = operand.tape {
                return M::record(tape, function, &operands);
            }
            *number = operand.number;
        }
        Self::known(
            function.compute::<M::Field>(&numbers).expect("a function that needs memory has a recorded address"),
        )
    }

    /// `chosen` if this word is 1, and `other` if it is 0.
    #[inline]
    pub(super) fn select(self, chosen: Self, other: Self) -> Self {
        match self.value() {
            Some(0) => other,
            Some(_) => chosen,
            None => Self::call(Function::Select, [self, chosen, other]),
        }
    }
}

impl<M: Machine> Clone for Word<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine> Copy for Word<M> {}

impl<M: Machine> fmt::Debug for Word<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Some(number) => number.fmt(f),
            None => f.write_str("recorded"),
        }
    }
}

impl<M: Machine> fmt::Debug for Place<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Row").field("input", &self.input).field("step", &self.step).finish_non_exhaustive()
    }
}

/// The word behind a value.
pub trait Typed<M: Machine>: Copy {
    fn of(word: Word<M>) -> Self;

    fn word(self) -> Word<M>;
}
