//! Recording one row of a filler, as calls of the kernel crate's functions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Range;

use hashgrove_kernels::abi::Function;
use hashgrove_kernels::field::Field;

use super::builder::{Machine, Place, Word};
use super::shape::first_count;
use super::{Builder, Fill, Multiplicities, Row, Shape, U64};
use crate::backend::Argument;
use crate::{Error, Result};

/// An entry of a tape. The results among its arguments are earlier entries.
pub enum Entry {
    Register(&'static str),
    Call(Function, Vec<Argument>),
}

type Tape = RefCell<Vec<Entry>>;

/// All that one row does.
pub struct Recording {
    pub tape: Vec<Entry>,
    /// The entries that store the cells, add the counts and report a fault.
    pub cell_effects: Vec<usize>,
    /// The entries that store the next row's state, one for each word.
    pub state_effects: Vec<usize>,
    /// The tables that it reads, back to back.
    pub constants: Vec<u64>,
    pub counted: Vec<Multiplicities>,
}

/// Records a row of `definition`, and refuses what would fail in every row.
pub fn record<F: Field>(definition: &impl Fill, shape: Shape, input_words: usize) -> Result<Recording> {
    let tape = Tape::default();
    let mut row = Row::new(Recorder::<F>::new(&tape, shape, input_words));
    definition.fill(&mut row);
    row.builder.finish()
}

struct Recorder<'t, F: Field> {
    tape: &'t Tape,
    shape: Shape,
    input_words: usize,
    row: U64<Self>,
    input: U64<Self>,
    step: U64<Self>,
    /// The address of the row's cell in column 0.
    first_cell: Word<Self>,
    column_bytes: Word<Self>,
    /// The last store to each column.
    stores: BTreeMap<usize, Word<Self>>,
    counts: Vec<Word<Self>>,
    /// What each slot carries to the next row.
    carried: Vec<Word<Self>>,
    /// 1 if every index so far is in range.
    are_inside: U64<Self>,
    constants: Vec<u64>,
    /// Where each table lies among the constants.
    tables: Vec<Range<usize>>,
    counted: Vec<Multiplicities>,
    /// The first mistake that does not depend on the input.
    mistake: Option<String>,
    field: PhantomData<F>,
}

impl<'t, F: Field> Recorder<'t, F> {
    fn new(tape: &'t Tape, shape: Shape, input_words: usize) -> Self {
        let register = |name| U64(Self::append(tape, Entry::Register(name)));
        let row = register("row");
        let steps = shape.rows_per_input as u64;
        let input = if steps == 1 { row } else { row / steps };
        let size = size_of::<F>() as u64;
        Self {
            tape,
            shape,
            input_words,
            row,
            input,
            step: if steps == 1 { 0.into() } else { row - input * steps },
            first_cell: (register("cells") + row * size).0,
            column_bytes: (register("height") * size).0,
            stores: BTreeMap::new(),
            counts: Vec::new(),
            carried: Vec::new(),
            are_inside: 1.into(),
            constants: Vec::new(),
            tables: Vec::new(),
            counted: Vec::new(),
            mistake: None,
            field: PhantomData,
        }
    }

    fn append(tape: &'t Tape, entry: Entry) -> Word<Self> {
        let mut entries = tape.borrow_mut();
        entries.push(entry);
        Word { number: entries.len() as u64 - 1, tape: Some(tape) }
    }

    fn register(&self, name: &'static str) -> Word<Self> {
        Self::append(self.tape, Entry::Register(name))
    }

    /// The index of a slot's word among the states, for a row.
    fn state_index(&self, slot: usize, row: U64<Self>) -> Word<Self> {
        (U64(self.register("height")) * slot as u64 + row).0
    }

    fn require(&mut self, holds: bool, mistake: impl FnOnce() -> String) {
        if !holds {
            self.mistake.get_or_insert_with(mistake);
        }
    }

