//! Evaluating constraints, with the kernels' interpreter. Cells are read from their matrices where they lie.

use std::array::from_fn;
use std::iter::repeat_n;

use bytemuck::{bytes_of, pod_collect_to_vec, pod_read_unaligned};
use hashgrove_kernels::air::{self, INVERSE_VANISHING, Instruction, Machine, Position, SELECTOR_COLUMNS};
use hashgrove_kernels::field::{Extension, Field, Ring};
use hashgrove_kernels::with_extension;

use super::parallel::{each_piece, lowest_fault};
use super::{Cpu, bytes_mut};
use crate::Result;
use crate::backend::{CellSource, Constraints, Copies, Memory, Run, Summation, reverse_bits};

/// The points that share the decoding of each instruction.
const ROWS: usize = 4;

impl Constraints for Cpu {
    fn quotient(&mut self, job: &Run) -> Result<Memory> {
        with_extension!(job.code.extension.id(), |E| quotient::<E>(job))
    }

    fn running_sum(&mut self, job: &Summation) -> Result<[Memory; 2]> {
        with_extension!(job.run.code.extension.id(), |E| running_sum::<E>(job))
    }
}

fn quotient<E: Extension>(job: &Run) -> Result<Memory> {
    let sizes = [job.on.log_size(), job.trace_domain.log_size()];
    let constants = job.selector_constants();
    let inputs = Inputs::<E>::new(job)?;
    let mut memory = Cpu.allocate(job.on.size().saturating_mul(size_of::<E>()))?;
    each_piece(bytes_mut(&mut memory)?, ROWS * size_of::<E>(), 1, &|i, out| {
        let points: [u32; ROWS] = from_fn(|row| (i * ROWS + row) as u32);
        let selectors = points.map(|point| air::selectors_at(point, sizes, constants));
        let mut task = Task { selectors, ..inputs.task(points) };
        let sums = air::interpret::<E, ROWS>(&mut task, Position::default(), job.code.end());
        for (row, out) in out.chunks_mut(size_of::<E>()).enumerate() {
            out.copy_from_slice(bytes_of(&(sums[row] * selectors[row][INVERSE_VANISHING])));
        }
    });
    Ok(memory)
}

fn running_sum<E: Extension>(job: &Summation) -> Result<[Memory; 2]> {
    let Run { code, on, .. } = &job.run;
    let width = job.width();
    let inputs = Inputs::<E>::new(&job.run)?;
    let mut memory = Cpu.allocate(on.size().saturating_mul(width * size_of::<E>()))?;
    let rows_at = |i: usize, out: &mut [u8]| {
        let mut task = inputs.task(from_fn(|row| reverse_bits((i * ROWS + row) % on.size(), on.log_size()) as u32));
        let mut chunk =
            |index: usize| air::interpret::<E, ROWS>(&mut task, code.positions()[index], code.positions()[index + 1]);
        let mut rows = vec![E::ZERO; out.len() / size_of::<E>()];
        let mut fault = Summation::NO_FAULT;
        for (fraction, &column) in job.columns.iter().enumerate() {
            let numerators = chunk(2 * fraction);
            let denominators = chunk(2 * fraction + 1);
            for (r, row) in rows.chunks_mut(width).enumerate().filter(|&(r, _)| numerators[r] != E::ZERO) {
                if denominators[r] == E::ZERO {
                    fault = fault.min(((i * ROWS + r) as u64) << 32 | fraction as u64);
                }
                let value = numerators[r] * denominators[r].inverse();
                row[0] += value;
                row[column as usize] += value;
            }
        }
        out.copy_from_slice(bytemuck::cast_slice(&rows));
        Some(fault)
    };
    let rows = bytes_mut(&mut memory)?;
    let mut total = E::ZERO;
    let fault = lowest_fault(rows, ROWS * width * size_of::<E>(), &rows_at);
    for first in rows.chunks_mut(width * size_of::<E>()).map(|row| &mut row[..size_of::<E>()]) {
        let own: E = pod_read_unaligned(first);
        first.copy_from_slice(bytes_of(&total));
        total += own;
    }
    Ok([memory, Memory::Host([&fault.unwrap_or(Summation::NO_FAULT).to_le_bytes(), bytes_of(&total)].concat())])
}

/// What all tasks read.
struct Inputs<'a, E: Extension> {
    job: &'a Run<'a>,
    /// The source of each cell.
    sources: Vec<CellSource>,
    matrices: Vec<&'a [u8]>,
    scalars: Vec<E::Base>,
    weights: Vec<E>,
}

impl<'a, E: Extension> Inputs<'a, E> {
    fn new(job: &'a Run) -> Result<Self> {
        Ok(Self {
            job,
            sources: job.code.sources.iter().flat_map(|(source, cells)| repeat_n(*source, cells.len())).collect(),
            matrices: job.matrices.iter().map(|(view, _)| view.on_host()).collect::<Result<_>>()?,
            scalars: pod_collect_to_vec(&job.scalars),
            weights: pod_collect_to_vec(&job.weights),
        })
    }

    /// A task whose selectors are all zero.
    fn task(&self, points: [u32; ROWS]) -> Task<'_, E> {
        let code = self.job.code;
        let [slots, spills] = [code.slot_count, code.spill_count].map(|len| vec![[E::Base::ZERO; ROWS]; len]);
        Task { inputs: self, points, selectors: [[E::Base::ZERO; SELECTOR_COLUMNS]; ROWS], slots, spills }
    }
}

/// The program's memory for a few points.
struct Task<'a, E: Extension> {
    inputs: &'a Inputs<'a, E>,
    points: [u32; ROWS],
    selectors: [[E::Base; SELECTOR_COLUMNS]; ROWS],
    slots: Vec<[E::Base; ROWS]>,
    spills: Vec<[E::Base; ROWS]>,
}

impl<F: Field, E: Extension<Base = F>> Machine<E, ROWS> for Task<'_, E> {
    fn instruction(&self, index: u32) -> Instruction {
        let len = Instruction::len_words(F::ID);
        let words = &self.inputs.job.code.words[index as usize * len..][..len];
        Instruction(from_fn(|i| words.get(i).copied().unwrap_or(0)))
    }

    fn weight(&self, fold: u32) -> E {
        self.inputs.weights[fold as usize]
    }

    fn scalar(&self, index: u32) -> F {
        self.inputs.scalars[index as usize]
    }

    fn cell(&self, cell: u32) -> [F; ROWS] {
        let Inputs { job, sources, matrices, .. } = self.inputs;
        let column = job.code.columns()[cell as usize] as usize;
        let CellSource::Matrix { index, is_next } = sources[cell as usize] else {
            return self.selectors.map(|selectors| selectors[column]);
        };
        let shape = &job.matrices[index].1;
        let rows = job.rows(shape, is_next);
        let (row_step, column_step) = shape.steps(shape.runs().1);
        self.points.map(|point| {
            let bytes = &matrices[index][rows.row(point) as usize * row_step + column * column_step..];
            let words: F::Words = pod_read_unaligned(&bytes[..size_of::<F>()]);
            F::read(&words, 0, shape.layout.encoding.id())
        })
    }

    fn slot(&self, slot: u32) -> [F; ROWS] {
        self.slots[slot as usize]
    }

    fn set_slot(&mut self, slot: u32, value: [F; ROWS]) {
        self.slots[slot as usize] = value;
    }

    fn spilled(&self, place: u32) -> [F; ROWS] {
        self.spills[place as usize]
    }

    fn spill(&mut self, place: u32, value: [F; ROWS]) {
        self.spills[place as usize] = value;
    }
}
