//! A run of the machine, and the fillers of its tables.
//!
//! Each step depends on the one before, so the host executes the program and keeps only the registers before every 16 steps.
//! From there a filler makes those 16 rows, and counts their lookups.

use std::array::from_fn;

use hashgrove::fill::{Builder, Fill, Filler, Multiplicities, Row, Shape, U32};
use hashgrove::{Data, Result};
use hashgrove_plonky3::{Element, Trace, fill_on_host, fillers};
use p3_matrix::dense::RowMajorMatrix;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::machine::{COLUMNS, REGISTERS, Table, WORD_BITS};

const STEPS_PER_STRETCH: usize = 16;
const WORD_MASK: u32 = (1 << WORD_BITS) - 1;
/// The operations are to add, to multiply and to load.
const LOAD: u32 = 2;

/// The registers, and then two words for each step: an instruction and an address. An instruction's bytes are the registers of
/// its two operands, that of its result, and its operation.
type Stretch = [u32; REGISTERS + 2 * STEPS_PER_STRETCH];

/// The AIRs and public values of a run, and the inputs of its tables.
pub struct Run<F> {
    pub airs: Vec<Table>,
    pub public_values: Vec<Vec<F>>,
    programs: Vec<Vec<Stretch>>,
    memory: Vec<u64>,
    processor_filler: Filler<Stretch>,
    memory_filler: Filler<u64>,
    /// The table of bytes has only counts, so it starts as zeros.
    bytes: RowMajorMatrix<F>,
}

impl<F: Element> Run<F> {
    /// Runs a processor for each of these heights, which are at least 2^4. The memory has a sixteenth of the rows of the first.
    pub fn new(log_heights: &[usize]) -> Result<Self> {
        let mut rng = SmallRng::seed_from_u64(1);
        let memory = Vec::from_iter((0..1 << (log_heights[0] - 4)).map(|_| u64::from(rng.random_range(0..=WORD_MASK))));
        let executions = log_heights.iter().map(|log_height| execute(1 << log_height, &memory, &mut rng));
        let (programs, results): (_, Vec<_>) = executions.unzip();
        let processor = Processor {
            memory: memory.clone(),
            loads: Multiplicities { table: log_heights.len(), column: 2, height: memory.len() },
            bytes: Multiplicities { table: log_heights.len() + 1, column: 0, height: 256 },
        };
        Ok(Self {
            airs: log_heights.iter().map(|_| Table::Processor).chain([Table::Memory, Table::Bytes]).collect(),
            public_values: results
                .into_iter()
                .map(|result| vec![F::from_u32(result)])
                .chain([vec![], vec![]])
                .collect(),
            programs,
            memory,
            processor_filler: fillers::new::<F, _>(processor)?,
            memory_filler: fillers::new::<F, _>(Memory)?,
            bytes: RowMajorMatrix::new_col(F::zero_vec(256)),
        })
    }

    /// The traces, for a prover to make.
    pub fn traces(&self) -> Vec<Trace<'_, F>> {
        let processors = self.programs.iter().map(|program| self.processor_filler.trace(program).into());
        processors.chain([self.memory_filler.trace(&self.memory).into(), (&self.bytes).into()]).collect()
    }

    /// The same traces, made by the CPU.
    pub fn matrices(&self) -> Result<Vec<RowMajorMatrix<F>>> {
        fill_on_host(self.traces())
    }
}

/// A random program of this many steps, and its last result.
fn execute(steps: usize, memory: &[u64], rng: &mut SmallRng) -> (Vec<Stretch>, u32) {
    let mut program = vec![[0; _]; steps / STEPS_PER_STRETCH];
    let mut registers: [u32; REGISTERS] = from_fn(|index| index as u32 + 1);
    let mut result = 0;
    for stretch in &mut program {
        stretch[..REGISTERS].copy_from_slice(&registers);
        for step in stretch[REGISTERS..].as_chunks_mut().0 {
            let [first, second, target] = from_fn(|_| rng.random_range(0..REGISTERS));
            let operation = rng.random_range(0..=LOAD as usize);
            let address = rng.random_range(0..memory.len());
            let [a, b] = [first, second].map(|register| registers[register]);
            result = [a + b, a * b, memory[address] as u32][operation] & WORD_MASK;
            registers[target] = result;
            *step = [u32::from_le_bytes([first, second, target, operation].map(|it| it as u8)), address as u32];
        }
    }
    (program, result)
}

struct Processor {
    memory: Vec<u64>,
    loads: Multiplicities,
    bytes: Multiplicities,
}

impl Fill for Processor {
    type Input = Stretch;

    fn words(program: &[Stretch]) -> Data<'_> {
        program.as_flattened().into()
    }

    fn shape(&self) -> Shape {
        Shape::new(COLUMNS).rows_per_input(STEPS_PER_STRETCH)
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let first_registers: [_; REGISTERS] = from_fn(|index| row.input_u32(index));
        let state = first_registers.map(|register| row.state(register));
        let registers = state.map(|(register, _)| register);
        let [instruction, address] = [0, 1].map(|word| row.input_at(row.step() * 2 + (REGISTERS as u32 + word)));
        let [first, second, target, operation] = [0, 8, 16, 24].map(|shift| instruction >> shift & 0xff);
        let [a, b] = [first, second].map(|register| pick(&registers, register));
        let loaded = row.read(&self.memory, address).low();
        let whole = pick(&[a + b, a * b, loaded], operation);
        let result = whole & WORD_MASK;

        registers.into_iter().for_each(|register| row.push(register));
        for choice in [first, second, target] {
            row.push_bits(U32::from(1) << choice, REGISTERS as u32);
        }
        row.push_bits(U32::from(1) << operation, LOAD + 1);
        for cell in [a, b, address, row.index()] {
            row.push(cell);
        }
        for byte in [result, whole >> WORD_BITS].into_iter().flat_map(|word| [word & 0xff, word >> 8 << 1]) {
            row.push(byte);
            row.count(self.bytes, byte, 1);
        }
        row.count(self.loads, address, operation.equals(LOAD));
        for ((register, slot), index) in state.into_iter().zip(0..) {
            row.carry(slot, target.equals(index).select(result, register));
        }
    }
}

/// `options[choice]`.
fn pick<B: Builder>(options: &[U32<B>], choice: U32<B>) -> U32<B> {
    options[1..]
        .iter()
        .zip(1..)
        .fold(options[0], |picked, (&option, index)| choice.equals(index).select(option, picked))
}

/// An address and its word. The processors count into the third column.
struct Memory;

impl Fill for Memory {
    type Input = u64;

    fn words(memory: &[u64]) -> Data<'_> {
        memory.into()
    }

    fn shape(&self) -> Shape {
        Shape::new(3)
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let word = row.input_u32(0);
        row.push(row.index());
        row.push(word);
    }
}
