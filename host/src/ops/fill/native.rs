//! Running a filler on the CPU.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use hashgrove_kernels::abi::Function;
use hashgrove_kernels::field::Field;

use super::builder::{Machine, Place, Word};
use super::shape::first_count;
use super::{Builder, Fill, Multiplicities, Row};
use crate::backend::{FillJob, OutOfRange};

/// The counts of a trace, which all its threads add to.
#[derive(Clone, Copy)]
pub struct Counts<'a> {
    pub columns: &'a [Multiplicities],
    pub words: &'a [AtomicU64],
}

/// The builder of one row.
struct Native<'a, F> {
    job: &'a FillJob<'a>,
    input: usize,
    step: usize,
    input_words: &'a [[u8; 4]],
    cells: &'a mut [u8],
    state: &'a mut Vec<u64>,
    counts: Counts<'a>,
    fault: &'a mut Option<OutOfRange>,
    field: PhantomData<F>,
}

/// Fills the rows of one input, which hold zeros.
pub fn fill_input<F: Field>(
    definition: &impl Fill,
    job: &FillJob,
    input: usize,
    rows: &mut [u8],
    counts: Counts,
) -> Option<OutOfRange> {
    let (input_words, _) = job.input(input).as_chunks();
    let mut state = Vec::with_capacity(job.code.state_words);
    let mut fault = None;
    for (step, cells) in rows.chunks_exact_mut(job.code.width * size_of::<F>()).enumerate() {
        let state = &mut state;
        let fault = &mut fault;
        let builder = Native::<F> { job, input, step, input_words, cells, state, counts, fault, field: PhantomData };
        definition.fill(&mut Row::new(builder));
    }
    fault
}

impl<F> Native<'_, F> {
    fn row(&self) -> usize {
        self.input * self.job.code.rows_per_input + self.step
    }

    #[cold]
    fn out_of_range(&self, index: u64, len: usize, what: &str) -> OutOfRange {
        let Self { input, step, .. } = self;
        let owner = match *input < self.job.input_count {
            true => format!("row {step} of input {input}"),
            false => format!("the padding row {}", self.row()),
        };
        OutOfRange { row: self.row(), message: format!("{owner} asks for entry {index} of {what}, which has {len}") }
    }
}

impl<F: Field> Builder for Native<'_, F> {}

impl<F: Field> Machine for Native<'_, F> {
    type Field = F;
    type Tape = Infallible;

    fn record(tape: Infallible, _: Function, _: &[Word<Self>]) -> Word<Self> {
        match tape {}
    }

    #[inline]
    fn place(&self) -> Place<Self> {
        let known = |number: usize| Word::known(number as u64);
        Place {
            row: known(self.row()),
            height: known(self.job.height),
            input: known(self.input),
            input_count: known(self.job.input_count),
            step: known(self.step),
        }
    }

    fn input_words(&self) -> usize {
        self.job.code.input_bytes / 4
    }

    #[inline]
    fn input(&mut self, index: Word<Self>) -> Word<Self> {
        // An input that pads the trace has no words, and reads as zeros.
        let word = self.input_words.get(index.number as usize).copied().unwrap_or_default();
        Word::known(u32::from_le_bytes(word).into())
    }

    #[inline]
    fn read(&mut self, table: &[u64], index: Word<Self>) -> Word<Self> {
        Word::known(table[index.number as usize])
    }

    #[inline]
    fn set(&mut self, column: usize, element: Word<Self>) {
        let size = size_of::<F>();
        self.cells[column * size..(column + 1) * size].copy_from_slice(&element.number.to_le_bytes()[..size]);
    }

    #[inline]
    fn state(&mut self, slot: usize, first: Word<Self>) -> Word<Self> {
        if self.step == 0 {
            self.state.push(first.number);
        }
        Word::known(self.state[slot])
    }

    #[inline]
    fn carry(&mut self, slot: usize, word: Word<Self>) {
        self.state[slot] = word.number;
    }

    #[inline]
    fn count(&mut self, column: Multiplicities, index: Word<Self>, amount: Word<Self>) {
        if amount.number > 0 {
            let entry = first_count(self.counts.columns, column) + index.number as usize;
            self.counts.words[entry].fetch_add(amount.number, Ordering::Relaxed);
        }
    }

    #[inline]
    fn check_index(&mut self, is_inside: Word<Self>, index: Word<Self>, len: usize, what: &str) {
        if is_inside.number == 0 && self.fault.is_none() {
            *self.fault = Some(self.out_of_range(index.number, len, what));
        }
    }
}
