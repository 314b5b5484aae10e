//! Runs a program over tiles, a vector of points a thread, and adds up the results of its chunks.

use core::array::from_fn;

use super::{COLUMN_BYTES, from_vector, to_vector};
use crate::abi::{CombineArgs, InterpretArgs, Span, TILE_VECTORS};
use crate::air::{self, Instruction, Machine, Position};
use crate::block::{Block, SharedBase};
use crate::field::{Extension, Field};
use crate::word::{Words, opaque};

/// The unit in which the L1 cache is filled.
const SECTOR_BYTES: u64 = 32;

/// One thread's view of memory. Its spans start at its own vector of the first column.
struct Thread<'a> {
    block: &'a Block,
    job: &'a InterpretArgs,
    cells: Span,
    spills: Span,
    shared: SharedBase,
    /// Where its first slot is in shared memory.
    slots: u32,
    /// Its number in its warp.
    lane: u64,
    /// The last words that it prefetched, and a mix of all before. A load that nothing uses would be left out.
    prefetched: [u32; 3],
}

impl<F: Field, E: Extension<Base = F>, const ROWS: usize> Machine<E, ROWS> for Thread<'_> {
    #[inline(always)]
    fn instruction(&self, index: u32) -> Instruction {
        let len_words = Instruction::len_words(F::ID);
        let start = u64::from(index) * 4 * len_words as u64;
        let vectors: [[u32; 4]; 3] = from_fn(|i| match 4 * i < len_words {
            true => self.block.load_readonly(self.job.instructions, start + 16 * i as u64),
            false => [0; 4],
        });
        Instruction(Words::from_fn(|i| vectors[i / 4][i % 4]))
    }

    #[inline(always)]
    fn weight(&self, fold: u32) -> E {
        E::from_words(self.block.load_readonly(self.job.weights, u64::from(fold) * size_of::<E>() as u64))
    }

    /// A warp reads a word from each of the next 32 sectors, which brings them into the L1 cache. Otherwise every step
    /// waits for the L2 cache, and the constraints take up to an eighth longer on an H100.
    #[inline(always)]
    fn prefetch(&mut self, at: Position) {
        let touch = |list: Span, index: u32, size: usize| {
            let offset = (u64::from(index) * size as u64 + self.lane * SECTOR_BYTES).min(list.len_bytes - 4);
            self.block.load_readonly::<[u32; 1]>(list, offset)[0]
        };
        let [instruction, weight, mix] = self.prefetched;
        self.prefetched = [
            touch(self.job.instructions, at.instruction, 4 * Instruction::len_words(F::ID)),
            touch(self.job.weights, at.fold, size_of::<E>()),
            instruction ^ weight ^ mix,
        ];
    }

    #[inline(always)]
    fn scalar(&self, index: u32) -> F {
        F::from_words(self.block.load_readonly(self.job.scalars, u64::from(index) * size_of::<F>() as u64))
    }

    /// Cells bypass the L1 cache, since the instructions need the little room that shared memory leaves there.
    /// Keccak's constraints gain 7%.
    #[inline(always)]
    fn cell(&self, column: u32) -> [F; ROWS] {
        from_vector(self.block.load_past_l1(self.cells, u64::from(column) * COLUMN_BYTES))
    }

    #[inline(always)]
    fn slot(&self, slot: u32) -> [F; ROWS] {
        from_vector(self.block.load_shared_from(self.shared, self.slots + slot * COLUMN_BYTES as u32))
    }

    #[inline(always)]
    fn set_slot(&mut self, slot: u32, value: [F; ROWS]) {
        self.block.store_shared_from(self.shared, self.slots + slot * COLUMN_BYTES as u32, to_vector(value));
    }

    #[inline(always)]
    fn spilled(&self, place: u32) -> [F; ROWS] {
        from_vector(self.block.load_coherent(self.spills, u64::from(place) * COLUMN_BYTES))
    }

    #[inline(always)]
    fn spill(&mut self, place: u32, value: [F; ROWS]) {
        self.block.store(self.spills, u64::from(place) * COLUMN_BYTES, to_vector(value));
    }
}

/// See [`InterpretArgs`].
#[inline(always)]
pub fn interpret<E: Extension, const ROWS: usize>(block: &Block, job: InterpretArgs) {
    let groups = (job.groups as u32).max(1);
    let chunks = job.chunks.len_bytes / 8 - 1;
    let tile = block.index() as u32 / groups;
    let group = block.index() as u32 % groups;
    let start_of = |group: u32| {
        let [instruction, fold] = block.load_readonly(job.chunks, 8 * (u64::from(group) * chunks / u64::from(groups)));
        Position { instruction, fold }
    };
    let shared = block.shared_base();
    block.each_thread(|thread| {
        if u64::from(tile * TILE_VECTORS + thread) >= job.vectors {
            return;
        }
        let own =
            |tiles: Span, tile: u64, width: u64| tiles.after(tile * width * COLUMN_BYTES + u64::from(16 * thread));
        let cells = own(job.tiles, tile.into(), job.tile_width);
        let spills = own(job.spills, block.index(), job.spill_count);
        // Otherwise the compiler works this address out again for each cell.
        let cells = Span { address: opaque(cells.address), ..cells };
        let slots = 16 * thread;
        let lane = u64::from(thread % 32);
        let mut machine = Thread { block, job: &job, cells, spills, shared, slots, lane, prefetched: [0; 3] };
        let sums = air::interpret::<E, ROWS>(&mut machine, start_of(group), start_of(group + 1));
        // This adds 0, but the compiler cannot tell.
        let unused = u64::from(machine.prefetched[2]) & job.groups >> 32;
        let out = own(job.sums, block.index() + unused, E::DEGREE as u64);
        for i in 0..E::DEGREE {
            block.store(out, i as u64 * COLUMN_BYTES, to_vector::<_, ROWS>(from_fn(|row| sums[row].coefficient(i))));
        }
    });
}

/// See [`CombineArgs`].
#[inline(always)]
pub fn combine<F: Field>(block: &Block, job: CombineArgs) {
    let size = size_of::<F>() as u64;
    let degree = (job.degree as u32).max(1);
    block.for_each(job.out.len_bytes / size, |index| {
        let offset = u64::from(index as u32 / degree) * size;
        let coefficient = u64::from(index as u32 % degree);
        let first =
            (offset / COLUMN_BYTES * job.groups * job.degree + coefficient) * COLUMN_BYTES + offset % COLUMN_BYTES;
        let part = |group: u64| F::from_words(block.load_readonly(job.sums, first + group * job.degree * COLUMN_BYTES));
        let sum = (0..job.groups).fold(F::ZERO, |sum, group| sum + part(group));
        block.store(job.out, index * size, (sum * F::from_words(block.load_readonly(job.factors, offset))).to_words());
    });
}
