//! What a filler can read and write.

use std::fmt;
use std::marker::PhantomData;

use hashgrove_kernels::abi::Function;

use super::builder::Word;
use super::{Bool, Builder, Felt, Multiplicities, U32, U64, Value};
use crate::Encoding;

/// The row that is being filled. A cell that is never written is zero, and one that is written twice has the later value.
///
/// An index out of range fails the whole trace, with an error that names the input.
pub struct Row<B> {
    pub(super) builder: B,
    /// The column that the next push writes.
    column: usize,
    slot_count: usize,
}

/// Where a row [carries](Row::carry) one value of its state to the next.
#[derive(Clone, Copy, Debug)]
pub struct Slot<T> {
    index: usize,
    value: PhantomData<T>,
}

impl<B: Builder> Row<B> {
    pub(super) fn new(builder: B) -> Self {
        Self { builder, column: 0, slot_count: 0 }
    }

    /// The number of this row among all the filler's rows, from 0.
    pub fn index(&self) -> U32<B> {
        U32(self.builder.place().row)
    }

    /// The number of those rows, with the padding.
    pub fn height(&self) -> U32<B> {
        U32(self.builder.place().height)
    }

    /// The number of this row's input, from 0.
    pub fn input_index(&self) -> U32<B> {
        U32(self.builder.place().input)
    }

    /// The number of this row among those of its input, from 0.
    pub fn step(&self) -> U32<B> {
        U32(self.builder.place().step)
    }

    /// Whether the row lies past the last input. See [`Shape::with_filled_padding`](super::Shape::with_filled_padding).
    pub fn is_padding(&self) -> Bool<B> {
        !self.input_index().less_than(U32(self.builder.place().input_count))
    }

    /// Entry `index` of the input, taken as an array of `u32`.
    #[inline]
    pub fn input_u32(&mut self, index: usize) -> U32<B> {
        U32(self.builder.input(Word::known(index as u64)))
    }

    /// The same for an array of `u64`.
    #[inline]
    pub fn input_u64(&mut self, index: usize) -> U64<B> {
        let low = self.input_u32(index.saturating_mul(2));
        let high = self.input_u32(index.saturating_mul(2) | 1);
        U64::from(high) << 32 | low
    }

    /// The same for an array of elements in this encoding. A word that is not below the modulus is reduced.
    #[inline]
    pub fn input_felt(&mut self, index: usize, encoding: Encoding) -> Felt<B> {
        let number: Felt<B> = match size_of::<B::Field>() {
            8 => self.input_u64(index).into(),
            _ => self.input_u32(index).into(),
        };
        // The element whose Montgomery word is 1 is the inverse of the Montgomery factor.
        if encoding == Encoding::Montgomery { number * Felt(Word::known(1)) } else { number }
    }

    /// As [`Self::input_u32`], at an index that the filler has computed.
    pub fn input_at(&mut self, index: U32<B>) -> U32<B> {
        let index = self.checked(index, self.builder.input_words(), true.into(), "the input");
        U32(self.builder.input(index))
    }

    /// An entry of a table that is the same for every row.
    pub fn read(&mut self, table: &[u64], index: U32<B>) -> U64<B> {
        let index = self.checked(index, table.len(), true.into(), "a constant table");
        U64(self.builder.read(table, index))
    }

    /// One value of the state: `first` in an input's first row, and after that what the row before carried in the slot. If
    /// that row carried nothing, the value stays as it was.
    #[inline]
    pub fn state<T: Value<B>>(&mut self, first: T) -> (T, Slot<T>) {
        let slot = Slot { index: self.slot_count, value: PhantomData };
        self.slot_count += 1;
        (T::of(self.builder.state(slot.index, first.word())), slot)
    }

    /// Gives the next row of this input a value of its [state](Self::state).
    #[inline]
    pub fn carry<T: Value<B>>(&mut self, slot: Slot<T>, value: T) {
        self.builder.carry(slot.index, value.word());
    }

    /// Adds `amount` to row `index` of a lookup table's multiplicities. With an amount of 0, any index will do.
    pub fn count(&mut self, column: Multiplicities, index: U32<B>, amount: impl Into<U32<B>>) {
        let amount = amount.into();
        let index = self.checked(index, column.height, !amount.equals(0), "a lookup table");
        self.builder.count(column, index, amount.0);
    }

    /// Writes the next cell. The first is in column 0.
    #[inline]
    pub fn push(&mut self, value: impl Into<Felt<B>>) {
        self.builder.set(self.column, value.into().0);
        self.column = self.column.saturating_add(1);
    }

    /// Writes the low `count` bits of a number to the next cells, the least significant first.
    #[inline]
    pub fn push_bits(&mut self, number: impl Into<U64<B>>, count: u32) {
        let number = number.into();
        for index in 0..count {
            let source = if index < u64::BITS { number.0 } else { Word::known(0) };
            self.push(Felt(Word::call(Function::Bit, [source, Word::known(index.into())])));
        }
    }

    /// The same for `count` limbs of `bits` bits each.
    #[inline]
    pub fn push_limbs(&mut self, number: impl Into<U64<B>>, bits: u32, count: u32) {
        let number = number.into();
        for index in 0..count {
            let limb = number >> index.saturating_mul(bits) & !u64::MAX.unbounded_shl(bits);
            // A narrow limb takes one product to convert, and a wide one three.
            self.push(if bits <= u32::BITS { Felt::from(U32(limb.0)) } else { Felt::from(limb) });
        }
    }

    /// Makes `column` the next cell.
    #[inline]
    pub fn seek(&mut self, column: usize) {
        self.column = column;
    }

    /// Writes the cell in `column`. The next push follows it.
    #[inline]
    pub fn set(&mut self, column: usize, value: impl Into<Felt<B>>) {
        self.seek(column);
        self.push(value);
    }

    /// `index` if it is below `len`, and otherwise 0. That is reported if the index `matters`.
    fn checked(&mut self, index: U32<B>, len: usize, matters: Bool<B>, what: &str) -> Word<B> {
        let is_inside = U64::from(index).less_than(len as u64);
        self.builder.check_index(matters.select(is_inside, true.into()).0, index.0, len, what);
        is_inside.0.select(index.0, Word::known(0))
    }
}

impl<B: Builder> fmt::Debug for Row<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.builder.place().fmt(f)
    }
}
