//! Transposition, bit reversal and conversion of a matrix, in one pass.
//!
//! A block reads a tile into shared memory along the source's contiguous direction. After one barrier it writes the
//! tile along the target's. For bit reversal, the rows of a tile differ in their lowest and their highest bits, so
//! they make runs of neighbours both before and after.

use crate::abi::{self, REARRANGE_THREADS, REARRANGE_TILE, RearrangeArgs};
use crate::block::{Block, Slots};
use crate::field::Field;
use crate::message::Encoding;
use crate::word::bits::reverse_bits;

const PER_THREAD: usize = REARRANGE_TILE / REARRANGE_THREADS as usize;

/// See [`RearrangeArgs`].
#[inline(always)]
pub fn rearrange<F: Field>(block: &Block, job: RearrangeArgs) {
    let (log_height, log_width) = (job.log_tile[0] as u32, job.log_tile[1] as u32);
    let (log_run, reversed_bits) = (job.log_run as u32, job.reversed_bits as u32);
    let tiles_across = (((job.width - 1) >> log_width) as u32).wrapping_add(1).max(1);
    let down = block.index() as u32 / tiles_across;
    let across = block.index() as u32 % tiles_across;
    let first_column = u64::from(across) << log_width;
    let columns = (job.width - first_column).min(1 << log_width) as u32;
    let slots = Slots { base: 0, count: 0 };

    // The row and column in the tile of a thread's `i`th element, for a matrix with these steps.
    let place = |thread: u32, i: usize, steps: [u64; 2]| {
        let index = thread + i as u32 * REARRANGE_THREADS;
        if steps[1] <= steps[0] {
            (index >> log_width, index & ((1 << log_width) - 1))
        } else {
            (index & ((1 << log_height) - 1), index >> log_height)
        }
    };
    // The row of the matrix, if the tile is its `down`th and has runs of `2^log_run` rows.
    let matrix_row = |row: u32, down: u32, log_run: u32| {
        let spread = u64::from(row >> log_run) << ((reversed_bits + log_run).wrapping_sub(log_height) % 64);
        spread | u64::from(down) << log_run | u64::from(row & ((1 << log_run) - 1))
    };
    let is_inside = |row: u32, column: u32, at: u64| row >> log_height == 0 && column < columns && at < job.height;
    let offset = |at: u64, column: u32, steps: [u64; 2]| at * steps[0] + (first_column + u64::from(column)) * steps[1];
    let slot = |row: u32, column: u32| row * (1 << log_width | 1) + column;

    block.phase(|thread| {
        // All loads are issued before the first is used.
        let words: [Option<F::Words>; PER_THREAD] = core::array::from_fn(|i| {
            let (row, column) = place(thread, i, job.from_steps);
            let at = matrix_row(row, down, log_run);
            is_inside(row, column, at).then(|| block.load_coherent(job.from, offset(at, column, job.from_steps)))
        });
        for i in 0..PER_THREAD {
            let (Some(words), (row, column)) = (words[i], place(thread, i, job.from_steps)) else { continue };
            if job.fault.len_bytes > 0 && !F::ID.holds(&words) {
                block.atomic_min(job.fault, 0, matrix_row(row, down, log_run));
            }
            block.store_slot(slots, slot(row, column), words);
        }
    });

    let (down, log_run) = match reversed_bits {
        0 => (down, log_run),
        _ => (reverse_bits(down, reversed_bits - log_height), log_height - log_run),
    };
    block.each_thread(|thread| {
        for i in 0..PER_THREAD {
            let (row, column) = place(thread, i, job.to_steps);
            let at = matrix_row(row, down, log_run);
            if is_inside(row, column, at) {
                let row = if reversed_bits == 0 { row } else { reverse_bits(row, log_height) };
                let words: F::Words = block.load_slot(slots, slot(row, column));
                let element = F::read(&words, 0, abi::encoding(job.encodings[0]));
                let is_montgomery = abi::encoding(job.encodings[1]) == Encoding::Montgomery;
                let words = if is_montgomery { element.to_words() } else { F::write(&[element]) };
                block.store(job.to, offset(at, column, job.to_steps), words);
            }
        }
    });
}