    fn finish(mut self) -> Result<Recording> {
        if let Some(mistake) = self.mistake {
            return Err(Error::Invalid(mistake));
        }
        for column in 0..self.shape.width {
            if !self.stores.contains_key(&column) {
                self.set(column, Word::known(0));
            }
        }
        let report = Word::call(Function::Report, [self.register("fault"), self.row.0, self.are_inside.0]);
        let cell_effects = self.stores.values().chain(&self.counts).chain([&report]);

        let carried = if self.shape.rows_per_input > 1 { &self.carried[..] } else { &[] };
        let state_effects = carried.iter().enumerate().map(|(slot, &word)| {
            Word::call(Function::StoreWord, [self.register("states"), self.state_index(slot, self.row + 1), word])
        });
        Ok(Recording {
            cell_effects: cell_effects.map(|word| word.number as usize).collect(),
            state_effects: state_effects.map(|word| word.number as usize).collect(),
            tape: self.tape.take(),
            constants: self.constants,
            counted: self.counted,
        })
    }
}

impl<F: Field> Builder for Recorder<'_, F> {}

impl<'t, F: Field> Machine for Recorder<'t, F> {
    type Field = F;
    type Tape = &'t Tape;

    fn record(tape: &'t Tape, function: Function, operands: &[Word<Self>]) -> Word<Self> {
        let argument = |word: &Word<Self>| word.value().map_or(Argument::Result(word.number as usize), Argument::Word);
        Self::append(tape, Entry::Call(function, operands.iter().map(argument).collect()))
    }

    fn place(&self) -> Place<Self> {
        Place {
            row: self.row.0,
            height: self.register("height"),
            input: self.input.0,
            input_count: self.register("input_count"),
            step: self.step.0,
        }
    }

    fn input_words(&self) -> usize {
        self.input_words
    }

    fn input(&mut self, index: Word<Self>) -> Word<Self> {
        let len = self.input_words;
        if let Some(index) = index.value() {
            self.require(index < len as u64, || format!("the filler reads u32 {index} of an input that has {len}"));
        }
        let own = U64(self.register("inputs")) + self.input * (4 * len as u64);
        Word::call(Function::LoadHalf, [own.0, index])
    }

    fn read(&mut self, table: &[u64], index: Word<Self>) -> Word<Self> {
        let known = self.tables.iter().find(|&known| self.constants[known.clone()] == *table);
        let start = known.map_or(self.constants.len(), |known| known.start);
        if known.is_none() {
            self.constants.extend(table);
            self.tables.push(start..self.constants.len());
        }
        Word::call(Function::LoadWord, [self.register("constants"), (U64(index) + start as u64).0])
    }

    fn set(&mut self, column: usize, element: Word<Self>) {
        let width = self.shape.width;
        self.require(column < width, || format!("the filler writes column {column}, but its shape has {width}"));
        let arguments = [self.first_cell, self.column_bytes, Word::known(column as u64), element];
        self.stores.insert(column, Word::call(Function::StoreCell, arguments));
    }

    fn state(&mut self, slot: usize, first: Word<Self>) -> Word<Self> {
        let stored = Word::call(Function::LoadWord, [self.register("states"), self.state_index(slot, self.row)]);
        let word = self.step.equals(0).0.select(first, stored);
        self.carried.push(word);
        word
    }

    fn carry(&mut self, slot: usize, word: Word<Self>) {
        self.carried[slot] = word;
    }

    fn count(&mut self, column: Multiplicities, index: Word<Self>, amount: Word<Self>) {
        let Multiplicities { height, .. } = column;
        if u32::try_from(height).is_err() {
            return self.require(false, || format!("a lookup table has under 2^32 rows, not {height}"));
        }
        if !self.counted.contains(&column) {
            self.counted.push(column);
        }
        let entry = U64(index) + first_count(&self.counted, column) as u64;
        self.counts.push(Word::call(Function::Count, [self.register("counts"), entry.0, amount]));
    }

    fn check_index(&mut self, is_inside: Word<Self>, _: Word<Self>, len: usize, what: &str) {
        self.require(len > 0, || format!("the filler asks for an entry of {what}, which has none"));
        self.are_inside &= U64(is_inside);
    }
}
